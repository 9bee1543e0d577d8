/* The status of a table that can lack its data while the rest of its report has theirs. */
#pragma once

#include "reports/report.h"

/** Captured if one of the kinds has spans. They must have been counted. */
enum status status_of_kinds(struct run *run, uint64_t kinds);

/** Captured if `has_data`; otherwise the capture says why the topic is missing. */
enum status status_of_topic(struct run *run, enum topic topic, bool has_data);
