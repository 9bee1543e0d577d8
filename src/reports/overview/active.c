/* How long the selected spans were active: in all, by group, and over time. */
#include "reports/report.h"

#include "analysis/gpu/busy.h"
#include "analysis/name_groups.h"
#include "analysis/series/buckets.h"
#include "base/parallel.h"
#include "base/suggest.h"
#include "base/units.h"
#include "timeline/timeline.h"

#include <string.h>

enum { MAX_SERIES_ROWS = 20000000 };

enum dimension {
    OF_KIND,
    OF_NAME,
    OF_GPU,
    OF_STREAM,
    OF_PROCESS,
    OF_THREAD,
    OF_CONTEXT,
    DIMENSIONS
};

static const char *const dimension_names[DIMENSIONS] = {"kind",    "name",   "gpu",    "stream",
                                                        "process", "thread", "context"};

struct active_group {
    int64_t count, total, active;
    struct intervals time; /* for a series, the spans themselves, unmerged */
};

struct tally {
    struct run *run;
    enum dimension shown[DIMENSIONS];
    size_t asked, shown_count; /* those after the asked ones only tell streams apart */
    bool has[DIMENSIONS];
    int64_t every;
    struct keys classes; /* a value for each dimension but the name */

    struct name_groups groups;
    const struct intervals *window;
};

static void add_dimension(struct tally *tally, enum dimension dimension)
{
    if (!tally->has[dimension])
        tally->shown[tally->shown_count++] = dimension;
    tally->has[dimension] = true;
}

static bool parse_dimensions(struct tally *tally, const char *text, GError **error)
{
    g_auto(GStrv) names = g_strsplit_set(text, ",+", -1);
    for (char **name = names; *name; name++) {
        g_autofree char *word = g_ascii_strdown(g_strstrip(*name), -1);
        local(suggestion) near = {word};
        size_t i = 0;
        for (; i < OF_CONTEXT && strcmp(word, dimension_names[i]) != 0; i++)
            suggestion_offer(&near, dimension_names[i]);
        if (i < OF_CONTEXT)
            add_dimension(tally, i);
        else if (strcmp(word, "rank") == 0)
            tally->run->result->per_rank = true;
        else if (strcmp(word, "all") != 0)
            return fail(
                error, ERROR_USAGE, "cannot group by '%s'; %s", word,
                suggestion_phrase(
                    &near, "choose from kind, name, gpu, stream, process, thread, rank and all"));
    }
    tally->asked = tally->shown_count;
    /* A stream's number means something only within its process, GPU and context. */
    static const enum dimension stream_parts[] = {OF_PROCESS, OF_GPU, OF_CONTEXT};
    for (size_t i = 0; tally->has[OF_STREAM] && i < G_N_ELEMENTS(stream_parts); i++)
        add_dimension(tally, stream_parts[i]);
    return true;
}

static uint32_t *classify_tracks(struct tally *tally, const struct spans *spans)
{
    const struct trace *trace = tally->run->trace;
    uint32_t *classes = g_new(uint32_t, trace->tracks.count + 1);
    for (size_t i = 0; i < spans->tracks->len; i++) {
        uint32_t number = g_array_index(spans->tracks, uint32_t, i);
        const struct track *track = trace_track(trace, number);
        int64_t key[DIMENSIONS] = {(int64_t)spans->kind, 0,          track->gpu,    track->stream,
                                   track->pid,           track->tid, track->context};
        for (size_t d = 0; d < DIMENSIONS; d++)
            if (!tally->has[d] &&
                !(d == OF_PROCESS && tally->has[OF_THREAD] && track->tid != NO_VALUE))
                key[d] = NO_VALUE;
        classes[number] = keys_add(&tally->classes, key);
    }
    return classes;
}

static void tally_kind(struct tally *tally, const struct selected *selected)
{
    const struct spans *spans = selected->spans;
    g_autofree uint32_t *classes = classify_tracks(tally, spans);
    /* Without names, the class stands in for one, so that each has its own shortcut. */
    size_t strings = strings_count(tally->run->trace->strings);
    for (size_t row = 0; row < selected->count; row++) {
        int64_t duration;
        if (!selected_take(selected, row, &duration))
            continue;
        uint32_t class = classes[spans->track[row]];
        struct active_group *group = name_group(&tally->groups,
                                                tally->has[OF_NAME] ? selected->name[row]
                                                : class < strings   ? class
                                                                    : 0,
                                                class);
        group->count++;
        group->total = add_saturating(group->total, duration);
        if (tally->every == NO_VALUE) {
            intervals_add(&group->time, span_interval(spans, row));
        } else {
            if (group->time.count == group->time.capacity)
                intervals_reserve(&group->time, 2 * group->time.capacity + 2);
            group->time.items[group->time.count++] = span_interval(spans, row);
        }
    }
}

