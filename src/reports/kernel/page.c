#include "reports/kernel/page.h"

#include "analysis/kernel/advice.h"
#include "analysis/kernel/bound.h"
#include "analysis/kernel/groups.h"
#include "reports/kernel/sentences.h"
#include "reports/pm/common.h"

const char *const launch_part_queries[LAUNCH_PARTS] = {"kernel", "kernel_page", "roofline_chart",
                                                       "kernel_details:all", "kernel_lines"};

static const struct table_spec list_table = {
    "kernels", NULL, NULL,
    (const struct column[]){{"name", COLUMN_TEXT, .flags = KERNEL_NAME},
                            {"name_place", COLUMN_COUNT, "By the time of its longest kernel"},
                            {"result", COLUMN_ID, "The launch that stands for the others"},
                            {"launches", COLUMN_COUNT},
                            {"total_ns", COLUMN_DURATION},
                            {"bound", COLUMN_TEXT},
                            {"grid", COLUMN_TEXT},
                            {"block", COLUMN_TEXT},
                            {0}},
    .order = "name_place,-total_ns,result"};

enum { LAUNCH, NAMESAKES, ADVICE };

static const struct table_spec tables[] = {
    [LAUNCH] = {"launch", NULL, NULL,
                (const struct column[]){{"result", COLUMN_ID},
                                        {"sampled_metrics", COLUMN_COUNT},
                                        {"start_ns", COLUMN_TIME, "On the viewer's axis"},
                                        {"end_ns", COLUMN_TIME},
                                        {0}}},
    [NAMESAKES] = {"namesakes", NULL, NULL,
                   (const struct column[]){{"result", COLUMN_ID},
                                           {"duration_ns", COLUMN_DURATION},
                                           {"grid", COLUMN_TEXT},
                                           {"block", COLUMN_TEXT},
                                           {0}}},
    [ADVICE] = {"advice", NULL, NULL,
                (const struct column[]){{"title", COLUMN_TEXT},
                                        {"section", COLUMN_TEXT},
                                        {"speedup_pct", COLUMN_PERCENT},
                                        {"speedup_of", COLUMN_TEXT, "kernel or local"},
                                        {"worth", COLUMN_TEXT, "gain or remark"},
                                        {"text", COLUMN_TEXT},
                                        {0}}},
    {0},
};

const char *lack_of(const struct result *result)
{
    if (result->failure)
        return result->failure->message;
    return result->is_captured ? NULL : result->notes->len ? result->notes->pdata[0] : "";
}

void launch_answers_deinit(struct launch_answers *answers)
{
    for (enum launch_part part = 0; part < LAUNCH_PARTS; part++)
        g_clear_pointer(&answers->parts[part], result_destroy);
}

static void add_namesakes(struct run *run, const struct profiled_launch *launch)
{
    const struct profile *profile = run->trace->profile;
    struct table *table = result_add_table(run->result, &tables[NAMESAKES]);
    for (size_t number = 0; number < profile->launches->len; number++) {
        const struct profiled_launch *other = profiled_launch(profile, number);
        if (other->name != launch->name)
            continue;
        g_autofree char *grid = extent_text(other->grid), *block = extent_text(other->block);
        TABLE_ADD(table, integer_cell((int64_t)number), integer_cell(other->duration),
                  name_cell(grid), name_cell(block));
    }
}

static void add_advice_row(struct run *run, struct table *table, const struct advice *advice,
                           const char *worth)
{
    TABLE_ADD(table, string_cell(run, advice->title), string_cell(run, advice->section),
              real_cell(advice->speedup_pct), text_cell(advice->is_local ? "local" : "kernel"),
              text_cell(worth), string_cell(run, advice->text));
}

/** In the order of the kernel's screen, and then what promises no gain. */
static void add_advice(struct run *run, const struct profiled_launch *launch)
{
    struct table *table = result_add_table(run->result, &tables[ADVICE]);
    g_autoptr(GPtrArray) ranked = rank_advice(launch);
    g_autofree bool *is_ranked = g_new0(bool, launch->advice->len);
    const struct advice *all = (const struct advice *)launch->advice->data;
    for (size_t i = 0; i < ranked->len; i++) {
        add_advice_row(run, table, ranked->pdata[i], "gain");
        is_ranked[(const struct advice *)ranked->pdata[i] - all] = true;
    }
    for (size_t i = 0; i < launch->advice->len; i++)
        if (!is_ranked[i])
            add_advice_row(run, table, &all[i], "remark");
}

static bool run_page(struct run *run, GError **error)
{
    local(pm_selection) pm = {0};
    if (!pm_begin_profile(run, &pm, error))
        return false;
    size_t number = pm_selection_number(&pm, 0);
    const struct profiled_launch *launch = profiled_launch(pm.profile, number);
    TABLE_ADD(result_add_table(run->result, &tables[LAUNCH]), integer_cell((int64_t)number),
              integer_cell(launch->sampled->len), integer_cell(launch_span(launch).start),
              integer_cell(launch_span(launch).end));
    add_namesakes(run, launch);
    add_advice(run, launch);
    return true;
}

static bool run_list(struct run *run, GError **error)
{
    local(pm_selection) pm = {0};
    if (!pm_begin_profile(run, &pm, error))
        return false;
    struct table *table = run_table(run);
    g_autoptr(GArray) groups = group_kernels(&pm);
    local(keys) places = {1, sizeof(int64_t)};
    for (size_t i = 0; i < groups->len; i++) {
        const struct kernel_group *group = &g_array_index(groups, struct kernel_group, i);
        const struct profiled_launch *launch = profiled_launch(pm.profile, group->typical);
        int64_t *place = keys_at(&places, KEY(launch->name));
        *place = *place ?: places.count;
        g_autofree char *grid = extent_text(launch->grid), *block = extent_text(launch->block);
        TABLE_ADD(table, string_cell(run, launch->name), integer_cell(*place),
                  integer_cell((int64_t)group->typical), integer_cell((int64_t)group->count),
                  integer_cell(group->total),
                  text_cell(bound_names[judge_kernel(run->trace, launch).bound]), name_cell(grid),
                  name_cell(block));
    }
    return true;
}

const struct report kernel_page_reports[] = {
    {"kernel_list", "The list of the kernel page", declare_pm, run_list, &list_table,
     .is_unlisted = true},
    {"kernel_page", "What only the page of the first selected launch shows", declare_pm, run_page,
     tables, NULL, "result=LIST", .is_unlisted = true, .has_several_tables = true},
    {0},
};
