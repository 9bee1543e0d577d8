#include "reports/diff/pairs.h"

#include "analysis/kernel/figures.h"
#include "base/units.h"
#include "reports/diff/renames.h"
#include "select/selector.h"

#include <math.h>
#include <string.h>

static struct profiled_kernel *kernel_at(const struct kernel_pairs *pairs, size_t side,
                                         size_t index)
{
    return &g_array_index(pairs->kernels[side], struct profiled_kernel, index);
}

static GArray *list_kernels(const struct table *table)
{
    GArray *kernels = g_array_new(FALSE, FALSE, sizeof(struct profiled_kernel));
    for (size_t row = 0; table && row < table->row_count; row++) {
        if (g_str_equal(table_get(table, row, "key").text, figures[FIGURE_DURATION].key))
            g_array_append_vals(kernels,
                                &(struct profiled_kernel){table, row, row,
                                                          table_get(table, row, "name").text,
                                                          table_get(table, row, "geometry").text},
                                1);
        g_array_index(kernels, struct profiled_kernel, kernels->len - 1).end++;
    }
    return kernels;
}

static void add_pair(struct kernel_pairs *pairs, struct profiled_kernel *before,
                     struct profiled_kernel *after, const char *reason)
{
    before->is_paired = after->is_paired = true;
    g_array_append_vals(pairs->pairs, &(struct kernel_pair){{before, after}, reason}, 1);
}

/** The longest kernel that has no partner yet and matches a pattern, or whose result has that
 * number. */
static struct profiled_kernel *find_wished(const struct kernel_pairs *pairs, size_t side,
                                           const char *text, GError **error)
{
    int64_t number = NO_VALUE;
    g_autoptr(GRegex) pattern = compile_pattern(text, error);
    parse_integer(text, 0, INT64_MAX, &number, NULL);
    for (size_t i = 0; pattern && i < pairs->kernels[side]->len; i++) {
        struct profiled_kernel *kernel = kernel_at(pairs, side, i);
        if (!kernel->is_paired &&
            (number == NO_VALUE
                 ? g_regex_match(pattern, kernel->name, 0, NULL)
                 : table_get(kernel->table, kernel->first, "result").integer == number))
            return kernel;
    }
    if (pattern)
        error_set(error, ERROR_INPUT,
                  "--pair: no kernel %s is left that matches '%s'; `nspan kernel` lists them",
                  side_names[side], text);
    return NULL;
}

static bool pair_as_wished(struct kernel_pairs *pairs, const char *wish, GError **error)
{
    g_auto(GStrv) texts = g_strsplit(wish, "=", 2);
    if (g_strv_length(texts) != SIDES || !*g_strstrip(texts[BEFORE]) || !*g_strstrip(texts[AFTER]))
        return fail(
            error, ERROR_USAGE,
            "--pair: '%s' is not BEFORE=AFTER, each a regular expression or a result's number",
            wish);
    struct profiled_kernel *before = find_wished(pairs, BEFORE, texts[BEFORE], error),
                           *after = before ? find_wished(pairs, AFTER, texts[AFTER], error) : NULL;
    if (after)
        add_pair(pairs, before, after, "--pair");
    return after;
}

/** By name, or by name and geometry: a side's only kernel without a partner, or NULL if there are
 * several. */
static GHashTable *index_unpaired(const struct kernel_pairs *pairs, size_t side, bool with_geometry)
{
    GHashTable *index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < pairs->kernels[side]->len; i++) {
        struct profiled_kernel *kernel = kernel_at(pairs, side, i);
        if (kernel->is_paired)
            continue;
        char *key = g_strconcat(kernel->name, with_geometry ? kernel->geometry : NULL, NULL);
        g_hash_table_insert(index, key, g_hash_table_contains(index, key) ? NULL : kernel);
    }
    return index;
}

static GPtrArray *names_of(GHashTable *index)
{
    GPtrArray *names = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, index);
    for (void *name; g_hash_table_iter_next(&iterator, &name, NULL);)
        g_ptr_array_add(names, name);
    return names;
}

enum pairing { BY_GEOMETRY_TOO, BY_NAME_ALONE, BY_TEMPLATE };

