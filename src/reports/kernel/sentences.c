#include "reports/kernel/sentences.h"

#include "analysis/gpu/source_lines.h"
#include "analysis/kernel/stall_reasons.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

enum {
    SHOWN_METRICS = 8,
    SHOWN_STALLS = 3,
    SHOWN_LINES = 3,
    LEAST_STALL_PCT = 5,
    NEARLY_AS_BUSY_PCT = 10,
    SATURATED_PCT = 80,
    SHORT_KERNEL_NS = 5000
};

#define TIME(ns) readable_duration((double)(ns)).text
#define PERCENT(value) decimal_rounded(value, 1).text

static char *finish(GString *text)
{
    return g_string_free(text, !text->len);
}

/** Appends `format` with the figure for its %s, if the launch has that figure. */
static bool append_figure(GString *text, const char *format, struct trace *trace,
                          const struct profiled_launch *launch, enum figure figure)
{
    double value = launch_figure(trace, launch, figure);
    g_autofree char *shown = isnan(value) ? NULL : shown_value(value, figures[figure].unit);
    if (shown)
        g_string_append_printf(text, format, shown);
    return shown;
}

char *extent_text(const int64_t extent[3])
{
    GString *text = g_string_new(NULL);
    size_t axes = extent[2] > 1 ? 3 : extent[1] > 1 ? 2 : 1;
    for (size_t axis = 0; extent[0] != NO_VALUE && axis < axes; axis++)
        g_string_append_printf(text, "%s%" G_GINT64_FORMAT, axis ? "x" : "", MAX(extent[axis], 1));
    return g_string_free(text, FALSE);
}

char *describe_launches(struct trace *trace, const struct kernel_group *group)
{
    const struct profiled_launch *launch = profiled_launch(trace->profile, group->typical);
    GString *text = g_string_new(group->total == NO_VALUE ? "No duration" : TIME(launch->duration));
    g_autofree char *grid = extent_text(launch->grid), *block = extent_text(launch->block);
    g_string_append_printf(text, "%s%s%s%s", *grid ? ", grid " : "", grid, *block ? ", block " : "",
                           block);
    if (launch->device)
        g_string_append_printf(text, ", on %s", trace_text(trace, launch->device));
    g_string_append_c(text, '.');
    if (group->count > 1 && group->total != NO_VALUE)
        g_string_append_printf(text,
                               " This is the median of %s launches, which take from %s to %s.",
                               readable_count((int64_t)group->count).text, TIME(group->shortest),
                               TIME(group->longest));
    else if (group->count > 1)
        g_string_append_printf(text, " It is one of %s launches.",
                               readable_count((int64_t)group->count).text);
    return finish(text);
}

static const char *level_phrase(enum bound level)
{
    return level == BOUND_DRAM ? "DRAM"
           : level == BOUND_L2 ? "the L2 cache"
           : level == BOUND_L1 ? "L1 and shared memory"
                               : "memory";
}

/** What a part of the compute throughput is; or NULL. */
static const char *compute_phrase(const char *part)
{
    static const char *const phrases[][2] = {
        {"tensor", "the tensor cores"},
        {"pipe_tc_", "the tensor cores"},
        {"fp64", "the FP64 pipe"},
        {"fp16", "the FP16 pipe"},
        {"fma", "the FMA pipe"},
        {"alu", "the integer and logic pipe"},
        {"_xu", "the special functions' pipe"},
        {"pipe_shared", "the pipe that the tensor cores share with FP16 or FP64"},
        {"issue_active", "the issuing of instructions"},
        {"inst_executed.", "the issuing of instructions"}};
    for (size_t i = 0; part && i < G_N_ELEMENTS(phrases); i++)
        if (strstr(part, phrases[i][0]))
            return phrases[i][1];
    return NULL;
}

static void append_busy_unit(GString *text, const struct kernel_verdict *verdict,
                             double shown_compute, double memory)
{
    bool is_compute = verdict->bound == BOUND_COMPUTE;
    double compute = verdict->compute_pct, most = MAX(compute, memory);
    g_string_append_printf(text, "%s by %s, at %s%% of its peak",
                           most >= SATURATED_PCT ? "Bound" : "Mostly bound",
                           is_compute ? "compute" : level_phrase(verdict->bound), PERCENT(most));
    if (is_compute && compute_phrase(verdict->compute_part))
        g_string_append_printf(text, ", in %s", compute_phrase(verdict->compute_part));
    if (is_compute && memory > most - NEARLY_AS_BUSY_PCT)
        g_string_append_printf(text, "; %s is nearly as busy", level_phrase(verdict->memory_level));
    else if (!is_compute && compute > most - NEARLY_AS_BUSY_PCT &&
             compute_phrase(verdict->compute_part))
        g_string_append(text, "; compute is nearly as busy");
    g_string_append_c(text, '.');
    if (is_compute && compute > shown_compute + NEARLY_AS_BUSY_PCT)
        g_string_append(text, " The speed of light shows less, as this type of operation peaks "
                              "before the pipe is full.");
}

