/* Parses a command's words, and gives access to them. */
#include "cli/command.h"

#include "base/suggest.h"
#include "base/text.h"
#include "cli/progress.h"
#include "sql/user_reports.h"

#include <string.h>

struct parser {
    struct invocation *invocation;
    GArray *flags;
};

static gboolean take_flag(const char *option, const char *value, void *data,
                          GError **error G_GNUC_UNUSED)
{
    const struct parser *parser = data;
    const struct flag *flag = (struct flag *)parser->flags->data;
    while (option[1] == '-' ? strcmp(option + 2, flag->name) != 0 : option[1] != flag->letter)
        flag++;
    if (flag->form == FLAG_BOOLEAN)
        value = g_strcmp0(value, "false") == 0 ? NULL : "";
    else if (!value)
        value = "";
    g_ptr_array_add(parser->invocation->names, (void *)flag->name);
    g_ptr_array_add(parser->invocation->values, g_strdup(value));
    return TRUE;
}

static bool explain_parse_error(const struct parser *parser, const GError *cause, GError **error)
{
    const char *command = parser->invocation->command->name,
               *unknown = strstr(cause->message, " -");
    if (cause->code != G_OPTION_ERROR_UNKNOWN_OPTION || !unknown)
        return fail(error, ERROR_USAGE, "%s; see `nspan %s --help`", cause->message, command);
    const char *dashless = unknown + strspn(unknown, " -");
    g_autofree char *name = g_strndup(dashless, strcspn(dashless, "="));
    local(suggestion) near = {name};
    for (size_t i = 0; i < parser->flags->len; i++)
        suggestion_offer(&near, g_array_index(parser->flags, struct flag, i).name);
    if (near.best)
        return fail(error, ERROR_USAGE, "%s has no flag%s; did you mean --%s?", command, unknown,
                    near.best);
    return fail(error, ERROR_USAGE, "%s has no flag%s; see `nspan %s --help`", command, unknown,
                command);
}

static bool apply_selection(struct invocation *invocation, GError **error)
{
    for (size_t i = 0; i < invocation->names->len; i++)
        for (const struct selector_flag *flag = selector_flags; flag->name; flag++)
            if (invocation->names->pdata[i] == flag->name &&
                !selector_set(invocation->selector, flag->name, invocation->values->pdata[i],
                              error))
                return false;
    return true;
}

bool invocation_parse(struct invocation *invocation, char **words, GError **error)
{
    invocation->operands = g_ptr_array_new_with_free_func(g_free);
    invocation->names = g_ptr_array_new();
    invocation->values = g_ptr_array_new_with_free_func(g_free);
    invocation->report_dirs = g_ptr_array_new_with_free_func(g_free);
    invocation->selector = selector_create();
    g_autoptr(GArray) groups = command_flag_groups(invocation->command);
    g_autoptr(GArray) flags = g_array_new(FALSE, FALSE, sizeof(struct flag));
    for (size_t i = 0; i < groups->len; i++)
        g_array_append_vals(flags, g_array_index(groups, struct flag_group, i).flags->data,
                            g_array_index(groups, struct flag_group, i).flags->len);

    /* As file names, values reach us as the bytes that were typed, whatever the locale. */
    g_auto(GStrv) operands = NULL;
    g_autofree GOptionEntry *entries = g_new0(GOptionEntry, flags->len + 2);
    for (size_t i = 0; i < flags->len; i++) {
        const struct flag *flag = &g_array_index(flags, struct flag, i);
        int form = flag->form != FLAG_PLAIN ? G_OPTION_FLAG_OPTIONAL_ARG
                   : flag->value            ? 0
                                            : G_OPTION_FLAG_NO_ARG;
        entries[i] = (GOptionEntry){flag->name, flag->letter, form | G_OPTION_FLAG_FILENAME,
                                    G_OPTION_ARG_CALLBACK, take_flag};
    }
    entries[flags->len] =
        (GOptionEntry){G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &operands};
    struct parser parser = {invocation, flags};
    GOptionGroup *group = g_option_group_new("", "", "", &parser, NULL);
    g_option_group_add_entries(group, entries);
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_set_main_group(context, group);
    g_auto(GStrv) copy = g_strdupv(words);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(context, &copy, &cause))
        return explain_parse_error(&parser, cause, error);
    for (char **operand = operands; operand && *operand; operand++)
        g_ptr_array_add(invocation->operands, g_strdup(*operand));
    return flag_value(invocation, "help") || apply_selection(invocation, error);
}

