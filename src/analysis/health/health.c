#include "analysis/health/health.h"

#include "analysis/health/checks.h"
#include "analysis/health/reasons.h"
#include "base/units.h"

#include <string.h>

const char *const check_names[CHECKS] = {"missing_work",  "missing_launches",    "dropped_records",
                                         "gpu_clock",     "rows_without_time",   "undecoded_events",
                                         "unknown_table", "incomplete_recording"};

void need_health(struct needs *needs)
{
    need_extent(needs);
    need_launches(needs, GPU_KIND_BITS);
    need_spans(needs, BIT(KIND_API), BIT(ATTR_RESULT));
    need_spans(needs, BIT(KIND_MEMCPY), BIT(ATTR_DIRECTION));
    need_spans(needs, BIT(KIND_SYNC), BIT(ATTR_CORRELATION));
    need_records(needs, RECORDS_DIAGNOSTICS);

    need_records(needs, RECORDS_UNREAD);
    needs->checks_health = true;
}

static void check_dropped_records(struct checkup *checkup)
{
    const struct records *messages = trace_records(checkup->trace, RECORDS_DIAGNOSTICS);
    for (size_t row = 0; row < messages->count; row++) {
        int64_t count = dropped_records(
                    trace_text(checkup->trace, messages->field[DIAGNOSTIC_TEXT][row])),
                pid = messages->field[DIAGNOSTIC_PID][row];
        if (count > 0)
            add_defect(checkup,
                       (struct defect){CHECK_DROPPED_RECORDS, pid ?: NO_VALUE, NO_VALUE, count,
                                       g_strdup_printf("the profiler dropped %s CUDA record%s; "
                                                       "`nspan info` has its message",
                                                       readable_count(count).text,
                                                       count == 1 ? "" : "s")});
    }
}

/** `nspan record` starts its message on each loss with these words, and a count if it has one. */
static void check_recording(struct checkup *checkup)
{
    static const char lead[] = "The recording lacks ";
    const struct records *messages = trace_records(checkup->trace, RECORDS_DIAGNOSTICS);
    for (size_t row = 0; row < messages->count; row++) {
        const char *text = trace_text(checkup->trace, messages->field[DIAGNOSTIC_TEXT][row]);
        if (!g_str_has_prefix(text, lead))
            continue;
        int64_t count = g_ascii_strtoll(text + strlen(lead), NULL, 10);
        add_defect(checkup,
                   (struct defect){CHECK_INCOMPLETE_RECORDING,
                                   messages->field[DIAGNOSTIC_PID][row] ?: NO_VALUE, NO_VALUE,
                                   count > 0 ? count : NO_VALUE, g_strdup(text)});
    }
}

static void check_times(struct checkup *checkup)
{
    for (size_t kind = 0; kind < BUILTIN_KINDS; kind++) {
        const struct spans *spans = trace_kind(checkup->trace, kind);
        int64_t count =
            (int64_t)(spans->census.flaws[FLAW_NO_TIME] + spans->census.flaws[FLAW_REVERSED]);
        if (count && has_kind(LAUNCH_KIND_BITS, kind))
            add_defect(checkup, (struct defect){
                                    CHECK_ROWS_WITHOUT_TIME, NO_VALUE, NO_VALUE, count,
                                    g_strdup_printf("%s %s row%s no usable time, and counts "
                                                    "nowhere",
                                                    readable_count(count).text, spans->about.name,
                                                    count == 1 ? " has" : "s have")});
    }
}

static void check_unread(struct checkup *checkup)
{
    const struct records *unread = trace_records(checkup->trace, RECORDS_UNREAD);
    for (size_t row = 0; row < unread->count; row++)
        add_defect(checkup,
                   (struct defect){
                       unread->field[UNREAD_SORT][row] == UNREAD_TABLE ? CHECK_UNKNOWN_TABLE
                                                                       : CHECK_UNDECODED_EVENTS,
                       NO_VALUE, NO_VALUE, unread->field[UNREAD_COUNT][row],
                       g_strdup(trace_text(checkup->trace, unread->field[UNREAD_TEXT][row]))});
}

static void health_destroy(void *pointer)
{
    struct health *health = pointer;
    for (size_t i = 0; i < health->defects->len; i++)
        g_free(g_array_index(health->defects, struct defect, i).text);
    g_array_unref(health->defects);
    for (uint32_t i = 0; i < health->unknown.count; i++)
        intervals_deinit(keys_value(&health->unknown, i));
    keys_deinit(&health->unknown);
    keys_deinit(&health->offsets);
    g_free(health);
}

static int compare_defects(const void *first, const void *second)
{
    const struct defect *a = first, *b = second;
    return compare_integers(a->check, b->check)
               ?: compare_integers(a->pid, b->pid)
               ?: compare_integers(a->gpu, b->gpu) ?: strcmp(a->text, b->text);
}

const struct health *health_of(struct selection *selection)
{
    struct health *health = derived_find(&selection->derived, "health");
    if (health)
        return health;
    health = g_new(struct health, 1);
    *health = (struct health){g_array_new(FALSE, FALSE, sizeof(struct defect)),
                              {2, sizeof(struct intervals)},
                              {2, sizeof(int64_t)}};
    derived_keep(&selection->derived, "health", health, health_destroy);
    struct trace *trace = selection->trace;
    struct interval window = intervals_hull(selection_window(selection));
    struct checkup checkup = {health,
                              trace,
                              window,
                              with_look_back(trace, window),
                              trace_spans(trace, KIND_API),
                              call_natures(trace)};
    check_losses(&checkup);
    check_dropped_records(&checkup);
    check_clocks(&checkup);
    check_times(&checkup);
    check_unread(&checkup);
    check_recording(&checkup);
    for (uint32_t i = 0; i < health->unknown.count; i++)
        intervals_finish(keys_value(&health->unknown, i));
    g_array_sort(health->defects, compare_defects);
    return health;
}

struct intervals unknown_time(struct selection *selection, int64_t pid, int64_t gpu)
{
    const struct keys *all = &health_of(selection)->unknown;
    local(intervals) matching = {0};
    for (uint32_t i = 0; i < all->count; i++) {
        const int64_t *key = keys_key(all, i);
        if ((pid == NO_VALUE || key[0] == pid) && (gpu == NO_VALUE || key[1] == gpu))
            intervals_include(&matching, keys_value(all, i));
    }
    return intervals_intersection(&matching, selection_window(selection));
}

bool health_doubts(const struct health *health, int64_t pid, struct interval time)
{
    for (uint32_t i = 0; i < health->unknown.count; i++) {
        const struct intervals *unknown = keys_value(&health->unknown, i);
        if (keys_key(&health->unknown, i)[0] != pid)
            continue;
        size_t next = intervals_after(unknown, time.start);
        if (next < unknown->count && unknown->items[next].start < time.end)
            return true;
    }
    return false;
}
