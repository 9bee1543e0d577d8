/* How long the selected spans were active: in all, by group, and over time. */
#include "reports/report.h"

#include "analysis/gpu/busy.h"
#include "analysis/name_groups.h"
#include "analysis/series/buckets.h"
#include "base/parallel.h"
#include "base/suggest.h"
#include "base/units.h"
#include "reports/overview/active_exclusive.h"
#include "reports/overview/active_sums.h"
#include "reports/overview/active_total.h"
#include "timeline/timeline.h"

#include <string.h>

enum { MAX_SERIES_ROWS = 20000000 };

#define ACTIVE_CAPTION                                                                            \
    "total is the sum of the durations; active is their union, and active % is its share of the " \
    "window."

enum dimension {
    OF_KIND,
    OF_NAME,
    OF_CLASS,
    OF_GPU,
    OF_STREAM,
    OF_PROCESS,
    OF_THREAD,
    OF_CONTEXT,
    DIMENSIONS
};

static const char *const dimension_names[DIMENSIONS] = {"kind",   "name",    "class",  "gpu",
                                                        "stream", "process", "thread", "context"};

struct active_group {
    int64_t count, total, active, exclusive;
    uint32_t class;        /* a string */
    struct intervals time; /* for a series, the spans themselves, unmerged */
    struct intervals own;  /* for a series, its exclusive time */
};

struct tally {
    struct run *run;
    enum dimension shown[DIMENSIONS];
    size_t asked, shown_count; /* those after the asked ones only tell streams apart */
    bool has[DIMENSIONS];
    int64_t every;
    bool is_exclusive;
    const struct classes *classes;
    struct keys places; /* a value for each dimension but the name and the class */

    /* By kind. Only GPU work has a class, so grouping by class leaves out the other kinds. */
    size_t kinds;
    uint32_t **place_of_track;
    uint32_t *class_of_name[GPU_KINDS];

    struct name_groups groups;
    size_t labels; /* how many `groups` has room for */
    const struct intervals *window;
};

static void add_dimension(struct tally *tally, enum dimension dimension)
{
    if (!tally->has[dimension])
        tally->shown[tally->shown_count++] = dimension;
    tally->has[dimension] = true;
}

static const char *grouping_of(const struct query *query)
{
    return query_argument(query, "by") ?: query_argument(query, "class") ? "class" : "kind";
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
                    &near,
                    "choose from kind, name, class, gpu, stream, process, thread, rank and all"));
    }
    tally->asked = tally->shown_count;
    /* A stream's number means something only within its process, GPU and context. */
    static const enum dimension stream_parts[] = {OF_PROCESS, OF_GPU, OF_CONTEXT};
    for (size_t i = 0; tally->has[OF_STREAM] && i < G_N_ELEMENTS(stream_parts); i++)
        add_dimension(tally, stream_parts[i]);
    return true;
}

static uint32_t *place_tracks(struct tally *tally, const struct spans *spans)
{
    const struct trace *trace = tally->run->trace;
    uint32_t *places = g_new(uint32_t, trace->tracks.count + 1);
    for (size_t i = 0; i < spans->tracks->len; i++) {
        uint32_t number = g_array_index(spans->tracks, uint32_t, i);
        const struct track *track = trace_track(trace, number);
        int64_t key[DIMENSIONS] = {(int64_t)spans->kind, 0,          0,          track->gpu,
                                   track->stream,        track->pid, track->tid, track->context};
        for (size_t d = 0; d < DIMENSIONS; d++)
            if (!tally->has[d] &&
                !(d == OF_PROCESS && tally->has[OF_THREAD] && track->tid != NO_VALUE))
                key[d] = NO_VALUE;
        places[number] = keys_add(&tally->places, key);
    }
    return places;
}

/** A group is a label, which is a name or else a class, and a place. */
static inline struct active_group *group_of(struct tally *tally, const struct selected *selected,
                                            size_t row)
{
    const struct spans *spans = selected->spans;
    uint32_t place = tally->place_of_track[spans->kind][spans->track[row]];
    /* With neither, the place stands in for a label, so that each has its own shortcut. */
    uint32_t label = tally->has[OF_NAME]     ? selected->name[row]
                     : tally->has[OF_CLASS]  ? tally->class_of_name[spans->kind][spans->name[row]]
                     : place < tally->labels ? place
                                             : 0;
    return name_group(&tally->groups, label, place);
}