void invocation_deinit(struct invocation *invocation)
{
    g_clear_pointer(&invocation->operands, g_ptr_array_unref);
    g_clear_pointer(&invocation->names, g_ptr_array_unref);
    g_clear_pointer(&invocation->values, g_ptr_array_unref);
    g_clear_pointer(&invocation->report_dirs, g_ptr_array_unref);
    selector_destroy(invocation->selector);
}

const char *flag_value(const struct invocation *invocation, const char *name)
{
    for (size_t i = invocation->names->len; i-- > 0;)
        if (strcmp(invocation->names->pdata[i], name) == 0)
            return invocation->values->pdata[i];
    return NULL;
}

GPtrArray *flag_list(const struct invocation *invocation, const char *name)
{
    GPtrArray *items = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < invocation->names->len; i++) {
        for (const char *rest = invocation->values->pdata[i];
             rest && strcmp(invocation->names->pdata[i], name) == 0;) {
            const char *comma = strchr(rest, ',');
            if (comma != rest && *rest)
                g_ptr_array_add(items, comma ? g_strndup(rest, comma - rest) : g_strdup(rest));
            rest = comma ? comma + 1 : NULL;
        }
    }
    return items;
}

bool flag_to_query(const struct invocation *invocation, const char *name, struct query *query,
                   GError **error)
{
    return query_set_each(query, name, invocation->names, invocation->values, error);
}

bool files_to_query(const struct invocation *invocation, struct query *query, GError **error)
{
    g_autoptr(GString) files = g_string_new(NULL);
    for (size_t i = 0; i < invocation->operands->len; i++) {
        g_autofree char *word = shell_word(invocation->operands->pdata[i]);
        g_string_append(g_string_append(files, i ? " " : ""), word);
    }
    return query_set(query, "files", invocation->operands->len > 4 ? "FILE..." : files->str, error);
}

bool expect_operands(const struct invocation *invocation, size_t least, size_t most, GError **error)
{
    const struct command *command = invocation->command;
    if (invocation->operands->len > most)
        return fail(error, ERROR_USAGE, "'%s' is one argument too many; write `nspan %s %s`",
                    (char *)invocation->operands->pdata[most], command->name, command->operands);
    return invocation->operands->len >= least ||
           fail(error, ERROR_USAGE, "an argument is missing; write `nspan %s %s`", command->name,
                command->operands);
}

struct job *invocation_job(struct invocation *invocation, size_t first, size_t count,
                           GError **error)
{
    struct progress *progress = flag_value(invocation, "quiet") ? NULL : progress_start();
    struct job *job =
        job_create((char **)invocation->operands->pdata + first, count, progress, error);
    if (!job)
        return NULL;
    job->alignment = flag_value(invocation, "align");
    job->per_rank = flag_value(invocation, "per-rank");
    job->keep_going = flag_value(invocation, "keep-going");
    job->team = invocation->team;
    job->report_dirs = invocation->report_dirs;
    return job;
}

struct job *invocation_whole_job(struct invocation *invocation, GError **error)
{
    return expect_operands(invocation, 1, SIZE_MAX, error)
               ? invocation_job(invocation, 0, invocation->operands->len, error)
               : NULL;
}

struct job *invocation_single_job(struct invocation *invocation, size_t operand, GError **error)
{
    const char *path = invocation->operands->pdata[operand];
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return invocation_job(invocation, operand, 1, error);
    error_set(error, ERROR_INPUT,
              "%s: is a folder (directory); %s takes one capture, so name one inside it", path,
              invocation->command->name);
    return NULL;
}

GPtrArray *invocation_user_reports(struct invocation *invocation, GError **error)
{
    for (size_t i = 0; i < invocation->names->len; i++)
        if (strcmp(invocation->names->pdata[i], "report-dir") == 0)
            g_ptr_array_add(invocation->report_dirs, g_strdup(invocation->values->pdata[i]));
    add_report_path(invocation->report_dirs);
    return find_user_reports(invocation->report_dirs, error);
}
