/* The panel's live table: what `nspan active` prints, from the tallies wherever they can tell. */
#include "server/requests.h"

#include "reports/registry.h"
#include "timeline/lod_tally.h"

#include <string.h>

enum { KEPT_CHOICES = 6 };

enum { GROUPS, WHOLE, QUERIES };

/** The tallies of one choice of tracks and names. `viewer->tallies` has the latest used last. */
struct kept_choice {
    char *key;
    GPtrArray *tallies; /* by file */
};

static void kept_choice_destroy(void *pointer)
{
    struct kept_choice *kept = pointer;
    g_free(kept->key);
    g_ptr_array_unref(kept->tallies);
    g_free(kept);
}

GPtrArray *tallies_create(void)
{
    return g_ptr_array_new_with_free_func(kept_choice_destroy);
}

struct question {
    struct viewer *viewer;
    const struct selector *selector;
    bool by_name;
    const char *order; /* a column, after '-' for downwards */
    size_t limit;
    size_t left_out; /* groups that could not be among the first `limit` */
};

static const struct lod_names *names_for(const struct question *question, struct viewer_file *file)
{
    if (question->selector->fold_names && !file->folded) {
        pthread_mutex_lock(&question->viewer->trace_lock);
        file->folded = lod_names_create(file->trace, true);
        pthread_mutex_unlock(&question->viewer->trace_lock);
    }
    return question->selector->fold_names ? file->folded : file->lod->names;
}

static char *key_without_window(const struct selector *selector)
{
    GString *key = g_string_new(NULL);
    const struct selector_flag *flag = NULL;
    for (size_t i = 0; i < selector->words->len; i += flag->value ? 2 : 1) {
        for (flag = selector_flags; strcmp(flag->name, (char *)selector->words->pdata[i] + 2) != 0;)
            flag++;
        const char *value = flag->value ? selector->words->pdata[i + 1] : "";
        if (strcmp(flag->name, "time") != 0)
            g_string_append_printf(key, "%s %zu %s", flag->name, strlen(value), value);
    }
    return g_string_free(key, FALSE);
}

static const GPtrArray *find_tallies(const struct question *question)
{
    struct viewer *viewer = question->viewer;
    g_autofree char *key = key_without_window(question->selector);
    struct kept_choice *kept = NULL;
    for (size_t i = 0; !kept && i < viewer->tallies->len; i++)
        if (strcmp(((struct kept_choice *)viewer->tallies->pdata[i])->key, key) == 0)
            kept = g_ptr_array_steal_index(viewer->tallies, i);
    if (!kept) {
        kept = g_new(struct kept_choice, 1);
        kept->key = g_steal_pointer(&key);
        kept->tallies = g_ptr_array_new_with_free_func((GDestroyNotify)lod_tally_destroy);
        for (size_t i = 0; i < viewer->file_count; i++)
            g_ptr_array_add(kept->tallies, lod_tally_create(viewer->files[i].lod,
                                                            names_for(question, &viewer->files[i]),
                                                            question->selector));
    }
    if (viewer->tallies->len == KEPT_CHOICES)
        g_ptr_array_remove_index(viewer->tallies, 0);
    g_ptr_array_add(viewer->tallies, kept);
    return kept->tallies;
}

/** The `active` report's table, grouped by the first `keys` of kind and name. */
static struct table *add_active_table(struct result *result, size_t keys)
{
    struct table_spec spec = *report_find("active", NULL, NULL)->table;
    g_autoptr(GArray) columns = g_array_new(TRUE, TRUE, sizeof(struct column));
    g_array_append_vals(columns, (struct column[]){{"kind", COLUMN_TEXT}, {"name", COLUMN_TEXT}},
                        keys);
    for (const struct column *column = spec.columns + 1; column->name; column++)
        g_array_append_vals(columns, column, 1);
    spec.columns = (struct column *)columns->data;
    result->is_captured = true;
    return result_add_table(result, &spec);
}

static void add_sum(struct table *table, const struct lod *lod, const struct lod_names *names,
                    const struct lod_sum *sum, int64_t window)
{
    struct cell cells[6], *next = cells;
    if (sum->kind != EVERY)
        *next++ = text_cell(lod->kinds[sum->kind].spans.about.name);
    if (sum->name != EVERY)
        *next++ = name_cell(names->text[sum->name]);
    const int64_t numbers[] = {sum->count, sum->total, sum->active, window};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        *next++ = integer_cell(numbers[i]);
    table_add(table, cells);
}

/** Smaller for the sums that come earlier; 0 for all where only the finished table can tell. */
static int64_t sort_key(const struct question *question, const struct lod_sum *sum)
{
    bool is_downwards = *question->order == '-';
    const char *column = question->order + is_downwards;
    int64_t value = question->viewer->file_count > 1     ? 0
                    : g_str_has_prefix(column, "active") ? sum->active
                    : g_str_has_prefix(column, "total")  ? sum->total
                    : g_str_has_prefix(column, "count")  ? sum->count
                                                         : 0;
    return is_downwards ? -value : value;
}

/** Sorting a table of every name would take longer than finding its numbers. */
static void add_groups(struct question *question, struct viewer_file *file, const GArray *sums,
                       int64_t window, struct result *result)
{
    g_autofree const struct lod_sum **groups = g_new(const struct lod_sum *, sums->len);
    g_autofree int64_t *keys = g_new(int64_t, sums->len);
    size_t count = 0;
    for (size_t i = 0; i + 1 < sums->len; i++) {
        groups[count] = &g_array_index(sums, struct lod_sum, i);
        keys[count] = sort_key(question, groups[count]);
        count += (groups[count]->name != EVERY) == question->by_name;
    }
    int64_t last = count > question->limit ? select_rank(keys, count, question->limit) : INT64_MAX;
    struct table *table = add_active_table(result, question->by_name ? 2 : 1);
    for (size_t i = 0; i < count; i++) {
        if (sort_key(question, groups[i]) <= last)
            add_sum(table, file->lod, names_for(question, file), groups[i], window);
        else
            question->left_out++;
    }
}

