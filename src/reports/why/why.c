/* What the program waited for, and what a fix would gain. */
#include "reports/why/verdict.h"

#include "analysis/path/gains.h"
#include "analysis/path/sampled.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

enum { TOP_ITEMS = 8, MOST_FACTOR = 1000000 };
enum { VERDICT, CAUSE_TABLE, PATH, PROCESSES, WHAT_IF };

#define ON_PATH                                                        \
    {"path_ns", COLUMN_DURATION, "Time on the critical path"},         \
    {                                                                  \
        "path_pct", COLUMN_PERCENT, "Of the window", .flags = WITH_BAR \
    }

static const struct table_spec tables[] = {
    [VERDICT] = VERDICT_TABLE(0),
    [CAUSE_TABLE] = {"causes", "The critical path, by cause", "The rows add up to the window.",
                     (const struct column[]){{"cause", COLUMN_TEXT}, ON_PATH, {0}}, TABLE_WHOLE,
                     "-path_ns"},
    [PATH] = {"path", "Its leading items",
              "The gain is how much sooner the window would end if the item took no time.",
              (const struct column[]){
                  {"cause", COLUMN_TEXT},
                  {"path_ns", COLUMN_DURATION, "Time on the critical path"},
                  {"path_pct", COLUMN_PERCENT, "Of the window"},
                  {"gain_ns", COLUMN_DURATION,
                   "From a replay; for the leading rows with 1% or more"},
                  {"phase", COLUMN_TEXT, "start-up, shut-down or empty", .flags = OPTIONAL},
                  {"name", COLUMN_TEXT, "The GPU work, call, NVTX path or sampled function",
                   .flags = KERNEL_NAME},
                  {0}}},
    [PROCESSES] = {"processes", "Whose work the path is on", NULL,
                   (const struct column[]){{"pid", COLUMN_ID}, ON_PATH, {0}}, TABLE_QUIET,
                   "-path_ns"},
    [WHAT_IF] = {"what_if", NULL, NULL,
                 (const struct column[]){
                     {"window_ns", COLUMN_DURATION, "As measured", .flags = MACHINES_ONLY},
                     {"predicted_ns", COLUMN_DURATION, "With the changes", .flags = MACHINES_ONLY},
                     {"bound", COLUMN_TEXT, "The cause with the most time afterwards",
                      .flags = MACHINES_ONLY},
                     {"text", COLUMN_TEXT, .flags = PARAGRAPH},
                     {0}},
                 TABLE_LIST | TABLE_QUIET | TABLE_WHOLE},
    {0},
};

static void clear_change(void *change)
{
    g_regex_unref(((struct what_if *)change)->pattern);
}

static bool read_change(const char *text, GArray *changes, GError **error)
{
    const char *sign = strrchr(text, '=');
    char *end = NULL;
    struct what_if change = {NULL, sign ? g_ascii_strtod(sign + 1, &end) : NAN};
    if (!sign || sign == text || end == sign + 1 || end[strspn(end, " ")] ||
        !(change.factor >= 0 && change.factor <= MOST_FACTOR))
        return fail(error, ERROR_USAGE,
                    "--what-if: '%s' is not REGEX=FACTOR, with a factor from 0 to 1,000,000; "
                    "gemm=0.5 halves the time of gemm",
                    text);
    g_autofree char *pattern = g_strstrip(g_strndup(text, sign - text));
    g_autoptr(GError) cause = NULL;
    if (!(change.pattern = g_regex_new(pattern, 0, 0, &cause)))
        return fail(error, ERROR_USAGE, "--what-if: %s", cause->message);
    g_array_append_val(changes, change);
    return true;
}

static GArray *read_changes(const struct query *query, GError **error)
{
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(struct what_if));
    g_array_set_clear_func(changes, clear_change);
    const char *given = query_argument(query, "what-if");
    g_auto(GStrv) lines = g_strsplit(given ?: "", "\n", -1);
    if (given && !*lines && !read_change(given, changes, error))
        return NULL;
    for (char **line = lines; *line; line++)
        if (!read_change(*line, changes, error))
            return NULL;
    return g_steal_pointer(&changes);
}

static void add_causes(struct run *run, const struct path *path, int64_t window)
{
    struct table *table = result_add_table(run->result, &tables[CAUSE_TABLE]);
    for (enum cause cause = 0; cause < CAUSES; cause++) {
        int64_t time = path_time(path, cause);
        table->spec.brief += !run->query->limit && time && percent_of(time, window) >= 0.05;
        if (time)
            TABLE_ADD(table, text_cell(cause_names[cause]), integer_cell(time),
                      percent_cell((double)time, (double)window));
    }
}