static struct table *create_table(const struct tally *tally)
{
    struct table_spec spec = *tally->run->query->report->table;
    struct column columns[DIMENSIONS + 8] = {{0}}, *next = columns;
    if (tally->every != NO_VALUE) {
        *next++ = (struct column){"start_ns", COLUMN_TIME};
        *next++ = (struct column){"end_ns", COLUMN_TIME};
        spec.order = "start_ns,-active_ns";
        spec.flags &= ~TABLE_RANKED;
    }
    for (size_t i = 0; i <= tally->shown_count; i++) {
        for (const struct column *column = spec.columns + 1; i == tally->asked && column->name;
             column++)
            *next++ = *column;
        if (i < tally->shown_count)
            *next++ = (struct column){dimension_names[tally->shown[i]],
                                      tally->shown[i] <= OF_NAME ? COLUMN_TEXT : COLUMN_ID};
    }
    spec.columns = columns;
    /* Threads of two processes can share a number; within one file they stay apart. */
    if (tally->run->result->rank == NO_VALUE)
        spec.flags &= ~TABLE_GROUPED;
    return result_add_table(tally->run->result, &spec);
}

/** `class` has a value for each dimension but the name. */
static void add_row(const struct tally *tally, struct table *table, const int64_t *class,
                    const char *name, struct interval bucket, const struct active_group *sums,
                    int64_t window)
{
    struct cell cells[DIMENSIONS + 8], *next = cells;
    if (tally->every != NO_VALUE) {
        *next++ = integer_cell(bucket.start);
        *next++ = integer_cell(bucket.end);
    }
    for (size_t i = 0; i <= tally->shown_count; i++) {
        const int64_t numbers[] = {sums->count, sums->total, sums->active, window};
        for (size_t n = 0; i == tally->asked && n < G_N_ELEMENTS(numbers); n++)
            *next++ = integer_cell(numbers[n]);
        if (i == tally->shown_count)
            break;
        enum dimension dimension = tally->shown[i];
        *next++ = dimension == OF_KIND
                      ? text_cell(trace_kind(tally->run->trace, class[OF_KIND])->about.name)
                  : dimension == OF_NAME ? name_cell(name)
                                         : integer_cell(class[dimension]);
    }
    table_add(table, cells);
}

static void add_group(const struct tally *tally, struct table *table, uint32_t number,
                      struct interval bucket, const struct active_group *sums, int64_t window)
{
    const int64_t *key = keys_key(&tally->groups.keys, number);
    add_row(tally, table, keys_key(&tally->classes, key[1]), trace_text(tally->run->trace, key[0]),
            bucket, sums, window);
}

static void add_series(const struct tally *tally, struct table *table,
                       const struct buckets *buckets, uint32_t number)
{
    const struct active_group *group = keys_value(&tally->groups.keys, number);
    g_autofree struct active_group *sums = g_new0(struct active_group, buckets->count + 1);
    g_autofree int64_t *spanning =
        g_new0(int64_t, buckets->count + 1); /* the change in spans that fill a bucket */
    local(intervals) active = {0};
    for (size_t i = 0; i < group->time.count; i++) {
        struct interval span = group->time.items[i];
        intervals_add(&active, span);
        size_t first = bucket_of_time(buckets, span.start),
               last = bucket_of_time(buckets, MAX(span.end - 1, span.start));
        for (size_t edge = first;; edge = last) {
            int64_t covered =
                intervals_covered(tally->window, interval_clip(span, bucket_at(buckets, edge)));
            sums[edge].count +=
                covered > 0 || (span.start == span.end && span.start >= buckets->extent.start);
            sums[edge].total = add_saturating(sums[edge].total, covered);
            if (edge == last)
                break;
        }
        spanning[first + 1] += last > first;
        spanning[last] -= last > first;
    }
    intervals_finish(&active);
    intervals_index(&active);
    for (int64_t b = 0, filling = 0; b < (int64_t)buckets->count; b++) {
        struct interval bucket = bucket_at(buckets, b);
        int64_t length = intervals_covered(tally->window, bucket), filled;
        sums[b].count += filling += spanning[b];
        sums[b].total = __builtin_mul_overflow(filling, length, &filled)
                            ? INT64_MAX
                            : add_saturating(sums[b].total, filled);
        sums[b].active = intervals_covered_by_both(tally->window, &active, bucket);
        if (length)
            add_group(tally, table, number, bucket, &sums[b], length);
    }
}

