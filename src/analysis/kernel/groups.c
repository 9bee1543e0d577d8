#include "analysis/kernel/groups.h"

static int compare_durations(const void *first, const void *second, void *profile)
{
    return compare_integers(profiled_launch(profile, *(const size_t *)first)->duration,
                            profiled_launch(profile, *(const size_t *)second)->duration);
}

static struct kernel_group describe_group(const struct profile *profile, GArray *numbers)
{
    g_array_sort_with_data(numbers, compare_durations, (void *)profile);
    const size_t *sorted = (const size_t *)numbers->data;
    size_t first = 0, last = numbers->len - 1;
    while (first < last && profiled_launch(profile, sorted[first])->duration == NO_VALUE)
        first++;
    struct kernel_group group = {sorted[(first + last) / 2], numbers->len, 0,
                                 profiled_launch(profile, sorted[first])->duration,
                                 profiled_launch(profile, sorted[last])->duration};
    for (size_t i = first; i <= last; i++)
        group.total = group.longest == NO_VALUE
                          ? NO_VALUE
                          : group.total + profiled_launch(profile, sorted[i])->duration;
    return group;
}

static int compare_totals(const void *first, const void *second)
{
    return compare_integers(((const struct kernel_group *)second)->total,
                            ((const struct kernel_group *)first)->total);
}

GArray *group_kernels(const struct pm_selection *pm)
{
    local(keys) kernels = {9, sizeof(GArray *)};
    for (size_t i = 0; i < pm->launches->len; i++) {
        size_t number = pm_selection_number(pm, i);
        const struct profiled_launch *launch = profiled_launch(pm->profile, number);
        GArray **numbers =
            keys_at(&kernels, KEY(launch->name, launch->mangled_name, launch->device,
                                  launch->grid[0], launch->grid[1], launch->grid[2],
                                  launch->block[0], launch->block[1], launch->block[2]));
        *numbers = *numbers ?: g_array_new(FALSE, FALSE, sizeof number);
        g_array_append_val(*numbers, number);
    }
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(struct kernel_group));
    for (uint32_t i = 0; i < kernels.count; i++) {
        g_autoptr(GArray) numbers = *(GArray **)keys_value(&kernels, i);
        struct kernel_group group = describe_group(pm->profile, numbers);
        g_array_append_val(groups, group);
    }
    g_array_sort(groups, compare_totals);
    return groups;
}
