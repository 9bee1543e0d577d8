/* The row for all that is selected, which `active:total` adds, and whose window the others share.
 */
#pragma once

#include "reports/report.h"

/** After the table of groups: says how files add up, and has `tally` make the total if asked. */
bool finish_active(struct run *run, bool (*tally)(struct run *, GError **), GError **error);

/** Once the files are merged: a group's share is of all their windows, even if some lack it. */
void share_total_window(struct result *result);