static void tally_file(struct question *question, struct viewer_file *file, struct lod_tally *tally,
                       struct reduction *reduction)
{
    struct interval window = lod_window(file->lod, question->selector);
    if (window.end <= window.start) {
        reduction->skipped++;
        return;
    }
    if (question->selector->times->len)
        intervals_add(&reduction->windows, window);
    if (!lod_tally_is_captured(tally))
        return;
    g_autoptr(GArray) sums = lod_tally_sums(tally, window);
    int64_t length = interval_length(interval_clip(window, file->lod->capture));
    for (size_t query = 0; query < QUERIES; query++) {
        owned(result) part = result_create();
        part->rank = file->source->rank;
        part->per_rank = query == GROUPS && question->viewer->job->per_rank;
        if (query == GROUPS)
            add_groups(question, file, sums, length, part);
        else
            add_sum(add_active_table(part, 0), file->lod, file->lod->names,
                    &g_array_index(sums, struct lod_sum, sums->len - 1), length);
        result_merge(reduction->results->pdata[query], part);
    }
}

static bool knows_kinds(const struct lod *lod, const struct selector *selector)
{
    for (size_t i = 0; i < selector->kinds->len + selector->tracks->len; i++) {
        const char *name =
            i < selector->kinds->len
                ? selector->kinds->pdata[i]
                : g_array_index(selector->tracks, struct track_pattern, i - selector->kinds->len)
                      .kind;
        bool is_known = strcmp(name, "gpu") == 0;
        for (size_t kind = 0; kind < lod->kind_count; kind++)
            is_known |= strcmp(name, lod->kinds[kind].spans.about.name) == 0;
        if (!is_known)
            return false;
    }
    return true;
}

/** False if the report has to answer, if only to explain why there is nothing. */
static bool tally_files(struct question *question, struct reduction *reduction)
{
    struct viewer *viewer = question->viewer;
    if (!lod_tally_suits(question->selector))
        return false;
    for (size_t i = 0; i < viewer->file_count; i++)
        if (!knows_kinds(viewer->files[i].lod, question->selector))
            return false;
    reduction_prepare(reduction, QUERIES);
    pthread_mutex_lock(&viewer->tally_lock);
    const GPtrArray *tallies = find_tallies(question);
    for (size_t i = 0; i < viewer->file_count; i++)
        tally_file(question, &viewer->files[i], tallies->pdata[i], reduction);
    pthread_mutex_unlock(&viewer->tally_lock);
    intervals_finish(&reduction->windows);
    struct result *groups = reduction->results->pdata[GROUPS];
    if (groups->tables->len && viewer->job->files->len > 1 && !viewer->job->per_rank)
        result_note(groups, "active time and the window are summed over the files that have the "
                            "group");
    if (groups->tables->len)
        return true;
    reduction_deinit(reduction);
    *reduction = (struct reduction){0};
    return false;
}

static bool read_question(const json_t *request, struct question *question, GError **error)
{
    int64_t limit;
    question->by_name = strcmp(field_text(request, "by"), "name") == 0;
    question->order = field_text(request, "order");
    const char *column = question->order + (*question->order == '-');
    const char *const columns[] = {"kind",      "count",      "total_ns",
                                   "active_ns", "active_pct", question->by_name ? "name" : NULL,
                                   NULL};
    if (!g_strv_contains(columns, column))
        return fail(error, ERROR_USAGE, "'order' must name a column");
    if (!field_integer(request, "limit", 1, MAX_TABLE_ROWS, &limit, error))
        return false;
    question->limit = limit;
    return true;
}

bool answer_statistics(struct viewer *viewer, json_t *request, struct reply *reply, GError **error)
{
    owned(selector) selector = field_selector(request, error);
    struct question question = {viewer, selector};
    if (!selector || !read_question(request, &question, error))
        return false;
    owned(query) by_group = query_parse("active", NULL, NULL);
    owned(query) by_all = query_parse("active:by=all", NULL, NULL);
    query_set(by_group, "by", question.by_name ? "kind,name" : "kind", NULL);
    struct query *const queries[QUERIES] = {by_group, by_all};
    local(reduction) reduction = {0};
    if (!tally_files(&question, &reduction) &&
        !reduce_files(viewer, selector, queries, QUERIES, &reduction, error))
        return false;
    struct result **results = (struct result **)reduction.results->pdata;
    struct table *table = result_table(results[GROUPS], "active");
    if (table)
        table->spec.order = result_keep(results[GROUPS], question.order);
    for (size_t i = 0; i < QUERIES; i++)
        if (!conclude_query(queries[i], &results[i], error))
            return false;
    g_autofree char *arguments = g_strconcat(" --by ", query_argument(by_group, "by"), NULL);
    reply->json = result_json(results[GROUPS], question.limit);
    json_object_update_new(
        reply->json,
        json_pack("{s:o, s:I, s:o, s:o}", "whole", result_json(results[WHOLE], MAX_TABLE_ROWS),
                  "leftOut", (json_int_t)question.left_out, "windows",
                  windows_json(&reduction.windows), "command",
                  command_json(viewer, "active", arguments, selector, &reduction)));
    return true;
}