static bool measure_group(void *context, unsigned worker G_GNUC_UNUSED, size_t number,
                          GError **error G_GNUC_UNUSED)
{
    const struct tally *tally = context;
    struct active_group *group = keys_value(&tally->groups.keys, number);
    intervals_finish(&group->time);
    group->active = intervals_shared(&group->time, tally->window);
    return true;
}

static bool add_rows(struct tally *tally, GError **error)
{
    const struct keys *groups = &tally->groups.keys;
    struct buckets buckets = {0};
    if (tally->every != NO_VALUE && !buckets_init(&buckets, tally->window, tally->every, error))
        return false;
    if (buckets.count * groups->count > MAX_SERIES_ROWS)
        return fail(error, ERROR_USAGE,
                    "%u groups in %zu buckets pass the limit of %s rows; give a longer --every or "
                    "select less",
                    groups->count, buckets.count, readable_count(MAX_SERIES_ROWS).text);
    struct table *table = create_table(tally);
    int64_t window = intervals_length(tally->window);
    if (tally->every == NO_VALUE)
        parallel_for(groups->count, measure_group, tally, NULL);
    for (uint32_t i = 0; i < groups->count; i++) {
        if (tally->every == NO_VALUE)
            add_group(tally, table, i, (struct interval){0}, keys_value(groups, i), window);
        else if (buckets.count)
            add_series(tally, table, &buckets, i);
    }
    return true;
}

/** Fails if none of the chosen kinds was captured, and notes those that were not. */
static bool check_captured(struct run *run, GError **error)
{
    const struct selector *selector = run->selection->selector;
    uint64_t chosen = 0, missing = 0;
    size_t spans = 0;
    for (size_t kind = 0; kind < run->trace->kinds->len; kind++) {
        size_t count = trace_kind(run->trace, kind)->census.count;
        if (!selection_has_kind(run->selection, kind))
            continue;
        spans += count;
        chosen |= kind < BUILTIN_KINDS ? BIT(kind) : 0;
        missing |= kind < BUILTIN_KINDS && !count ? BIT(kind) : 0;
    }
    bool lacks_gpu = chosen & GPU_KIND_BITS && !trace_count(run->trace, GPU_KIND_BITS);
    if (!spans && !selector->kinds->len && !selector->tracks->len && !selector->launched_in->len)
        return fail(error, ERROR_NOT_CAPTURED, "no events were captured; %s",
                    trace_advice(run->trace, TOPIC_ANY_EVENTS));
    if (!spans && missing)
        return run_require(run, lacks_gpu ? GPU_KIND_BITS : missing, error);
    if (!selector->kinds->len)
        missing = lacks_gpu && trace_count(run->trace, BIT(KIND_API)) ? GPU_KIND_BITS : 0;
    else if ((chosen & GPU_KIND_BITS) == GPU_KIND_BITS && !lacks_gpu)
        missing &= ~GPU_KIND_BITS;
    for (uint64_t some; missing; missing &= ~some) {
        g_autoptr(GError) cause = NULL;
        some = lacks_gpu && missing & GPU_KIND_BITS ? GPU_KIND_BITS : missing & -missing;
        if (!run_require(run, some, &cause))
            result_note(run->result, "%s", cause->message);
    }
    return true;
}

static bool tally_spans(struct tally *tally, GError **error)
{
    struct run *run = tally->run;
    size_t kinds = run->trace->kinds->len;
    /* Folding adds names, which the groups must know of. */
    for (size_t kind = 0; kind < kinds; kind++)
        select_spans(run->selection, kind, SELECT_STRICT);
    tally->groups = name_groups_init(run->trace, sizeof(struct active_group));
    if (!tally->shown_count)
        name_group(&tally->groups, 0,
                   keys_add(&tally->classes, KEY(NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE,
                                                 NO_VALUE, NO_VALUE)));
    for (size_t kind = 0; kind < kinds; kind++)
        tally_kind(tally, select_spans(run->selection, kind, SELECT_STRICT));

    bool ok = add_rows(tally, error);
    for (uint32_t i = 0; i < tally->groups.keys.count; i++)
        intervals_deinit(&((struct active_group *)keys_value(&tally->groups.keys, i))->time);
    name_groups_deinit(&tally->groups);
    keys_deinit(&tally->classes);
    return ok;
}

/** The timeline has sums for all, for each kind, and for each name of a kind. */
static bool suits_timeline(const struct query *query, const struct selector *selector)
{
    const char *by = query_argument(query, "by") ?: "kind";
    return !query_argument(query, "every") && lod_tally_suits(selector) &&
           g_strv_contains((const char *const[]){"all", "kind", "kind,name", NULL}, by);
}

