/* Frame times of DirectX 12, Vulkan and OpenGL programs. */
#include "reports/report.h"

#include "analysis/host/frames.h"

static void declare_frames(struct needs *needs, const struct query *query G_GNUC_UNUSED)
{
    need_frames(needs);
}

static GArray *require_frames(struct run *run, GError **error)
{
    if (!run_require(run, FRAME_KIND_BITS, error)) {
        if ((*error)->code == ERROR_NOT_CAPTURED) {
            g_clear_error(error);
            error_set(error, ERROR_NOT_CAPTURED, "frames were not captured; %s",
                      trace_advice(run->trace, TOPIC_FRAMES));
        }
        return NULL;
    }
    GArray *frames = select_frames(run->selection);
    if (!frames->len)
        result_note(run->result,
                    "no whole frame is selected; a frame needs two present or swap calls");
    return frames;
}

/** The smallest value that `percent` of the values do not exceed. */
static struct cell percentile(const int64_t *sorted, size_t count, size_t percent)
{
    return integer_cell(sorted[(count * percent + 99) / 100 - 1]);
}

static void add_statistics(struct table *table, const struct graphics_frame *frames, size_t count)
{
    g_autofree int64_t *sorted = g_new(int64_t, count);
    int64_t stutters = 0, total = 0, slow_total = 0;
    for (size_t i = 0; i < count; i++) {
        total += sorted[i] = interval_length(frames[i].time);
        stutters += frames[i].is_stutter;
    }
    sort_integers(sorted, count);
    size_t slow = (count + 99) / 100;
    for (size_t i = count - slow; i < count; i++)
        slow_total += sorted[i];
    TABLE_ADD(table, text_cell(builtin_kinds[frames->kind].name), integer_cell(frames->pid),
              integer_cell((int64_t)count), real_cell(1e9 * (double)count / (double)total),
              real_cell(1e9 * (double)slow / (double)slow_total), integer_cell(stutters),
              real_cell((double)total / (double)count), integer_cell(sorted[0]),
              percentile(sorted, count, 50), percentile(sorted, count, 90),
              percentile(sorted, count, 95), percentile(sorted, count, 99),
              integer_cell(sorted[count - 1]));
}

#define API                                          \
    {                                                \
        "api", COLUMN_TEXT, "dx12, vulkan or opengl" \
    }

static const struct table_spec list_table = {
    "frames", "Frames, one by one", NULL,
    (const struct column[]){API,
                            {"pid", COLUMN_ID},
                            {"frame", COLUMN_ID},
                            {"start_ns", COLUMN_TIME},
                            {"end_ns", COLUMN_TIME},
                            {"duration_ns", COLUMN_DURATION},
                            {"stutter", COLUMN_ID},
                            {0}},
    TABLE_STREAMED};

static bool run_frames(struct run *run, GError **error)
{
    g_autoptr(GArray) selected = require_frames(run, error);
    if (!selected)
        return false;
    const struct graphics_frame *frames = (struct graphics_frame *)selected->data;
    bool lists = query_argument(run->query, "trace");
    struct table *table = lists ? result_add_table(run->result, &list_table) : run_table(run);
    for (size_t first = 0, i = 0; i < selected->len; i++) {
        const struct graphics_frame *frame = &frames[i];
        if (lists &&
            !TABLE_ADD(table, text_cell(builtin_kinds[frame->kind].name), integer_cell(frame->pid),
                       integer_cell(frame->number), integer_cell(frame->time.start),
                       integer_cell(frame->time.end), integer_cell(interval_length(frame->time)),
                       integer_cell(frame->is_stutter)))
            break;
        if (!lists && (i + 1 == selected->len || frame[1].kind != frame->kind ||
                       frame[1].pid != frame->pid)) {
            add_statistics(table, frames + first, i + 1 - first);
            first = i + 1;
        }
    }
    return true;
}

static bool run_histogram(struct run *run, GError **error)
{
    g_autoptr(GArray) frames = require_frames(run, error);
    if (!frames)
        return false;
    struct table *table = run_table(run);
    for (size_t i = 0; i < frames->len; i++) {
        const struct graphics_frame *frame = &g_array_index(frames, struct graphics_frame, i);
        TABLE_ADD(table, text_cell(builtin_kinds[frame->kind].name),
                  integer_cell(interval_length(frame->time) / 1000000), integer_cell(1));
    }
    return true;
}

static const struct table_spec statistics_table = {
    NULL, "Frame times",
    "The 1% low is the rate of the slowest 1% of frames. A stutter takes over twice the median of "
    "the 21 frames around it.",
    (const struct column[]){API,
                            {"pid", COLUMN_ID},
                            {"frames", COLUMN_COUNT},
                            {"fps", COLUMN_REAL, "Frames per second"},
                            {"low_1pct_fps", COLUMN_REAL, "The same over the slowest 1% of frames"},
                            {"stutters", COLUMN_COUNT},
                            {"mean_ns", COLUMN_DURATION},
                            {"min_ns", COLUMN_DURATION},
                            {"p50_ns", COLUMN_DURATION, "Percentiles by nearest rank"},
                            {"p90_ns", COLUMN_DURATION},
                            {"p95_ns", COLUMN_DURATION},
                            {"p99_ns", COLUMN_DURATION},
                            {"max_ns", COLUMN_DURATION},
                            {0}}};

static const struct table_spec histogram_table = {
    NULL,
    "Frames by duration",
    "Percentages are shares of all selected frames.",
    (const struct column[]){
        API,
        {"duration_ms", COLUMN_ID, "Frames of at least this, and under one more"},
        {"count", COLUMN_COUNT, NULL, FOLD_SUM},
        {"frames_pct", COLUMN_PERCENT, "Share of all frames", FOLD_SHARE, "count",
         .flags = WITH_BAR},
        {0}},
    TABLE_GROUPED,
    "api,duration_ms"};

const struct report frame_reports[] = {
    {"frames", "Frame times: percentiles, 1% lows and stutters", declare_frames, run_frames,
     &statistics_table, NULL, "trace",
     .help = "A frame runs between the ends of two present calls. With :trace it lists every "
             "frame. Frames that cross the window's edge count only with --edges overlap.",
     .tabs = (const struct tab[]){{70, "frames", "Frames", "frames"}, {0}}},
    {"frame_histogram", "Frames by whole milliseconds", declare_frames, run_histogram,
     &histogram_table},
    {0},
};
