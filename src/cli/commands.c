#include "cli/command.h"

const struct command *const commands[] = {
    &why_command,
    &summary_command,
    &iterations_command,
    &active_command,
    &stats_command,
    &analyze_command,
    &view_command,
    &diff_command,
    &export_command,
    &sql_command,
    &kernel_command,
    &pm_command,
    &record_command,
    &info_command,
    &reports_command,
    &generate_command,
    NULL,
};

static const struct flag output_flags[] = {
    {"format", "FORMAT", "column, table, csv, tsv, json, jsonl, markdown, hdoc or htable", 'f'},
    {"output", "FILE", "Write there instead of to stdout; the extension sets the default format",
     'o'},
    {"limit", "N", "At most N rows of each table; 0 for all"},
    {"timeunit", "UNIT", "Print times in ns, us, ms or s"},
    {"status", NULL,
     "Write JSON that also has the notes, and whether each table's data was captured"},
    {0},
};

static const struct flag many_file_flags[] = {
    {"per-rank", NULL, "Keep the files apart instead of merging their rows"},
    {"align", "HOW", "Put the files on one time axis: clock, start, collective or nvtx:NAME"},
    {"keep-going", NULL, "Skip files that cannot be read, instead of failing"},
    {0},
};

static const struct flag general_flags[] = {
    {"quiet", NULL, "Print no notes and no progress bar", 'q'},
    {"help", NULL, "Show this help", 'h'},
    {0},
};

static GArray *add_group(GArray *groups, const char *title, const struct flag *flags)
{
    struct flag_group group = {title, g_array_new(FALSE, FALSE, sizeof(struct flag))};
    for (; flags && flags->name; flags++)
        g_array_append_vals(group.flags, flags, 1);
    g_array_append_val(groups, group);
    return group.flags;
}

static void clear_group(void *group)
{
    g_array_unref(((struct flag_group *)group)->flags);
}

GArray *command_flag_groups(const struct command *command)
{
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(struct flag_group));
    g_array_set_clear_func(groups, clear_group);
    if (command->flags)
        add_group(groups, "Options", command->flags);
    if (command->shared_flags & TAKES_SELECTION) {
        GArray *flags = add_group(groups, "Selection", NULL);
        for (const struct selector_flag *flag = selector_flags; flag->name; flag++)
            if (!flag->is_from_nsys || command->shared_flags & TAKES_NSYS_FILTERS)
                g_array_append_vals(flags, &(struct flag){flag->name, flag->value, flag->help}, 1);
    }
    if (command->shared_flags & TAKES_OUTPUT)
        add_group(groups, "Output", output_flags);
    if (command->shared_flags & TAKES_MANY_FILES)
        add_group(groups, "Several files", many_file_flags);
    add_group(groups, "General", general_flags);
    return groups;
}