/** Smaller for the sums that come earlier; 0 for all where only the finished table can tell. */
static int64_t sort_key(const struct run *run, const struct lod_sum *sum)
{
    const char *order = run->query->order ?: run->query->report->table->order;
    bool is_downwards = *order == '-';
    const char *column = order + is_downwards;
    int64_t value = run->result->rank != NO_VALUE        ? 0
                    : g_str_has_prefix(column, "active") ? sum->active
                    : g_str_has_prefix(column, "total")  ? sum->total
                    : g_str_has_prefix(column, "count")  ? sum->count
                                                         : 0;
    return is_downwards ? -value : value;
}

/** Leaves out rows beyond the limit, as sorting every name would take longer than the sums. */
static void tally_timeline(const struct tally *tally)
{
    struct run *run = tally->run;
    const GArray *sums = timeline_sums(run->timeline, run->selection);
    const struct lod_names *names = timeline_names(run->timeline, run->selection->selector);
    g_autofree const struct lod_sum **groups = g_new(const struct lod_sum *, sums->len);
    g_autofree int64_t *keys = g_new(int64_t, sums->len);
    size_t count = 0, limit = run->query->limit ?: SIZE_MAX;
    for (size_t i = 0; i < sums->len; i++) {
        const struct lod_sum *sum = groups[count] = &g_array_index(sums, struct lod_sum, i);
        keys[count] = sort_key(run, sum);
        count += (sum->kind != EVERY) == tally->has[OF_KIND] &&
                 (sum->name != EVERY) == tally->has[OF_NAME];
    }
    int64_t last = count > limit ? select_rank(keys, count, limit) : INT64_MAX;
    struct table *table = create_table(tally);
    for (size_t i = 0; i < count; i++) {
        const struct lod_sum *sum = groups[i];
        if (sort_key(run, sum) > last)
            run->result->left_out++;
        else
            add_row(tally, table, (int64_t[DIMENSIONS]){[OF_KIND] = sum->kind},
                    sum->name == EVERY ? "" : names->text[sum->name], (struct interval){0},
                    &(struct active_group){sum->count, sum->total, sum->active},
                    intervals_length(tally->window));
    }
}

static void declare_active(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_extent(needs);
    need_selected(needs, ALL_KIND_BITS, SELECT_STRICT, 0);
}

static bool run_active(struct run *run, GError **error)
{
    struct tally tally = {run, .every = NO_VALUE, .classes = {DIMENSIONS}};
    if (!parse_dimensions(&tally, query_argument(run->query, "by") ?: "kind", error) ||
        !query_duration(run->query, "every", &tally.every, error))
        return false;

    note_profiled_apart(run->trace, run->result);
    tally.window = selection_window(run->selection);
    if (!check_captured(run, error)) {
        create_table(&tally)->spec.flags |= TABLE_QUIET;
        return false;
    }
    if (run->result->rank != NO_VALUE && !run->result->per_rank)
        result_note(run->result, "active time and the window are summed over the files that have "
                                 "the group; --by rank keeps them apart");
    if (!run->timeline)
        return tally_spans(&tally, error);
    tally_timeline(&tally);
    return true;
}

static const struct table_spec active_table = {
    "active",
    "Active time",
    "total is the sum of the durations; active is their union, and active % is its share of the "
    "window.",
    (const struct column[]){
        {"kind", COLUMN_TEXT, "Or the columns that --by names"},
        {"count", COLUMN_COUNT, "Spans", FOLD_SUM},
        {"total_ns", COLUMN_DURATION, "Sum of their durations", FOLD_SUM},
        {"active_ns", COLUMN_DURATION, "Length of their union, within the window", FOLD_SUM},
        {"window_ns", COLUMN_DURATION, NULL, FOLD_SUM},
        {"active_pct", COLUMN_PERCENT, "Active time as a share of the window", FOLD_RATIO,
         "active_ns", "window_ns", WITH_BAR},
        {0}},
    TABLE_GROUPED | TABLE_RANKED,
    "-active_ns"};

const struct report active_reports[] = {
    {"active", "Count, total and active time of the selected spans", declare_active, run_active,
     &active_table, NULL, "by=LIST every=DURATION",
     .help = "every= adds start_ns and end_ns; a span counts in each bucket that it overlaps, cut "
             "to the bucket. Grouping by stream adds "
             "process, gpu and context at the end.",
     .suits_timeline = suits_timeline},
    {0},
};
