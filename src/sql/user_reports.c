#include "sql/user_reports.h"

#include "base/units.h"
#include "sql/csv.h"
#include "sql/sql.h"

#include <stdio.h>
#include <string.h>

struct user_report {
    struct report report;
    char *path, *name, *summary;
};

static void user_report_destroy(void *pointer)
{
    struct user_report *user = pointer;
    g_free(user->path);
    g_free(user->name);
    g_free(user->summary);
    g_free(user);
}

static bool run_sql_file(struct run *run, GError **error)
{
    const struct user_report *user = (const struct user_report *)run->query->report;
    g_autofree char *text = NULL;
    g_autoptr(GError) cause = NULL;
    size_t size;
    if (!g_file_get_contents(user->path, &text, &size, &cause))
        return fail(error, ERROR_USAGE, "%s", cause->message);
    if (strlen(text) != size)
        return fail(error, ERROR_USAGE, "%s has zero bytes, as UTF-16 does; save it as UTF-8",
                    user->path);
    struct sql_script script = {text, false, run->query->arguments, user->name};
    if (!sql_run(run, &script, error)) {
        g_prefix_error(error, "report %s: ", user->path);
        return false;
    }
    return run->result->tables->len == 1 ||
           fail(error, ERROR_USAGE, "report %s must have exactly one statement that returns rows",
                user->path);
}

static void declare_program(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_extent(needs);
    needs->aspects = ALL_ASPECTS; /* it has a note of its own */
}

static char **program_arguments(struct run *run, const struct user_report *user)
{
    struct interval extent = intervals_hull(selection_window(run->selection));
    GPtrArray *words = g_ptr_array_new();
    g_ptr_array_add(words, g_canonicalize_filename(user->path, NULL));
    g_ptr_array_add(words, g_canonicalize_filename(run->trace->path, NULL));
    g_ptr_array_add(words, g_strdup(decimal_shifted(extent.start - run->trace->shift_ns, 0).text));
    g_ptr_array_add(words, g_strdup(decimal_shifted(extent.end - run->trace->shift_ns, 0).text));
    g_autoptr(GList) names =
        g_list_sort(g_hash_table_get_keys(run->query->arguments), (GCompareFunc)strcmp);
    for (GList *name = names; name; name = name->next) {
        const char *value = query_argument(run->query, name->data);
        g_ptr_array_add(words, g_strconcat(name->data, *value ? "=" : NULL, value, NULL));
    }
    g_ptr_array_add(words, NULL);
    return (char **)g_ptr_array_free(words, FALSE);
}

static bool run_program(struct run *run, GError **error)
{
    const struct user_report *user = (const struct user_report *)run->query->report;
    g_auto(GStrv) words = program_arguments(run, user);
    g_autofree char *output = NULL;
    g_autoptr(GError) cause = NULL;
    int status;

    if (selection_window(run->selection)->count > 1 ||
        selector_limits_spans(run->selection->selector))
        result_note(run->result,
                    "%s is a program, which is told only the window's first start and last end",
                    user->name);
    if (!g_spawn_sync(NULL, words, NULL, G_SPAWN_DEFAULT, NULL, NULL, &output, NULL, &status,
                      &cause))
        return fail(error, ERROR_INPUT, "report %s: %s", user->path, cause->message);
    if (status != 0)
        return fail(error, ERROR_INPUT, "report %s failed", user->path);
    if (add_csv_table(run->result, user->name, output, error))
        return true;
    g_prefix_error(error, "report %s: ", user->path);
    return false;
}

/** The text after "summary:" in a comment near the top, or else the first comment. */
static char *read_summary(const char *path)
{
    char head[2048] = "";
    FILE *file = fopen(path, "re");
    if (file) {
        head[fread(head, 1, sizeof head - 1, file)] = '\0';
        fclose(file);
    }
    static const char *const patterns[] = {"(?im)^\\W*summary: *([^\\r\\n]+)",
                                           "(?m)^\\W{0,3}(?:--|#) +([^\\r\\n]+)"};
    g_autofree char *text = g_utf8_make_valid(head, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        g_autoptr(GRegex) regex = g_regex_new(patterns[i], 0, 0, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match(regex, text, 0, &match))
            return g_strstrip(g_match_info_fetch(match, 1));
    }
    return g_strdup("A report of your own");
}

static void add_report(GPtrArray *reports, const char *folder, const char *entry)
{
    const char *dot = strrchr(entry, '.');
    bool is_sql = dot && g_ascii_strcasecmp(dot, ".sql") == 0;
    g_autofree char *path = g_build_filename(folder, entry, NULL);
    g_autofree char *name = g_utf8_make_valid(entry, dot ? dot - entry : -1);
    if (*entry == '.' || !g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
        (!is_sql && !g_file_test(path, G_FILE_TEST_IS_EXECUTABLE)))
        return;
    for (size_t i = 0; i < reports->len; i++)
        if (strcmp(((struct report *)reports->pdata[i])->name, name) == 0)
            return;
    struct user_report *user = g_new(struct user_report, 1);
    user->summary = read_summary(path);
    user->path = g_steal_pointer(&path);
    user->name = g_steal_pointer(&name);
    user->report = (struct report){user->name,
                                   user->summary,
                                   is_sql ? declare_sql : declare_program,
                                   is_sql ? run_sql_file : run_program,
                                   .arguments = "*",
                                   .help = user->path};
    g_ptr_array_add(reports, user);
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void add_report_path(GPtrArray *folders)
{
    /* Unlike in PATH, an empty entry is not the current folder, where anyone's programs may be. */
    g_auto(GStrv) listed = g_strsplit(g_getenv("NSPAN_REPORT_PATH") ?: "", ":", -1);
    for (char **folder = listed; *folder; folder++)
        if (g_file_test(*folder, G_FILE_TEST_IS_DIR))
            g_ptr_array_add(folders, g_strdup(*folder));
}

GPtrArray *find_user_reports(const GPtrArray *folders, GError **error)
{
    g_autoptr(GPtrArray) reports = g_ptr_array_new_with_free_func(user_report_destroy);
    for (size_t i = 0; i < folders->len; i++) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(GDir) folder = g_dir_open(folders->pdata[i], 0, &cause);
        if (!folder) {
            error_set(error, ERROR_USAGE, "--report-dir: %s", cause->message);
            return NULL;
        }
        g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
        for (const char *entry; (entry = g_dir_read_name(folder));)
            g_ptr_array_add(entries, g_strdup(entry));
        g_ptr_array_sort(entries, compare_texts);
        for (size_t e = 0; e < entries->len; e++)
            add_report(reports, folders->pdata[i], entries->pdata[e]);
    }
    return g_steal_pointer(&reports);
}
