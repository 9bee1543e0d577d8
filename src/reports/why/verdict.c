#include "reports/why/verdict.h"

#include "analysis/host/calls.h"
#include "base/kernel_names.h"
#include "base/text.h"
#include "base/units.h"

#include <inttypes.h>
#include <string.h>

/** Percentages of the path from which a sentence mentions something. */
enum { SECOND_CAUSE_PCT = 15, PHASE_PCT = 30, INFERRED_PCT = 10, PROCESS_PCT = 75, BUSY_PCT = 60 };

const struct column verdict_columns[] = {
    {"bound", COLUMN_TEXT, "The cause with the most time", .flags = MACHINES_ONLY},
    {"path_pct", COLUMN_PERCENT, "Its share of the window", .flags = MACHINES_ONLY},
    {"inferred_pct", COLUMN_PERCENT, "How much of the path rests on waits inferred from timing",
     .flags = MACHINES_ONLY},
    {"text", COLUMN_TEXT, .flags = PARAGRAPH},
    {"next", COLUMN_TEXT, "What to do about it", .flags = PARAGRAPH},
    {"steady_bound", COLUMN_TEXT, "The same without start-up and shut-down",
     .flags = MACHINES_ONLY},
    {"steady_pct", COLUMN_PERCENT, "Its share of that part", .flags = MACHINES_ONLY},
    {"steady_ns", COLUMN_DURATION, "The length of that part", .flags = MACHINES_ONLY},
    {0},
};

struct path *run_path(struct run *run, struct path **created, GError **error)
{
    g_autoptr(GPtrArray) selections = g_ptr_array_new();
    bool has_cuda = false;
    for (size_t i = 0; i < run->file_count; i++) {
        if (trace_count(run->files[i].selection->trace, LAUNCH_KIND_BITS))
            has_cuda = true;
        else
            result_add_status(run->result, NULL, STATUS_NOT_CAPTURED);
        g_ptr_array_add(selections, run->files[i].selection);
    }
    if (run_require_timeline(run, "critical path", error) &&
        (has_cuda || run_require(run, GPU_KIND_BITS, error)))
        return run->file_count == 1
                   ? path_of(run->selection)
                   : (*created = path_create(
                          graph_create((struct selection **)selections->pdata, selections->len)));
    return NULL;
}

enum cause leading_cause(const int64_t time[CAUSES])
{
    enum cause leader = CAUSE_UNKNOWN;
    for (enum cause cause = 0; cause < CAUSES; cause++)
        leader = time[cause] > time[leader] ? cause : leader;
    return leader;
}

const char *cause_phrase(enum cause cause)
{
    static const char *const phrases[CAUSES] = {"kernels",
                                                "copies",
                                                "communication",
                                                "launching work",
                                                "other CUDA calls",
                                                "code on the CPU",
                                                "the profiler's own work",
                                                "something that the capture does not show"};
    return phrases[cause];
}

char *spoken_name(const char *name, enum name_source source)
{
    enum { MOST_COLUMNS = 48 };
    if (source == FROM_RANGES && display_width(name) > MOST_COLUMNS / 3 &&
        strstr(name, BETWEEN_RANGES))
        name = g_strrstr(name, BETWEEN_RANGES) + 1;
    g_autofree char *brief = source == FROM_WORK ? short_kernel_name(name) : g_strdup(name);
    int length = (int)fitting_length(brief, MOST_COLUMNS);
    const char *quote = source == FROM_RANGES ? "'" : "";
    return g_strdup_printf("%s%.*s%s%s", quote, length, brief, brief[length] ? "..." : "", quote);
}

/** Some of the phases. */
struct part {
    const struct path *path;
    unsigned phases; /* a bit for each */
    int64_t time[CAUSES], length;
};

static struct part part_of(const struct path *path, unsigned phases)
{
    struct part part = {path, phases};
    for (enum phase phase = 0; phase < PHASES; phase++) {
        for (enum cause cause = 0; phases & BIT(phase) && cause < CAUSES; cause++) {
            part.time[cause] += path->time[phase][cause];
            part.length += path->time[phase][cause];
        }
    }
    return part;
}

