#include "analysis/series/buckets.h"

#include "base/units.h"

bool buckets_init(struct buckets *buckets, const struct intervals *window, int64_t step,
                  GError **error)
{
    if (step <= 0)
        return fail(error, ERROR_USAGE, "--every must be at least 1 ns");
    struct interval extent = intervals_hull(window);
    int64_t length = interval_length(extent), count = length / step + (length % step != 0);
    if (count > MAX_BUCKETS)
        return fail(error, ERROR_USAGE,
                    "--every %s makes %s buckets; the limit is %s, so give %s or more, or a "
                    "narrower --time",
                    typed_time(step).text, readable_count(count).text,
                    readable_count(MAX_BUCKETS).text, typed_time(length / MAX_BUCKETS + 1).text);
    *buckets = (struct buckets){extent, step, count};
    return true;
}
