/* The panel's tabs: the command line's reports, run on the traces that are already in memory. */
#include "server/requests.h"

#include "base/kernel_names.h"
#include "base/text.h"
#include "reports/parse.h"

#include <string.h>

/** Only tabs are run: some reports show the captured environment, or rows without number. */
static bool is_tab(const char *query)
{
    if (strcmp(query, "ranks") == 0) /* the second half of that tab */
        return true;
    g_autoptr(GPtrArray) tabs = report_tabs();
    for (size_t i = 0; i < tabs->len; i++)
        if (strcmp(((const struct tab *)tabs->pdata[i])->query, query) == 0)
            return true;
    return false;
}

static json_t *cell_json(struct cell cell)
{
    const int64_t most_exact = INT64_C(1) << 53;
    if (cell.type == CELL_INTEGER)
        return cell.integer > -most_exact && cell.integer < most_exact ? json_integer(cell.integer)
                                                                       : exact_json(cell.integer);
    return cell.type == CELL_REAL   ? json_real(cell.real)
           : cell.type == CELL_TEXT ? text_json(cell.text)
                                    : json_null();
}

json_t *id_json(const struct table *table, size_t row, const char *column)
{
    struct cell cell = table_get(table, row, column);
    return cell.type == CELL_INTEGER ? exact_json(cell.integer) : json_null();
}

static json_t *column_json(const struct column *column)
{
    static const char *const types[] = {[COLUMN_ID] = "id",
                                        [COLUMN_ADDRESS] = "id",
                                        [COLUMN_COUNT] = "count",
                                        [COLUMN_TIME] = "time",
                                        [COLUMN_DURATION] = "duration",
                                        [COLUMN_BYTES] = "bytes",
                                        [COLUMN_PERCENT] = "percent",
                                        [COLUMN_RATE] = "real",
                                        [COLUMN_REAL] = "real",
                                        [COLUMN_STRIP] = "strip",
                                        [COLUMN_ANY] = NULL};
    return json_pack("{s:s, s:s, s:s?, s:b, s:b, s:b, s:b}", "name", column->name, "type",
                     types[column->type] ?: "text", "help", column->help, "isHidden",
                     !!(column->flags & MACHINES_ONLY), "isOptional", !!(column->flags & OPTIONAL),
                     "hasBar", !!(column->flags & WITH_BAR), "isProse",
                     !!(column->flags & PARAGRAPH));
}

/** Such a column may hold kernels among other names, which shortening leaves alone. */
static bool holds_span_names(const struct column *column)
{
    return column->type == COLUMN_TEXT &&
           g_strv_contains((const char *[]){"name", "gpu_work", "next_work", NULL}, column->name);
}

/** By full name, for those that have a shorter one. */
static json_t *short_names_json(const struct table *table, size_t column, size_t limit)
{
    json_t *names = json_object();
    for (size_t row = 0; row < MIN(table->row_count, limit); row++) {
        struct cell cell = table_cell(table, row, column);
        if (cell.type != CELL_TEXT || json_object_get(names, cell.text))
            continue;
        g_autofree char *brief = short_kernel_name(cell.text);
        if (strcmp(brief, cell.text) != 0)
            json_object_set_new(names, cell.text, text_json(brief));
    }
    return names;
}

static json_t *table_json(const struct table *table, size_t limit)
{
    json_t *columns = json_array(), *rows = json_array();
    for (size_t i = 0; i < table->column_count; i++) {
        json_t *column = column_json(&table->columns[i]);
        if (table->columns[i].flags & KERNEL_NAME || holds_span_names(&table->columns[i]))
            json_object_set_new(column, "shortNames", short_names_json(table, i, limit));
        json_array_append_new(columns, column);
    }
    for (size_t row = 0; row < MIN(table->row_count, limit); row++) {
        json_t *cells = json_array();
        for (size_t i = 0; i < table->column_count; i++)
            json_array_append_new(cells, cell_json(table_cell(table, row, i)));
        json_array_append_new(rows, cells);
    }
    return json_pack("{s:s, s:o, s:o, s:o, s:o, s:I, s:I, s:b, s:b}", "name",
                     table->spec.name ?: "", "title", text_json(table->spec.title ?: ""), "caption",
                     text_json(table->spec.caption ?: ""), "columns", columns, "rows", rows,
                     "rowCount", (json_int_t)table->row_count + (json_int_t)table->unmade,
                     "leftOut", (json_int_t)table->left_out, "isHidden",
                     !!(table->spec.flags & TABLE_REPLACED), "isMinor",
                     !!(table->spec.flags & TABLE_MINOR));
}

static json_t *with_standing(json_t *object, struct standing standing)
{
    json_object_set_new(object, "status", json_string(status_name(standing.status)));
    json_object_set_new(object, "isPartial", json_boolean(standing.is_partial));
    return object;
}

