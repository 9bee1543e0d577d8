#include "import/nsys/timeless.h"

#include "base/parallel.h"
#include "import/nsys/values.h"

/** A capture whose other events begin this late does not start at 0. */
enum { LATE_NS = 100000000 };

#define CUDA_KIND_BITS (LAUNCH_KIND_BITS | BIT(KIND_SYNC))

bool lacks_time(struct zero_starts *zeros, size_t kind, int64_t start, int64_t end)
{
    bool is_cuda = has_kind(CUDA_KIND_BITS, kind);
    if (!is_cuda && !has_kind(CALL_KIND_BITS, kind))
        return false;
    if (start != 0 || (is_cuda && end == 0))
        return end == 0 && start >= 0;
    if (end == 0 || end > LATE_NS)
        zeros->are_doubted = true;
    int64_t first = is_cuda ? zeros->first_cuda_ns : zeros->first_ns;
    return first && (end == 0 || end > first);
}

struct first_start {
    struct scan scan;
    int64_t by_worker[MAX_WORKERS];
};

static bool find_first_start(void *context, unsigned worker, struct batch *batch,
                             GError **error G_GNUC_UNUSED)
{
    int64_t *first = &((struct first_start *)context)->by_worker[worker];
    const int64_t *start = column_integers(&batch->columns[0], batch->count);
    for (size_t row = 0; row < batch->count; row++)
        if (start[row] > 0 && (!*first || start[row] < *first))
            *first = start[row];
    return true;
}

static int64_t if_late(int64_t first)
{
    return first >= LATE_NS && first != INT64_MAX ? first : 0;
}

bool settle_zero_starts(struct importer *importer, struct zero_starts *zeros, bool *must_rescan,
                        GError **error)
{
    *must_rescan = false;
    if (!zeros->are_doubted || zeros->are_settled)
        return true;
    const struct span_source *sources = (const struct span_source *)importer->span_sources->data;
    size_t count = importer->span_sources->len;
    g_autofree struct first_start *firsts = g_new0(struct first_start, count);
    g_autoptr(GPtrArray) scans = g_ptr_array_new();
    for (size_t i = 0; i < count; i++) {
        firsts[i].scan =
            (struct scan){sources[i].table, 1, {"start"}, find_first_start, &firsts[i]};
        if (sources[i].kind < BUILTIN_KINDS)
            g_ptr_array_add(scans, &firsts[i].scan);
    }
    if (!source_scan(importer->source, (struct scan **)scans->pdata, scans->len, error))
        return false;

    int64_t first = INT64_MAX, first_cuda = INT64_MAX;
    for (size_t i = 0; i < count; i++) {
        for (size_t worker = 0; worker < MAX_WORKERS; worker++) {
            int64_t own = firsts[i].by_worker[worker] ?: INT64_MAX;
            first = MIN(first, own);
            if (has_kind(CUDA_KIND_BITS, sources[i].kind))
                first_cuda = MIN(first_cuda, own);
        }
    }
    zeros->are_settled = true;
    zeros->first_ns = if_late(first);
    zeros->first_cuda_ns = if_late(first_cuda);
    *must_rescan = zeros->first_ns || zeros->first_cuda_ns;
    return true;
}
