#include "reports/nsys/common.h"

#include "analysis/ranges/nesting.h"
#include "base/memory.h"
#include "base/units.h"
#include "model/launches.h"
#include "model/ranges.h"
#include "reports/nsys/nvtx_holes.h"
#include "select/origins.h"

#include <inttypes.h>

/** ATTRIBUTES for the usual, demangled name. */
static enum attribute name_attribute(const struct query *query)
{
    return query_argument(query, "base")      ? ATTR_SHORT_NAME
           : query_argument(query, "mangled") ? ATTR_MANGLED_NAME
                                              : ATTRIBUTES;
}

void need_work_names(struct needs *needs, const struct query *query)
{
    if (name_attribute(query) != ATTRIBUTES)
        needs->attributes[KIND_KERNEL] |= BIT(name_attribute(query));
    if (query_argument(query, "nvtx-name")) {
        need_origins(needs);
        needs->aspects |= ASPECT_FOLDING;
    }
}

static void prefix_with_ranges(struct run *run, const struct selected *kernels, uint32_t *names)
{
    struct trace *trace = run->trace;
    const uint32_t *launches = launches_of(trace, KIND_KERNEL),
                   *ranges_named = range_names(trace, run->selection->selector->fold_names);
    const struct spans *calls = trace_kind(trace, KIND_API);
    struct nesting *ranges = nesting_of(trace, KIND_NVTX, BIT(STYLE_PUSH_POP));
    local(keys) joined = {2, sizeof(uint32_t)};
    size_t unattributed = 0;
    for (size_t row = 0; row < kernels->count; row++) {
        if (!selected_has(kernels, row))
            continue;
        if (launches[row] == NO_ROW) {
            unattributed++;
            continue;
        }
        const struct track *thread = span_track(trace, calls, launches[row]);
        uint32_t position = nesting_innermost(ranges, thread->pid, thread->tid,
                                              span_interval(calls, launches[row]));
        if (position == NO_ROW)
            continue;
        uint32_t range = ranges_named[ranges->row[position]],
                 *name = keys_at(&joined, KEY(range, names[row]));
        if (!*name) {
            g_autofree char *text =
                g_strconcat(trace_text(trace, range), "/", trace_text(trace, names[row]), NULL);
            *name = strings_add(trace->strings, text);
        }
        names[row] = *name;
    }
    note_attribution_holes(run, BIT(KIND_KERNEL), SELECT_LENIENT);
    if (unattributed)
        result_note(run->result,
                    "%s kernel(s) are unattributed, as their launch is not in the file; they keep "
                    "their plain names",
                    readable_count((int64_t)unattributed).text);
}

const uint32_t *work_names(struct run *run, const struct selected *selected)
{
    enum attribute attribute = name_attribute(run->query);
    bool by_range = query_argument(run->query, "nvtx-name");
    if (selected->spans->kind != KIND_KERNEL || !selected->count ||
        (attribute == ATTRIBUTES && !by_range))
        return selected->name;
    const struct spans *kernels = trace_spans(run->trace, KIND_KERNEL);
    const int64_t *other = attribute == ATTRIBUTES ? NULL : kernels->attribute[attribute];
    uint32_t *names = array_new(uint32_t, kernels->count);
    derived_keep(&run->selection->derived, "work names", names, g_free);
    for (size_t row = 0; row < kernels->count; row++)
        names[row] = other && other[row] > 0 ? (uint32_t)other[row] : kernels->name[row];
    if (by_range)
        prefix_with_ranges(run, selected, names);
    return names;
}

struct label dimensions(const struct spans *kernels, size_t row, enum attribute first)
{
    struct label label = {""};
    if (kernels->attribute[first][row] != NO_VALUE)
        g_snprintf(label.text, sizeof label.text, "%4" PRId64 " %4" PRId64 " %4" PRId64,
                   kernels->attribute[first][row], MAX(kernels->attribute[first + 1][row], 0),
                   MAX(kernels->attribute[first + 2][row], 0));
    return label;
}

const char *style_name(int64_t style)
{
    return style == STYLE_PUSH_POP ? "PushPop" : "StartEnd";
}

void note_whole_graphs(struct run *run)
{
    if (trace_count(run->trace, BIT(KIND_GRAPH)))
        result_note(
            run->result,
            "work inside CUDA graphs is not listed, as graphs were traced whole; see `nspan active "
            "--kind graph`, or %s",
            trace_advice(run->trace, TOPIC_WORK_IN_GRAPHS));
}