static void pair_alike(struct kernel_pairs *pairs, enum pairing pairing)
{
    g_autoptr(GHashTable) before = index_unpaired(pairs, BEFORE, pairing == BY_GEOMETRY_TOO);
    g_autoptr(GHashTable) after = index_unpaired(pairs, AFTER, pairing == BY_GEOMETRY_TOO);
    g_autoptr(GPtrArray) names = names_of(before);
    g_autoptr(GPtrArray) new_names = names_of(after);
    g_autoptr(GHashTable) renamed =
        pairing == BY_TEMPLATE ? match_renamed((const GPtrArray *[]){names, new_names}) : NULL;
    for (size_t i = 0; i < names->len; i++) {
        const char *name =
            renamed ? g_hash_table_lookup(renamed, names->pdata[i]) : names->pdata[i];
        struct profiled_kernel *first = g_hash_table_lookup(before, names->pdata[i]),
                               *second = name ? g_hash_table_lookup(after, name) : NULL;
        if (first && second)
            add_pair(pairs, first, second, renamed ? "template" : "name");
    }
}

static void pair_the_last(struct kernel_pairs *pairs)
{
    struct profiled_kernel *last[SIDES];
    for (size_t side = 0; side < SIDES; side++) {
        if (count_unpaired(pairs, side) != 1)
            return;
        for (last[side] = kernel_at(pairs, side, 0); last[side]->is_paired;)
            last[side]++;
    }
    add_pair(pairs, last[BEFORE], last[AFTER], "elimination");
}

static int compare_pairs(const void *first, const void *second)
{
    return compare_integers((int64_t)((const struct kernel_pair *)first)->kernels[BEFORE]->first,
                            (int64_t)((const struct kernel_pair *)second)->kernels[BEFORE]->first);
}

struct kernel_pairs *kernel_pairs_create(struct side *const sides[SIDES], const GPtrArray *wishes,
                                         GError **error)
{
    owned(kernel_pairs) pairs = g_new(struct kernel_pairs, 1);
    *pairs = (struct kernel_pairs){{list_kernels(result_table(sides[BEFORE]->result, "profiled")),
                                    list_kernels(result_table(sides[AFTER]->result, "profiled"))},
                                   g_array_new(FALSE, FALSE, sizeof(struct kernel_pair))};
    for (size_t i = 0; i < wishes->len; i++)
        if (!pair_as_wished(pairs, wishes->pdata[i], error))
            return NULL;
    for (enum pairing pairing = BY_GEOMETRY_TOO; pairing <= BY_TEMPLATE; pairing++)
        pair_alike(pairs, pairing);
    pair_the_last(pairs);
    g_array_sort(pairs->pairs, compare_pairs);
    return g_steal_pointer(&pairs);
}

void kernel_pairs_destroy(struct kernel_pairs *pairs)
{
    if (!pairs)
        return;
    g_array_unref(pairs->kernels[BEFORE]);
    g_array_unref(pairs->kernels[AFTER]);
    g_array_unref(pairs->pairs);
    g_free(pairs);
}

double profiled_figure(const struct profiled_kernel *kernel, const char *key)
{
    for (size_t row = kernel->first; row < kernel->end; row++) {
        struct cell value = table_get(kernel->table, row, "value");
        if (value.type != CELL_NULL && g_str_equal(table_get(kernel->table, row, "key").text, key))
            return cell_number(value);
    }
    return NAN;
}

size_t count_unpaired(const struct kernel_pairs *pairs, size_t side)
{
    return pairs->kernels[side]->len - pairs->pairs->len;
}

static double sum_durations(const struct kernel_pairs *pairs, size_t side, bool are_paired)
{
    double sum = 0;
    for (size_t i = 0; i < pairs->kernels[side]->len; i++) {
        const struct profiled_kernel *kernel = kernel_at(pairs, side, i);
        if (kernel->is_paired == are_paired)
            sum += profiled_figure(kernel, figures[FIGURE_DURATION].key);
    }
    return sum;
}

double unpaired_time(const struct kernel_pairs *pairs, size_t side)
{
    return sum_durations(pairs, side, false);
}

bool is_mostly_unpaired(const struct kernel_pairs *pairs)
{
    bool is_so = false;
    for (size_t side = 0; pairs->pairs->len && side < SIDES; side++)
        is_so |= unpaired_time(pairs, side) > sum_durations(pairs, side, true);
    return is_so;
}