struct leader {
    char *name; /* NULL if the cause has no time */
    enum name_source source;
    int64_t time;
};

static void leader_deinit(struct leader *leader)
{
    g_free(leader->name);
}

/** The path without its last range; NULL for an outermost one, or for any other name. */
static char *outer_path(const char *name, enum name_source source)
{
    const char *cut = source == FROM_RANGES ? strrchr(name, *BETWEEN_RANGES) : NULL;
    return cut ? g_strndup(name, cut - name) : NULL;
}

/** Also adds the paths around it, with no time. */
static struct leader *total_of(GHashTable *totals, const char *name, enum name_source source)
{
    char *missing = g_strdup(name);
    while (missing && !g_hash_table_contains(totals, missing)) {
        g_hash_table_insert(totals, missing,
                            g_memdup2(&(struct leader){.source = source}, sizeof(struct leader)));
        missing = outer_path(missing, source);
    }
    g_free(missing);
    return g_hash_table_lookup(totals, name);
}

static int compare_inner_first(const void *a, const void *b)
{
    return strcmp(*(char *const *)b, *(char *const *)a);
}

/** By name. A range also gets the time of the ranges inside it. */
static GHashTable *total_names(const struct part *part, enum cause cause)
{
    GHashTable *totals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (size_t i = 0; i < part->path->items->len; i++) {
        const struct path_item *item = &g_array_index(part->path->items, struct path_item, i);
        if (item->activity.cause == cause && part->phases & BIT(item->phase))
            total_of(totals, path_name(part->path, item->activity), item->activity.source)->time +=
                item->time;
    }
    unsigned count;
    g_autofree void **names = g_hash_table_get_keys_as_array(totals, &count);
    qsort(names, count, sizeof *names, compare_inner_first);
    for (unsigned i = 0; i < count; i++) {
        const struct leader *own = g_hash_table_lookup(totals, names[i]);
        g_autofree char *outer = outer_path(names[i], own->source);
        if (outer)
            ((struct leader *)g_hash_table_lookup(totals, outer))->time += own->time;
    }
    return totals;
}

/** The longest activity; of ranges, the innermost that still has half of the cause's time. */
static struct leader leader_init(const struct part *part, enum cause cause)
{
    g_autoptr(GHashTable) totals = total_names(part, cause);
    struct leader best = {0};
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, totals);
    for (void *name, *value; g_hash_table_iter_next(&iterator, &name, &value);) {
        const struct leader *own = value;
        bool both_lead = own->time > part->time[cause] / 2 && best.time > part->time[cause] / 2;
        int by_time = compare_integers(own->time, best.time),
            by_depth =
                best.name ? compare_integers((int64_t)strlen(name), (int64_t)strlen(best.name)) : 1;
        if ((both_lead ? by_depth : by_time ?: by_depth ?: strcmp(best.name, name)) > 0)
            best = (struct leader){name, own->source, own->time};
    }
    best.name = g_strdup(best.name);
    /* A framework's range that fills the user's says no more than that. */
    for (char *cut; best.source == FROM_RANGES && (cut = g_strrstr(best.name, BETWEEN_RANGES)) &&
                    strpbrk(cut, ":#(<");) {
        g_autofree char *name = g_strndup(best.name, cut - best.name);
        const struct leader *outer = g_hash_table_lookup(totals, name);
        if (!outer || outer->time - best.time > best.time / 10)
            break;
        *cut = '\0';
        best.time = outer->time;
    }
    return best;
}

static struct label share(int64_t part, int64_t whole)
{
    double percent = percent_of(part, whole);
    struct label label =
        decimal_rounded(percent, (percent > 99 && part < whole) || percent < 1 ? 1 : 0);
    g_strlcat(label.text, "%", sizeof label.text);
    return label;
}

