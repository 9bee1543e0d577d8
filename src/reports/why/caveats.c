/* What the capture lacks for a critical path, and how that weakens it. */
#include "reports/why/verdict.h"

#include "analysis/health/health.h"
#include "base/units.h"

#define GRAPHICS_KIND_BITS (BIT(KIND_DX12_GPU) | BIT(KIND_VULKAN_GPU) | BIT(KIND_OPENGL_GPU))

size_t count_in_files(const struct run *run, uint64_t kinds)
{
    size_t count = 0;
    for (size_t i = 0; i < run->file_count; i++)
        count += trace_count(run->files[i].selection->trace, kinds);
    return count;
}

static bool matters(const struct path *path, int64_t time)
{
    return time > intervals_length(&path->graph->window) / 10;
}

bool may_lack_kernels(const struct run *run)
{
    bool has_lost = !count_in_files(run, BIT(KIND_API));
    for (size_t i = 0; i < run->file_count; i++)
        has_lost |= health_of(run->files[i].selection)->lost_kernels > 0;
    return has_lost && !count_in_files(run, BIT(KIND_KERNEL) | BIT(KIND_GRAPH));
}

static void note_missing_cuda(struct run *run)
{
    if (!count_in_files(run, BIT(KIND_API)))
        result_note(run->result, "CUDA calls were not captured, so the path cannot tell what held "
                                 "the GPU's work up");
    if (count_in_files(run, GRAPHICS_KIND_BITS))
        result_note(
            run->result,
            "the path does not follow graphics work, so waiting for it counts as code on the CPU");
}

static void note_missing_ranks(struct run *run, const struct path *path)
{
    const struct graph_gaps *gaps = &path->graph->gaps;
    if (gaps->unmatched_files)
        result_note(run->result,
                    "%zu of the files share no collective with the first, so each is taken to "
                    "start with it and to "
                    "wait for no other; --per-rank gives each its own verdict",
                    gaps->unmatched_files);
    if (matters(path, path_time(path, CAUSE_COMMUNICATION)) &&
        gaps->lone_collectives >= gaps->collectives / 2)
        result_note(run->result,
                    "communication includes the wait for ranks that are not in these files");
}

void note_caveats(struct run *run, const struct path *path)
{
    const struct graph_gaps *gaps = &path->graph->gaps;
    note_missing_cuda(run);
    note_missing_ranks(run, path);
    if (matters(path, gaps->migration))
        result_note(run->result,
                    "unified memory was being moved for %s; kernels and code that waited for it "
                    "include that time",
                    readable_duration((double)gaps->migration).text);
    if (matters(path, path_time(path, CAUSE_HOST)) &&
        !count_in_files(run, BIT(KIND_OSRT) | BIT(KIND_CPU)))
        result_note(run->result, "OS calls and scheduling were not captured, so code on the CPU "
                                 "may be computing or waiting");
}