static void add_items(struct run *run, const struct path *path, int64_t window)
{
    static const char *const phases[PHASES] = {"start-up", NULL, "shut-down"};
    const struct path_item *items = (const struct path_item *)path->items->data;
    size_t leading = 0;
    while (leading < MIN(path->items->len, TOP_ITEMS) &&
           percent_of(items[leading].time, window) >= 1)
        leading++;
    int64_t gains[TOP_ITEMS];
    item_gains(path, items, leading, gains);
    g_auto(GStrv) functions = name_sampled_code(path);
    struct table *table = result_add_table(run->result, &tables[PATH]);
    table->spec.brief = run->query->limit ? 0 : MAX(leading, 3);
    for (size_t i = 0; i < MIN(path->items->len, run->query->limit ?: TOP_ITEMS); i++) {
        struct activity activity = items[i].activity;
        bool is_unnamed = activity.cause == CAUSE_HOST && activity.source == FROM_NOTHING;
        TABLE_ADD(
            table, text_cell(cause_names[activity.cause]), integer_cell(items[i].time),
            percent_cell((double)items[i].time, (double)window),
            integer_cell(i < leading && activity.cause != CAUSE_UNKNOWN ? gains[i] : NO_VALUE),
            text_cell(phases[items[i].phase]),
            text_cell(is_unnamed && *functions[items[i].phase] ? functions[items[i].phase]
                                                               : path_name(path, activity)));
    }
}

static void add_processes(struct run *run, const struct path *path, int64_t window)
{
    int64_t rank = run->result->rank;
    run->result->rank = run->files[0].rank;
    struct table *table = result_add_table(run->result, &tables[PROCESSES]);
    run->result->rank = rank;
    table->spec.brief = run->query->limit ? 0 : TOP_ITEMS;
    table->spec.flags |= path->processes.count > 1 || run->file_count > 1 ? 0 : TABLE_REPLACED;
    for (uint32_t i = 0; i < path->processes.count; i++) {
        const int64_t *key = keys_key(&path->processes, i),
                      time = *(int64_t *)keys_value(&path->processes, i);
        table->rank = run->files[key[0]].rank;
        TABLE_ADD(table, integer_cell(key[1]), integer_cell(time),
                  percent_cell((double)time, (double)window));
    }
}

static char *describe_prediction(const struct path *path, const struct prediction *prediction,
                                 int64_t window)
{
    int64_t length = 0, predicted = window - prediction->gain;
    for (enum cause cause = 0; cause < CAUSES; cause++)
        length = add_saturating(length, prediction->time[cause]);
    enum cause bound = leading_cause(prediction->time);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "With that change the %s would take %s",
                    readable_duration((double)window).text,
                    readable_duration((double)predicted).text);
    if (prediction->gain)
        g_string_append_printf(text, ", %s%% %s",
                               decimal_rounded(fabs(percent_of(prediction->gain, window)), 1).text,
                               prediction->gain > 0 ? "less" : "more");
    if (length) {
        g_autofree char *name =
            spoken_name(path_name(path, prediction->leader), prediction->leader.source);
        g_string_append_printf(text, ". Then the most goes to %s (%s%%), %s the longest item is %s",
                               cause_phrase(bound),
                               decimal_rounded(percent_of(prediction->time[bound], length), 0).text,
                               prediction->leader.cause == bound ? "and" : "though", name);
        if (prediction->leader.cause != bound)
            g_string_append_printf(text, ", which is part of %s",
                                   cause_phrase(prediction->leader.cause));
    }
    g_string_append(
        text,
        ". A replay keeps all other times as measured: it cannot know how work would then compete "
        "for the GPU, the links or the cores.");
    return g_string_free(g_steal_pointer(&text), FALSE);
}

static bool add_prediction(struct run *run, const struct path *path, GArray *changes,
                           GError **error)
{
    struct table *table = result_add_table(run->result, &tables[WHAT_IF]);
    if (!changes->len)
        return true;
    int64_t window = intervals_length(&path->graph->window);
    struct prediction prediction = predict(path, (struct what_if *)changes->data, changes->len);
    for (size_t i = 0; i < changes->len; i++)
        if (!g_array_index(changes, struct what_if, i).has_matched)
            return fail(error, ERROR_INPUT,
                        "--what-if: '%s' matches no GPU work, call or NVTX range with time of its "
                        "own in the window; "
                        "`nspan why --limit 0` lists names",
                        g_regex_get_pattern(g_array_index(changes, struct what_if, i).pattern));
    g_autofree char *text = describe_prediction(path, &prediction, window);
    TABLE_ADD(table, integer_cell(window), integer_cell(window - prediction.gain),
              text_cell(cause_names[leading_cause(prediction.time)]), text_cell(text));
    return true;
}

static void declare_why(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_path(needs);
    need_sampled_code(needs);
}

static bool run_why(struct run *run, GError **error)
{
    g_autoptr(GArray) changes = read_changes(run->query, error);
    owned(path) created = NULL;
    const struct path *path = changes ? run_path(run, &created, error) : NULL;
    if (!path)
        return false;
    int64_t window = intervals_length(&path->graph->window);
    add_verdict(run, result_add_table(run->result, &tables[VERDICT]), path);
    add_causes(run, path, window);
    add_items(run, path, window);
    add_processes(run, path, window);
    return add_prediction(run, path, changes, error);
}

const struct report why_reports[] = {
    {"why", "What the program waited for: the critical path, and what a fix would gain",
     declare_why, run_why, tables, NULL, "what-if=REGEX=FACTOR",
     .help = "--pid, --gpu, --stream, --tid and --track choose whose work ends the path; it then "
             "leads wherever it must.",
     .tabs = (const struct tab[]){{0, "why", "Why", "why"}, {0}}, .has_several_tables = true,
     .sees_all_files = true},
    {0},
};