json_t *result_json(const struct result *result, size_t limit)
{
    json_t *tables = json_array(), *notes = json_array();
    for (size_t i = 0; i < result->tables->len; i++) {
        const struct table *table = result_table_at(result, i);
        json_t *own = table_json(table, limit);
        guint place = 0;
        g_ptr_array_find(result->tables, table, &place);
        json_object_set_new(own, "placeOnPage", json_integer(place));
        json_array_append_new(tables,
                              with_standing(own, result_standing(result, table->spec.name)));
    }
    for (size_t i = 0; i < result->notes->len; i++)
        json_array_append_new(notes, text_json(result->notes->pdata[i]));
    return with_standing(json_pack("{s:o, s:o}", "tables", tables, "notes", notes),
                         result_standing(result, NULL));
}

json_t *windows_json(const struct intervals *windows)
{
    enum { MAX_DRAWN_WINDOWS = 2000 };
    json_t *list = json_array();
    for (size_t i = 0; i < MIN(windows->count, MAX_DRAWN_WINDOWS); i++)
        json_array_append_new(list, json_pack("[o, o]", exact_json(windows->items[i].start),
                                              exact_json(windows->items[i].end)));
    return list;
}

static void append_words(GString *line, const GPtrArray *words)
{
    for (size_t i = 0; i < words->len; i++) {
        g_autofree char *word = shell_word(words->pdata[i]);
        g_string_append(g_string_append_c(line, ' '), word);
    }
}

json_t *command_json(const struct viewer *viewer, const char *command, const char *arguments,
                     const struct request *asked)
{
    g_autoptr(GString) line = g_string_new("nspan ");
    append_words(g_string_append(line, command), viewer->file_words);
    g_string_append(line, arguments);
    append_words(line, asked->selector->words);
    if (asked->skipped || viewer->job->keep_going)
        g_string_append(line, " --keep-going");
    return text_json(line->str);
}

/** Gives the query each of "whatIf", and appends the flags that do the same. */
static bool read_what_if(const json_t *request, struct query *query, GString *flags, GError **error)
{
    const json_t *list = json_object_get(request, "whatIf");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *change = json_string_value(json_array_get(list, i));
        if (!change)
            return fail(error, ERROR_USAGE, "'whatIf' must be a list of texts");
        if (!query_set(query, "what-if", change, error))
            return false;
        g_autofree char *word = shell_word(change);
        g_string_append_printf(flags, " --what-if %s", word);
    }
    return true;
}

/** The query with "metric" as that argument, and with "rows" in place of the rows= at its end. */
static char *with_arguments(const char *query, const json_t *request)
{
    const char *pattern = field_text(request, "metric"), *usual_rows = strstr(query, ":rows=");
    json_int_t rows = json_integer_value(json_object_get(request, "rows"));
    GString *text = g_string_new(query);
    if (usual_rows && rows > 0)
        g_string_append_printf(g_string_truncate(text, usual_rows - query), ":rows=%d",
                               (int)MIN(rows, MAX_TABLE_ROWS));
    g_string_append(text, *pattern ? ":metric=" : "");
    for (const char *at = pattern; *at; at++) {
        if (*at == '\\' && at[1])
            g_string_append_c(text, *at++);
        else if (*at == ':' || *at == ',')
            g_string_append_c(text, '\\');
        g_string_append_c(text, *at);
    }
    return g_string_free(text, FALSE);
}

bool answer_report(struct viewer *viewer, json_t *request, struct reply *reply, GError **error)
{
    const char *text = field_text(request, "query");
    int64_t limit;
    if (!is_tab(text))
        return fail(error, ERROR_USAGE, "the viewer does not run that report");
    if (!field_integer(request, "limit", 1, MAX_TABLE_ROWS, &limit, error))
        return false;
    owned(selector) selector = field_selector(request, "selection", error);
    g_autofree char *whole = with_arguments(text, request);
    g_autofree char *word = shell_word(whole);
    owned(query) query = selector ? query_parse(whole, NULL, error) : NULL;
    bool is_command =
        g_strv_contains((const char *[]){"summary", "analyze", "why", "iterations", NULL}, text);
    g_autoptr(GString) arguments = g_string_new(NULL);
    if (!is_command)
        g_string_printf(arguments, " -r %s", word);
    if (!query || !read_what_if(request, query, arguments, error))
        return false;
    local(request) asked = {selector, &query, 1};
    g_autoptr(GPtrArray) results = engine_answers(viewer->job, &asked, error);
    if (!results)
        return false;
    reply->json = result_json(results->pdata[0], limit);
    json_object_set_new(reply->json, "windows", windows_json(&asked.windows));
    json_object_set_new(reply->json, "command",
                        command_json(viewer, is_command ? text : "stats", arguments->str, &asked));
    return true;
}
