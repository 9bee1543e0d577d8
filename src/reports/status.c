#include "reports/status.h"

enum status status_of_kinds(struct run *run, uint64_t kinds)
{
    g_autoptr(GError) cause = NULL;
    run_require(run, kinds, &cause);
    return status_of(cause);
}

enum status status_of_topic(struct run *run, enum topic topic, bool has_data)
{
    g_autoptr(GError) cause = NULL;
    if (!has_data)
        run_lacks(run, topic, "data", &cause);
    return status_of(cause);
}