static void append_small_grid(GString *text, const struct kernel_verdict *verdict, double waves)
{
    g_string_append(text, "Bound by too small a grid: ");
    if (verdict->blocks < verdict->multiprocessors)
        g_string_append_printf(text, "it has %.0f block%s for %.0f multiprocessors.",
                               verdict->blocks, verdict->blocks > 1 ? "s" : "",
                               verdict->multiprocessors);
    else
        g_string_append_printf(text, "its blocks fill %s%% of the room that the GPU has for them.",
                               decimal_rounded(100 * waves, waves < 0.1).text);
}

/** A launch that was profiled with --metrics is about those. */
static void append_collected(GString *text, const struct trace *trace,
                             const struct profiled_launch *launch)
{
    size_t shown = 0;
    for (size_t i = 0; i < launch->details->len; i++) {
        const struct section_row *row = &g_array_index(launch->details, struct section_row, i);
        const char *metric = trace_text(trace, row->metric);
        double value = scalar_number(launch_scalar(launch, row->metric));
        if (row->table || isnan(value) || g_str_has_prefix(metric, "launch__") ||
            shown++ >= SHOWN_METRICS)
            continue;
        g_autofree char *unit = shown_unit(metric), *figure = shown_value(value, unit);
        g_string_append_printf(text, "%s %s %s", shown > 1 ? ";" : " It has:",
                               trace_text(trace, row->label ?: row->metric), figure);
    }
    if (shown > SHOWN_METRICS)
        g_string_append_printf(text, "; and %zu more, which --details shows",
                               shown - SHOWN_METRICS);
    g_string_append(text, shown ? "." : "");
}

char *describe_bound(struct trace *trace, const struct profiled_launch *launch,
                     const struct kernel_verdict *verdict, const GArray *stalls)
{
    const struct stall_share *leader =
        stalls->len ? (const struct stall_share *)stalls->data : NULL;
    GString *text = g_string_new(NULL);
    if (verdict->bound == BOUND_UNKNOWN && launch->details->len && launch->grid[0] == NO_VALUE &&
        launch->duration == NO_VALUE)
        g_string_append(text, "The profiler measured nothing for it; it may have been stopped.");
    else if (verdict->bound == BOUND_UNKNOWN)
        g_string_append(text, "What bounds it is not known; collect `--section SpeedOfLight`, or "
                              "`--set full` for all of this page.");
    else if (verdict->bound == BOUND_GRID)
        append_small_grid(text, verdict, launch_figure(trace, launch, FIGURE_WAVES));
    else if (verdict->bound != BOUND_LATENCY)
        append_busy_unit(text, verdict, launch_figure(trace, launch, FIGURE_COMPUTE),
                         launch_figure(trace, launch, FIGURE_MEMORY));
    else
        g_string_append_printf(
            text, "Bound by latency: neither compute nor memory reaches %d%% of its peak.",
            BUSY_UNIT_PCT);
    if (verdict->bound == BOUND_UNKNOWN)
        append_collected(text, trace, launch);
    if (verdict->bound == BOUND_LATENCY && !leader)
        g_string_append(text,
                        " Collect `--section WarpStateStats` to see what the warps wait for.");
    else if (verdict->bound == BOUND_LATENCY && stall_meaning(leader->reason))
        g_string_append_printf(text, " The warps wait most for %s.", stall_meaning(leader->reason));
    if (verdict->bound >= BOUND_LATENCY && verdict->may_hide_tensor_peak)
        g_string_append(text, " But its tensor cores may be the limit: on this GPU, FP32 sums peak "
                              "at a speed of light of 50%.");
    if (launch->duration != NO_VALUE && launch->duration < SHORT_KERNEL_NS &&
        verdict->bound >= BOUND_LATENCY)
        g_string_append(text, " It is so short that starting and ending take much of its time.");
    return finish(text);
}

char *describe_throughput(struct trace *trace, const struct profiled_launch *launch)
{
    static const char *const parts[] = {
        [FIGURE_COMPUTE] = ", compute %s", [FIGURE_MEMORY] = ", memory %s",
        [FIGURE_L1] = ", L1 %s",           [FIGURE_L2] = ", L2 %s",
        [FIGURE_DRAM] = ", DRAM %s",       [FIGURE_DRAM_RATE] = ", %s of DRAM traffic"};
    GString *text = g_string_new(NULL);
    for (enum figure figure = FIGURE_COMPUTE; figure <= FIGURE_DRAM_RATE; figure++)
        append_figure(text, parts[figure], trace, launch, figure);
    if (text->len)
        g_string_append_c(g_string_prepend(g_string_erase(text, 0, 1), "Speed of light:"), '.');
    return finish(text);
}