/** "kernels (61%, led by gemv with 58%)" */
static void append_cause(GString *text, const struct part *part, enum cause cause)
{
    local(leader) leader = leader_init(part, cause);
    g_string_append_printf(text, "%s (%s", cause_phrase(cause),
                           share(part->time[cause], part->length).text);
    if (leader.name && leader.source != FROM_NOTHING && leader.time >= part->time[cause] / 5) {
        g_autofree char *name = spoken_name(leader.name, leader.source);
        const char *sort = leader.source == FROM_OS_CALL ? "the OS call " : "";
        if (strcmp(share(leader.time, part->length).text,
                   share(part->time[cause], part->length).text) == 0)
            g_string_append_printf(text, ", in %s%s", sort, name);
        else
            g_string_append_printf(text, ", led by %s%s with %s", sort, name,
                                   share(leader.time, part->length).text);
    }
    g_string_append_c(text, ')');
}

/** The leading cause, and those after it that matter. */
static void append_causes(GString *text, const struct part *part)
{
    int64_t left[CAUSES];
    memcpy(left, part->time, sizeof left);
    for (int place = 0; place < 3; place++) {
        enum cause cause = leading_cause(left);
        if (place && percent_of(left[cause], part->length) < SECOND_CAUSE_PCT)
            break;
        g_string_append(text, place ? ", then for " : "");
        append_cause(text, part, cause);
        left[cause] = 0;
    }
}

static void append_phase(GString *text, const struct path *path, enum phase phase, int64_t window)
{
    struct part part = part_of(path, BIT(phase));
    if (percent_of(part.length, window) < PHASE_PCT / 3.0)
        return;
    g_string_append_printf(text, " %s takes %s (%s)", phase == START_UP ? "Start-up" : "Shut-down",
                           readable_duration((double)part.length).text,
                           share(part.length, window).text);
    for (size_t i = 0; i < path->items->len; i++) {
        const struct path_item *item = &g_array_index(path->items, struct path_item, i);
        if (item->phase != phase)
            continue;
        g_autofree char *name =
            item->activity.source == FROM_NOTHING || item->activity.cause == CAUSE_PROFILER
                ? g_strdup(cause_phrase(item->activity.cause))
                : spoken_name(path_name(path, item->activity), item->activity.source);
        g_string_append_printf(text, ", %s of it in %s", readable_duration((double)item->time).text,
                               name);
        break;
    }
    g_string_append_c(text, '.');
}

/**
 * Where ranks arrive far apart and the path keeps to one of them, the others wait for it, unless it
 * was the flags that put the path there.
 */
static void append_straggler(GString *text, const struct run *run, const struct path *path,
                             int64_t window)
{
    if (percent_of(path->graph->gaps.first_to_last, window) < SECOND_CAUSE_PCT ||
        selector_names_places(run->selection->selector))
        return;
    for (uint32_t i = 0; i < path->processes.count; i++) {
        const int64_t *key = keys_key(&path->processes, i),
                      time = *(int64_t *)keys_value(&path->processes, i);
        if (percent_of(time, window) >= PROCESS_PCT)
            g_string_append_printf(
                text, " The path is on %s %" PRId64 " for %s, so the others mostly wait for it.",
                run->file_count > 1 ? "rank" : "process",
                run->file_count > 1 ? run->files[key[0]].rank : key[1], share(time, window).text);
    }
}

/** The path may be right, or it may have missed a wait. */
static void append_busy_gpu(GString *text, const struct path *path)
{
    int64_t busy = path_work_beside_threads(path), on_threads = intervals_length(&path->on_threads);
    if (percent_of(busy, on_threads) >= BUSY_PCT)
        g_string_append_printf(text,
                               " A GPU was busy for %s of that code's time, so the code may have "
                               "waited for it in a way that was not traced.",
                               share(busy, on_threads).text);
}

static const char *advice_on_calls(const char *name)
{
    enum call_category category = call_nature_of(name).category;
    if (category == CALL_ALLOCATE)
        return "Allocate once and reuse the memory, or use a pool such as cudaMallocAsync's.";
    if (category == CALL_LAUNCH || strstr(name, "Load"))
        return "A kernel's first launch also loads it. Warm up before measuring, or set "
               "CUDA_MODULE_LOADING=EAGER.";
    if (category == CALL_COPY)
        return "The calls take longer than their transfers, as for small copies or pageable "
               "memory. Batch them, or pin the buffers.";
    return "See which calls with `nspan stats -r longest_calls`, and move them out of the hot "
           "part.";
}

