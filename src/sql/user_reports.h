/* Reports that users write: a .sql file, or a program that prints CSV. */
#pragma once

#include "reports/report.h"

/** Adds a copy of each folder in NSPAN_REPORT_PATH. */
void add_report_path(GPtrArray *folders);

/** The struct reports in those folders. The first of a name wins. NULL on error. */
GPtrArray *find_user_reports(const GPtrArray *folders, GError **error);
