/*
 * Spreads a job's files over several processes. Member 0 runs the command; the others only serve
 * it, so whatever ends the command also releases them. The transport is the caller's.
 */
#pragma once

#include "engine/answer.h"

struct team {
    size_t size, member;

    /** Member 0's bytes replace everyone else's. */
    void (*broadcast)(GByteArray *bytes);
    void (*send_to_leader)(const GByteArray *bytes);
    void (*receive)(size_t member, GByteArray *bytes);
};

/** Finds users' reports (struct report) in those folders; NULL on error. */
typedef GPtrArray *report_finder(const GPtrArray *folders, GError **error);

/** For members other than 0: works until team_dismiss(). */
void team_serve(const struct team *team, report_finder *find_reports);
void team_dismiss(const struct team *team);

/** Member n then reduces every `size`th file that has not failed, starting with the nth. */
void team_assign(const struct job *job, const struct request *request);

/** What answer_file_at_once() gave that member for its next file. */
GPtrArray *team_collect(const struct team *team, size_t member, size_t count, GError **error);