static void append_limiters(GString *text, struct trace *trace,
                            const struct profiled_launch *launch)
{
    static const char *const phrases[LIMITERS] = {"registers", "shared memory", "the block's size",
                                                  "the most blocks that a multiprocessor holds",
                                                  "barriers"};
    unsigned limiters = occupancy_limiters(trace, launch);
    const char *joint = ", limited by ";
    for (enum limiter limiter = 0; limiter < LIMITERS; limiter++) {
        if (!(limiters & BIT(limiter)))
            continue;
        g_string_append(g_string_append(text, joint), phrases[limiter]);
        joint = " and ";
        if (limiter == LIMIT_REGISTERS)
            append_figure(text, " (%s a thread)", trace, launch, FIGURE_REGISTERS);
        if (limiter == LIMIT_SHARED_MEMORY)
            append_figure(text, " (%s a block)", trace, launch, FIGURE_SHARED_MEMORY);
    }
    if (!(limiters & BIT(LIMIT_REGISTERS)))
        append_figure(text, ", with %s registers a thread", trace, launch, FIGURE_REGISTERS);
}

char *describe_occupancy(struct trace *trace, const struct profiled_launch *launch)
{
    GString *text = g_string_new(NULL);
    bool is_measured =
        append_figure(text, "Occupancy: %s achieved", trace, launch, FIGURE_OCCUPANCY);
    if (append_figure(text, is_measured ? " of %s possible" : "Occupancy: %s possible", trace,
                      launch, FIGURE_POSSIBLE_OCCUPANCY) ||
        is_measured) {
        append_limiters(text, trace, launch);
        g_string_append(text, ". ");
    }
    append_figure(text, "Waves: %s. ", trace, launch, FIGURE_WAVES);
    return finish(g_string_truncate(text, text->len - MIN(text->len, 1)));
}

char *describe_hits(struct trace *trace, const struct profiled_launch *launch)
{
    GString *text = g_string_new(NULL);
    append_figure(text, "Hit rates: L1 %s", trace, launch, FIGURE_L1_HITS);
    append_figure(text, text->len ? ", L2 %s" : "Hit rates: L2 %s", trace, launch, FIGURE_L2_HITS);
    if (launch_figure(trace, launch, FIGURE_L1_HITS) > 100 ||
        launch_figure(trace, launch, FIGURE_L2_HITS) > 100)
        g_string_append(text, " (hits and accesses come from different replays)");
    return finish(g_string_append(text, text->len ? "." : ""));
}

char *describe_stalls(const GArray *stalls)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < MIN(stalls->len, SHOWN_STALLS); i++) {
        const struct stall_share *share = &g_array_index(stalls, struct stall_share, i);
        if (i && share->percent < LEAST_STALL_PCT)
            break;
        g_string_append_printf(text, "%s %s %s%%", i ? ";" : "Stalls:", share->reason,
                               PERCENT(share->percent));
        if (stall_meaning(share->reason))
            g_string_append_printf(text, ", waiting for %s", stall_meaning(share->reason));
    }
    return finish(g_string_append(text, text->len ? "." : ""));
}

char *describe_source_lines(struct trace *trace, size_t launch)
{
    local(source_lines) lines = source_lines_of(trace, launch, INNERMOST_LINE);
    if (!lines.samples)
        return NULL;
    if (lines.lack)
        return g_strdup_printf("By line: %s.", lines.lack);
    GString *text = g_string_new("Most samples:");
    for (size_t i = 0; i < MIN(lines.lines->len, SHOWN_LINES); i++) {
        const struct source_line *line = source_line_at(&lines, i);
        double share = 100 * (double)line->samples / (double)lines.samples;
        if (i && share < LEAST_STALL_PCT)
            break;
        g_string_append_printf(text, "%s %s%% ", i ? ";" : "", PERCENT(share));
        if (*line->file)
            g_string_append_printf(text, "at %s:%" G_GINT64_FORMAT, source_file_name(line->file),
                                   line->line);
        else
            g_string_append_printf(text, "in %s",
                                   *line->function ? line->function : "code without a line");
        if (line->reasons[0].name)
            g_string_append_printf(text, " (%s)", line->reasons[0].name);
    }
    return finish(g_string_append(text, ". `nspan pm stalls --by line` has all lines."));
}

char *describe_advice(const struct trace *trace, const struct advice *advice, bool is_whole)
{
    GString *text = g_string_new(trace_text(trace, advice->title));
    if (!isnan(advice->speedup_pct))
        g_string_append_printf(text, " (up to %s%% %s)", PERCENT(advice->speedup_pct),
                               advice->is_local ? "locally" : "of its time");
    if (is_whole)
        g_string_append_printf(text, ": %s", trace_text(trace, advice->text));
    return finish(text);
}
