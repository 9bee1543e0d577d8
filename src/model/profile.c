#include "model/profile.h"

#include <math.h>
#include <string.h>

static void pass_group_deinit(void *pass)
{
    g_clear_pointer(&((struct pass_group *)pass)->own_time, g_array_unref);
}

static void profiled_launch_deinit(void *pointer)
{
    struct profiled_launch *launch = pointer;
    g_array_unref(launch->passes);
    g_array_unref(launch->sampled);
    g_clear_pointer(&launch->roofline.points, g_array_unref);
    g_array_unref(launch->scalars);
    g_array_unref(launch->instances);
    g_array_unref(launch->details);
    g_array_unref(launch->advice);
    g_array_unref(launch->stalls);
}

void profile_destroy(struct profile *profile)
{
    if (!profile)
        return;
    g_array_unref(profile->launches);
    code_destroy(profile->code);
    g_free(profile);
}

struct profile *profile_create(void)
{
    struct profile *profile = g_new0(struct profile, 1);
    profile->launches = g_array_new(FALSE, FALSE, sizeof(struct profiled_launch));
    g_array_set_clear_func(profile->launches, profiled_launch_deinit);
    profile->code = code_create();
    return profile;
}

struct profiled_launch *profile_add_launch(struct profile *profile)
{
    struct profiled_launch launch = {
        .passes = g_array_new(FALSE, FALSE, sizeof(struct pass_group)),
        .sampled = g_array_new(FALSE, FALSE, sizeof(struct sampled_metric)),
        .scalars = g_array_new(FALSE, FALSE, sizeof(struct scalar)),
        .instances = g_array_new(FALSE, FALSE, sizeof(struct instance)),
        .details = g_array_new(FALSE, FALSE, sizeof(struct section_row)),
        .advice = g_array_new(FALSE, FALSE, sizeof(struct advice)),
        .stalls = g_array_new(FALSE, FALSE, sizeof(struct stall))};
    g_array_set_clear_func(launch.passes, pass_group_deinit);
    g_array_append_val(profile->launches, launch);
    return &g_array_index(profile->launches, struct profiled_launch, profile->launches->len - 1);
}

const struct scalar *launch_scalar(const struct profiled_launch *launch, uint32_t name)
{
    for (size_t i = 0; i < launch->scalars->len; i++)
        if (g_array_index(launch->scalars, struct scalar, i).name == name)
            return &g_array_index(launch->scalars, struct scalar, i);
    return NULL;
}

double scalar_number(const struct scalar *scalar)
{
    return !scalar || scalar->type == SCALAR_TEXT ? NAN
           : scalar->type == SCALAR_INTEGER       ? (double)scalar->integer
                                                  : scalar->real;
}

const char *metric_bare_name(const char *name)
{
    const char *start = strstr(name, "__");
    if (!start)
        return name;
    while (start > name && start[-1] != '.' && start[-1] != ':')
        start--;
    return start;
}

/** The earliest word of the name that is something to count. */
static const char *counted_thing(const char *name)
{
    static const char *const things[][2] = {
        {"_bytes", "byte"},           {"_cycles", "cycle"},       {"_sectors", "sector"},
        {"_inst_", "inst"},           {"_warps", "warp"},         {"_ctas", "block"},
        {"_requests", "request"},     {"_cgas", "cluster"},       {"_wavefronts", "wavefront"},
        {"_threads", "thread"},       {"_registers", "register"}, {"_shared_mem_", "byte"},
        {"_occupancy_limit", "block"}};
    const char *thing = "", *earliest = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(things); i++) {
        const char *place = strstr(name, things[i][0]);
        if (place && (!earliest || place < earliest)) {
            earliest = place;
            thing = things[i][1];
        }
    }
    return thing;
}

char *metric_unit(const char *name)
{
    name = metric_bare_name(name);
    if (strstr(name, ".pct") || g_str_has_suffix(name, "_pct"))
        return g_strdup("%");
    if (g_str_has_prefix(name, "gpu__time_") || g_str_has_suffix(name, "_interval_time"))
        return g_strdup("ns");
    if (g_str_has_prefix(name, "device__") || g_str_has_suffix(name, ".ratio"))
        return g_strdup("");
    const char *thing = counted_thing(name);
    bool is_per_cycle = strstr(name, ".per_cycle") || g_str_has_suffix(name, ".peak_sustained");
    const char *per = strstr(name, ".per_second") || g_str_has_suffix(name, "_per_sec") ? "/s"
                      : is_per_cycle                                                    ? "/cycle"
                                                                                        : "";
    if (strcmp(thing, "cycle") == 0 && strcmp(per, "/s") == 0)
        return g_strdup("Hz");
    return g_strconcat(*per && !*thing ? "1" : thing, per, NULL);
}

struct interval launch_span(const struct profiled_launch *launch)
{
    if (launch->duration == NO_VALUE && launch->passes->len)
        return launch_pass(launch, 0)->run;
    return (struct interval){launch->start, launch->start + MAX(launch->duration, 0)};
}
