/* The tables that are computed from the session's clocks. */
#pragma once

#include "source/nsysrep/file.h"

enum { START_UTC_NS = 1, START_UTC_TEXT, START_LOCAL_TEXT, START_SYSTEM_NS };
enum { DETAILS_TARGET = 1, DETAILS_DURATION, DETAILS_START, DETAILS_STOP };

/** Generates TARGET_INFO_SESSION_START_TIME, which is empty if the file has no wall clock. */
bool session_generate_start(const struct nsysrep *file, struct rows *rows, GError **error);

/** Generates ANALYSIS_DETAILS. */
bool session_generate_details(const struct nsysrep *file, struct rows *rows, GError **error);