static const char *advice_on(const struct part *part)
{
    enum cause cause = leading_cause(part->time);
    local(leader) leader = leader_init(part, cause);
    const struct graph_gaps *gaps = &part->path->graph->gaps;
    switch (cause) {
    case CAUSE_KERNELS:
        return "The GPU sets the pace, so make the leading kernels faster or run fewer.";
    case CAUSE_COPIES:
        return "Copy less, keep data on the GPU, or overlap the copies with kernels, from pinned "
               "memory on a stream of their own.";
    case CAUSE_COMMUNICATION:
        return gaps->lone_collectives > gaps->collectives / 2 || !gaps->collectives
                   ? "This includes waiting for other ranks, which may be the slow ones. Give "
                     "`nspan why` the files of all ranks."
                   : "Send less or less often, or overlap the communication with kernels.";
    case CAUSE_LAUNCHES:
        return "The work comes in pieces that are too small. Fuse kernels, use larger batches, or "
               "replay the sequence as a CUDA graph.";
    case CAUSE_CUDA_CALLS:
        return advice_on_calls(leader.name ?: "");
    case CAUSE_HOST:
        return leader.source == FROM_RANGES
                   ? "The GPU waits for this code, so speed it up or let it run while the GPU "
                     "works. Faster kernels gain little."
                   : "The GPU waits for code that no NVTX range names. Mark it with ranges, or "
                     "look at `nspan stats -r functions`.";
    case CAUSE_PROFILER:
        return "The program is faster without the profiler. Trace less, or choose a window with "
               "--time or --nvtx.";
    default:
        return "Capture again with all CUDA calls and GPU work, or choose a window that has them.";
    }
}

static char *next_step(const struct part *part, bool is_steady, const struct trace *trace)
{
    GString *text = g_string_new(NULL);
    if (is_steady)
        g_string_printf(text, "For the steady part (--time %s): ",
                        typed_window(part->path->steady.start, part->path->steady.end).text);
    g_string_append(text, advice_on(part));
    if (leading_cause(part->time) == CAUSE_KERNELS)
        g_string_append_printf(text, " %s shows what limits a kernel.", trace->kernel_profiler);
    return g_string_free(text, FALSE);
}

void add_verdict(struct run *run, struct table *table, const struct path *path)
{
    struct part whole = part_of(path, BIT(PHASES) - 1), steady = part_of(path, BIT(STEADY));
    int64_t inferred = intervals_shared(&path->inferred, &path->graph->window);
    bool has_phases =
        steady.length && percent_of(whole.length - steady.length, whole.length) >= PHASE_PCT;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "In these %s the program waited most for ",
                    readable_duration((double)whole.length).text);
    append_causes(text, &whole);
    g_string_append_c(text, '.');
    if (has_phases) {
        append_phase(text, path, START_UP, whole.length);
        append_phase(text, path, SHUT_DOWN, whole.length);
        g_string_append_printf(text, " In the steady %s it waited most for ",
                               readable_duration((double)steady.length).text);
        append_causes(text, &steady);
        g_string_append_c(text, '.');
    }
    if (leading_cause(whole.time) == CAUSE_HOST || leading_cause(steady.time) == CAUSE_HOST)
        append_busy_gpu(text, path);
    append_straggler(text, run, path, whole.length);
    if (may_lack_kernels(run))
        g_string_append(text, " The capture has no kernels, so this is wrong if any ran.");
    if (percent_of(inferred, whole.length) >= INFERRED_PCT)
        g_string_append_printf(text, " %s of this rests on waits inferred from timing.",
                               share(inferred, whole.length).text);

    g_autofree char *next =
        next_step(has_phases ? &steady : &whole, has_phases, run->files[0].selection->trace);
    enum cause bound = leading_cause(whole.time), steady_bound = leading_cause(steady.time);
    TABLE_ADD(table, text_cell(cause_names[bound]),
              percent_cell((double)whole.time[bound], (double)whole.length),
              percent_cell((double)inferred, (double)whole.length), text_cell(text->str),
              text_cell(next), text_cell(steady.length ? cause_names[steady_bound] : NULL),
              percent_cell((double)steady.time[steady_bound], (double)steady.length),
              integer_cell(steady.length));
    note_caveats(run, path);
}
