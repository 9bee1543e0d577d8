/* What the tables about single calls have in common. */
#pragma once

#include "table/table.h"

#define STACK_SEPARATOR " < "

#define THREAD           \
    {"pid", COLUMN_ID},  \
    {                    \
        "tid", COLUMN_ID \
    }
#define WHOLE_CALL                                                                         \
    {"whole_start_ns", COLUMN_TIME, "Even if the window cuts it", .flags = MACHINES_ONLY}, \
    {                                                                                      \
        "whole_end_ns", COLUMN_TIME, .flags = MACHINES_ONLY                                \
    }
#define CALL                                                   \
    {"start_ns", COLUMN_TIME, "Within the window"},            \
        {"end_ns", COLUMN_TIME, .flags = MACHINES_ONLY},       \
        {"duration_ns", COLUMN_DURATION, "Within the window"}, \
        {"name", COLUMN_TEXT, "The function"}, THREAD
#define COUNT_AND_TOTAL                                               \
    {"count", COLUMN_COUNT, NULL, FOLD_SUM},                          \
    {                                                                 \
        "total_ns", COLUMN_DURATION, "Sum of the durations", FOLD_SUM \
    }