static void add_exclusive(void *context, const struct selected *selected, uint32_t row,
                          struct interval part)
{
    struct tally *tally = context;
    struct active_group *group = group_of(tally, selected, row);
    if (tally->every == NO_VALUE)
        group->exclusive += intervals_covered(tally->window, part);
    else
        intervals_add(&group->own, part);
}

static void tally_kind(struct tally *tally, const struct selected *selected)
{
    const struct spans *spans = selected->spans;
    tally->place_of_track[spans->kind] = place_tracks(tally, spans);
    for (size_t row = 0; row < selected->count; row++) {
        int64_t duration;
        if (!selected_take(selected, row, &duration))
            continue;
        struct active_group *group = group_of(tally, selected, row);
        if (!group->count && tally->has[OF_CLASS])
            group->class = tally->class_of_name[spans->kind][spans->name[row]];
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
    struct column columns[DIMENSIONS + 10] = {{0}}, *next = columns;
    if (tally->every != NO_VALUE) {
        *next++ = (struct column){"start_ns", COLUMN_TIME};
        *next++ = (struct column){"end_ns", COLUMN_TIME};
        spec.order = "start_ns,-active_ns";
        spec.flags &= ~TABLE_RANKED;
    }
    for (size_t i = 0; i <= tally->shown_count; i++) {
        for (const struct column *column = spec.columns + 1; i == tally->asked && column->name;
             column++)
            if (tally->is_exclusive || strcmp(column->name, "exclusive_ns") != 0)
                *next++ = *column;
        if (i < tally->shown_count)
            *next++ = (struct column){dimension_names[tally->shown[i]],
                                      tally->shown[i] <= OF_CLASS ? COLUMN_TEXT : COLUMN_ID};
    }
    if (tally->has[OF_STREAM])
        *next = (struct column){"stream_name", COLUMN_TEXT, .flags = OPTIONAL};
    spec.columns = columns;
    if (tally->is_exclusive)
        spec.caption =
            ACTIVE_CAPTION " exclusive gives each moment to the span that started first, "
                           "on whichever GPU or thread.";
    /* Threads of two processes can share a number; within one file they stay apart. */
    if (tally->run->result->rank == NO_VALUE)
        spec.flags &= ~TABLE_GROUPED;
    return result_add_table(tally->run->result, &spec);
}

static void add_row(const struct tally *tally, struct table *table, const int64_t *place,
                    const char *name, uint32_t class, struct interval bucket,
                    const struct active_group *sums, int64_t window)
{
    struct cell cells[DIMENSIONS + 9], *next = cells;
    if (tally->every != NO_VALUE) {
        *next++ = integer_cell(bucket.start);
        *next++ = integer_cell(bucket.end);
    }
    for (size_t i = 0; i <= tally->shown_count; i++) {
        const int64_t numbers[] = {sums->count, sums->total, sums->active, window, sums->exclusive};
        for (size_t n = 0; i == tally->asked && n < G_N_ELEMENTS(numbers) - !tally->is_exclusive;
             n++)
            *next++ = integer_cell(numbers[n]);
        if (i == tally->shown_count)
            break;
        enum dimension dimension = tally->shown[i];
        *next++ = dimension == OF_KIND
                      ? text_cell(trace_kind(tally->run->trace, place[OF_KIND])->about.name)
                  : dimension == OF_NAME  ? name_cell(name)
                  : dimension == OF_CLASS ? string_cell(tally->run, class)
                                          : integer_cell(place[dimension]);
    }
    if (tally->has[OF_STREAM]) {
        struct track stream = {place[OF_PROCESS], .context = place[OF_CONTEXT],
                               .stream = place[OF_STREAM]};
        *next = string_cell(tally->run, trace_stream_name(tally->run->trace, &stream));
    }
    table_add(table, cells);
}

static void add_group(const struct tally *tally, struct table *table, uint32_t number,
                      struct interval bucket, const struct active_group *sums, int64_t window)
{
    const int64_t *key = keys_key(&tally->groups.keys, number);
    const struct active_group *group = keys_value(&tally->groups.keys, number);
    add_row(tally, table, keys_key(&tally->places, key[1]), trace_text(tally->run->trace, key[0]),
            group->class, bucket, sums, window);
}

static void add_series(const struct tally *tally, struct table *table,
                       const struct buckets *buckets, uint32_t number)
{
    struct active_group *group = keys_value(&tally->groups.keys, number);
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
    intervals_index(&group->own);
    for (int64_t b = 0, filling = 0; b < (int64_t)buckets->count; b++) {
        struct interval bucket = bucket_at(buckets, b);
        int64_t length = intervals_covered(tally->window, bucket), filled;
        sums[b].count += filling += spanning[b];
        sums[b].total = __builtin_mul_overflow(filling, length, &filled)
                            ? INT64_MAX
                            : add_saturating(sums[b].total, filled);
        sums[b].active = intervals_covered_by_both(tally->window, &active, bucket);
        sums[b].exclusive = intervals_covered_by_both(tally->window, &group->own, bucket);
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

static bool tally_spans(struct tally *tally, GError **error)
{
    struct run *run = tally->run;
    tally->kinds = tally->has[OF_CLASS] ? GPU_KINDS : run->trace->kinds->len;
    /* Folding and classes add strings, which the groups must know of. */
    for (size_t kind = 0; kind < tally->kinds; kind++) {
        const struct selected *selected = select_spans(run->selection, kind, SELECT_STRICT);
        if (tally->has[OF_CLASS] && selected->count)
            tally->class_of_name[kind] = find_classes(tally->classes, run->trace, selected->spans);
    }
    tally->labels = strings_count(run->trace->strings);
    tally->groups = name_groups_init(run->trace, sizeof(struct active_group));
    tally->place_of_track = g_new0(uint32_t *, tally->kinds);
    if (!tally->shown_count)
        name_group(&tally->groups, 0,
                   keys_add(&tally->places, KEY(NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE,
                                                NO_VALUE, NO_VALUE, NO_VALUE)));
    for (size_t kind = 0; kind < tally->kinds; kind++) {
        const struct selected *selected = select_spans(run->selection, kind, SELECT_STRICT);
        if (!trace_kind_is_sampled(run->trace, kind))
            tally_kind(tally, selected);
        else if (selection_has_kind(run->selection, kind) && selected->spans->census.count)
            result_note(run->result,
                        "%s holds samples, not activity, so it is left out; `nspan sql` reads it",
                        selected->spans->about.name);
    }
    if (tally->is_exclusive)
        share_out_time(run->selection, tally->kinds, add_exclusive, tally);
    return add_rows(tally, error);
}

static void tally_deinit(struct tally *tally)
{
    for (uint32_t i = 0; i < tally->groups.keys.count; i++) {
        struct active_group *group = keys_value(&tally->groups.keys, i);
        intervals_deinit(&group->time);
        intervals_deinit(&group->own);
    }
    for (size_t kind = 0; kind < tally->kinds; kind++)
        g_free(tally->place_of_track[kind]);
    for (size_t kind = 0; kind < GPU_KINDS; kind++)
        g_free(tally->class_of_name[kind]);
    g_free(tally->place_of_track);
    name_groups_deinit(&tally->groups);
    keys_deinit(&tally->places);
}

/** The timeline has sums for all, for each kind, and for each name of a kind. */
static bool suits_timeline(const struct query *query, const struct selector *selector)
{
    const char *by = grouping_of(query);
    return !query_argument(query, "every") && !query_argument(query, "exclusive") &&
           lod_tally_suits(selector) &&
           g_strv_contains((const char *const[]){"all", "kind", "kind,name", NULL}, by);
}

static void tally_timeline(const struct tally *tally)
{
    struct run *run = tally->run;
    const struct lod_names *names = timeline_names(run->timeline, run->selection->selector);
    struct table *table = create_table(tally);
    g_autoptr(GArray) kept =
        leading_sums(run, names, tally->has[OF_KIND], tally->has[OF_NAME], table);
    for (size_t i = 0; i < kept->len; i++) {
        const struct lod_sum *sum = &g_array_index(kept, struct lod_sum, i);
        add_row(tally, table, (int64_t[DIMENSIONS]){[OF_KIND] = sum->kind},
                sum->name == EVERY ? "" : names->text[sum->name], 0, (struct interval){0},
                &(struct active_group){sum->count, sum->total, sum->active},
                intervals_length(tally->window));
    }
}

static void declare_active(struct needs *needs, const struct query *query)
{
    need_extent(needs);
    g_autofree char *grouping = g_ascii_strdown(grouping_of(query), -1);
    if (strstr(grouping, "stream"))
        need_records(needs, RECORDS_STREAM_NAMES);
    bool is_of_work = strstr(grouping_of(query), "class") && !query_argument(query, "total");
    need_selected(needs, is_of_work ? GPU_KIND_BITS : ALL_KIND_BITS, SELECT_STRICT, 0);
}

static bool run_active(struct run *run, GError **error)
{
    owned(classes) classes = classes_create(query_argument(run->query, "class"), error);
    local(tally)
        tally = {run, .every = NO_VALUE, .is_exclusive = query_argument(run->query, "exclusive"),
                 .classes = classes, .places = {DIMENSIONS}};
    if (!classes || !parse_dimensions(&tally, grouping_of(run->query), error) ||
        !query_duration(run->query, "every", &tally.every, error))
        return false;

    if (query_argument(run->query, "class") && !tally.has[OF_CLASS])
        return fail(error, ERROR_USAGE, "--class has no effect here; add class to --by");
    if (tally.has[OF_CLASS] && run->selection->selector->kinds->len &&
        selector_listed_kinds(run->selection->selector, run->trace, ALL_KIND_BITS & ~GPU_KIND_BITS))
        result_note(run->result, "only GPU work has a class, so the other kinds are left out");
    note_profiled_apart(run->trace, run->result);
    tally.window = selection_window(run->selection);
    if ((tally.has[OF_CLASS] && !run_require(run, GPU_KIND_BITS, error)) ||
        !run_require_chosen(run, error)) {
        create_table(&tally)->spec.flags |= TABLE_QUIET;
        return false;
    }
    if (run->timeline)
        tally_timeline(&tally);
    return (run->timeline || tally_spans(&tally, error)) && finish_active(run, run_active, error);
}

static const struct table_spec active_table = {
    "active",
    "Active time",
    ACTIVE_CAPTION,
    (const struct column[]){
        {"kind", COLUMN_TEXT, "Or the columns that --by names"},
        {"count", COLUMN_COUNT, "Spans", FOLD_SUM},
        {"total_ns", COLUMN_DURATION, "Sum of their durations", FOLD_SUM},
        {"active_ns", COLUMN_DURATION, "Length of their union, within the window", FOLD_SUM},
        {"window_ns", COLUMN_DURATION, NULL, FOLD_SUM},
        {"active_pct", COLUMN_PERCENT, "Active time as a share of the window", FOLD_RATIO,
         "active_ns", "window_ns", WITH_BAR},
        {"exclusive_ns", COLUMN_DURATION, "With :exclusive. The rows add up to their union",
         FOLD_SUM},
        {0}},
    TABLE_GROUPED | TABLE_RANKED,
    "-active_ns"};

const struct report active_reports[] = {
    {"active", "Count, total and active time of the selected spans", declare_active, run_active,
     &active_table, NULL, "by=LIST every=DURATION class=NAME=REGEX exclusive total",
     .help = "every= adds start_ns and end_ns; a span counts in each bucket that it overlaps, cut "
             "to the bucket. Grouping by stream adds "
             "process, gpu, context and stream_name at the end. total adds a table with one row "
             "for all that is "
             "selected.",
     .table_switch = "total", .suits_timeline = suits_timeline,
     .compare_ranks = share_total_window},
    {0},
};
