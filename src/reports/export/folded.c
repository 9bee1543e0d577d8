/* The stacks behind `export --to folded`, as a table that merges across files. */
#include "reports/report.h"

#include "analysis/host/samples.h"
#include "analysis/ranges/work_paths.h"
#include "model/ranges.h"
#include "reports/ranges/notes.h"

#include <string.h>

static char *back_over(const char *start, char *end, gboolean (*matches)(gunichar))
{
    for (char *c; (c = g_utf8_find_prev_char(start, end)) && matches(g_utf8_get_char(c));)
        end = c;
    return end;
}

/** Control characters are written as escapes. */
static gboolean is_blank(gunichar c)
{
    return g_unichar_isspace(c) && !g_unichar_iscntrl(c);
}

static gboolean is_in_number(gunichar c)
{
    return g_unichar_isdigit(c) || c == '.';
}

/**
 * flamegraph.pl reads "pass 2 100" as a stack "pass" with a weight before and after a change, so a
 * frame that can end a stack becomes "pass #2".
 */
static void append_frame(GString *stack, const char *name, bool can_be_last)
{
    size_t length = g_string_append(stack, stack->len ? ";" : "")->len;
    char *frame = g_string_append(stack, *name ? name : "(unnamed)")->str + length;
    for (char *c = frame; (c = strchr(c, ';'));)
        *c = ':';
    if (!can_be_last)
        return;
    char *number =
        back_over(frame, back_over(frame, stack->str + stack->len, is_blank), is_in_number);
    if (g_unichar_isdigit(g_utf8_get_char(number)) && back_over(frame, number, is_blank) < number)
        g_string_insert_c(stack, number - stack->str, '#');
}

static void add_stack(struct table *table, const GString *stack, int64_t weight)
{
    if (weight)
        TABLE_ADD(table, text_cell(stack->str), integer_cell(weight));
}

static void fold_samples(struct run *run, struct table *table)
{
    g_autoptr(GArray) samples = select_samples(run->selection, true);
    g_autoptr(GString) stack = g_string_new(NULL);
    for (size_t i = 0; i < samples->len; i++) {
        const struct sample *sample = &g_array_index(samples, struct sample, i);
        g_string_assign(stack, sample->stack.depth ? "" : "(no stack)");
        for (size_t depth = sample->stack.depth; depth-- > 0;)
            append_frame(stack, function_symbol(run->trace, sample->stack.frames[depth]), true);
        add_stack(table, stack, 1);
    }
}

/** `weights` is by (path, whether the work is unattributed, its name). */
static void weigh_work(struct run *run, size_t kind, struct keys *weights,
                       struct indirect_time *indirect)
{
    struct work_paths *paths = work_paths_of(run->selection);
    const uint32_t *launches = origins_of(run->selection, false)->launches[kind];
    const struct selected *selected = select_spans(run->selection, kind, SELECT_STRICT);
    for (size_t row = 0; row < selected->count; row++) {
        int64_t duration;
        if (!selected_take(selected, row, &duration))
            continue;
        uint64_t links;
        uint32_t path = work_path_number(paths, (struct work){kind, row}, &links);
        int64_t *weight = keys_at(
            weights, KEY(path, path == TREE_ROOT && launches[row] == NO_ROW, selected->name[row]));
        *weight = add_saturating(*weight, duration);
        indirect_time_add(indirect, links, duration);
    }
}

static void add_work_stacks(struct run *run, struct table *table, const struct keys *weights)
{
    const uint32_t *names = range_names(run->trace, run->selection->selector->fold_names);
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GString) stack = g_string_new(NULL);
    size_t path_length = 0;
    for (uint32_t i = 0; i < weights->count; i++) {
        const int64_t *key = keys_key(weights, i);
        if (!i || memcmp(key, keys_key(weights, i - 1), 2 * sizeof *key) != 0) {
            g_string_assign(stack, key[1] ? "(unattributed)" : "");
            work_path_ranges(work_paths_of(run->selection), key[0], ranges);
            for (size_t depth = 0; depth < ranges->len; depth++)
                append_frame(stack,
                             trace_text(run->trace, names[g_array_index(ranges, uint32_t, depth)]),
                             false);
            path_length = stack->len;
        }
        append_frame(g_string_truncate(stack, path_length), trace_text(run->trace, key[2]), true);
        add_stack(table, stack, *(const int64_t *)keys_value(weights, i));
    }
}

static void declare_folded(struct needs *needs, const struct query *query)
{
    need_samples(needs, query_argument(query, "cpu") || !query_argument(query, "gpu"));
    if (query_argument(query, "cpu"))
        return;
    need_selected(needs, GPU_KIND_BITS, SELECT_STRICT, 0);
    need_work_paths(needs);
}

static bool run_folded(struct run *run, GError **error)
{
    const struct selector *selector = run->selection->selector;
    bool asks_for_gpu = selector->launched_in->len || selector->numbers[BY_GPU]->len ||
                        selector->numbers[BY_STREAM]->len;
    for (size_t kind = 0; kind < GPU_KINDS; kind++)
        asks_for_gpu |= selector->kinds->len && selection_has_kind(run->selection, kind);
    bool has_samples = trace_records(run->trace, RECORDS_SAMPLES)->count;
    if (query_argument(run->query, "cpu") ||
        (has_samples && !asks_for_gpu && !query_argument(run->query, "gpu"))) {
        if (!has_samples)
            return run_lacks(run, TOPIC_CPU_SAMPLES, "CPU samples", error);
        result_note(run->result,
                    "the weights are CPU samples; --to folded:gpu gives GPU time by NVTX path");
        run->idle_aspects = ALL_ASPECTS & ~SAMPLE_ASPECTS;
        fold_samples(run, run_table(run));
        return true;
    }
    if (!run_require(run, GPU_KIND_BITS, error))
        return false;
    result_note(run->result, "the weights are nanoseconds of GPU time, by NVTX path");
    struct table *table = run_table(run);
    struct indirect_time indirect = {0};
    local(keys) weights = {3, sizeof(int64_t)};
    for (size_t kind = 0; kind < GPU_KINDS; kind++)
        weigh_work(run, kind, &weights, &indirect);
    add_work_stacks(run, table, &weights);
    note_indirect_time(run->result, &indirect);
    return true;
}

static const struct table_spec folded_table = {
    NULL,
    NULL,
    NULL,
    (const struct column[]){
        {"stack", COLUMN_TEXT}, {"weight", COLUMN_DURATION, NULL, FOLD_SUM}, {0}},
    TABLE_GROUPED,
    "stack"};

const struct report folded_reports[] = {
    {"folded", "Folded stacks", declare_folded, run_folded, &folded_table, NULL, "cpu gpu",
     .is_unlisted = true},
    {0},
};
