#include "cli/printer.h"

#include "reports/parse.h"

static bool run_why(struct invocation *invocation, GError **error)
{
    owned(job) job = invocation_whole_job(invocation, error);
    owned(query) query = query_parse("why", NULL, NULL);
    return job && flag_to_query(invocation, "what-if", query, error) &&
           print_answer(invocation, job, query, error);
}

const struct command why_command = {
    "why",
    "FILE...",
    "What the program waited for, and what a fix would gain",
    "Follows the critical path back from the end of the window, across threads, streams and ranks, "
    "and gives "
    "each moment one cause. Gains come from replaying the capture with other durations.",
    "nspan why run.nsys-rep\nnspan why run.sqlite --nvtx step\nnspan why run.sqlite --what-if "
    "'gemm=0.5'",
    (const struct flag[]){{"what-if", "REGEX=FACTOR",
                           "Multiply the time of matching GPU work and calls, and of code in "
                           "matching ranges; may repeat"},
                          {0}},
    TAKES_SELECTION | TAKES_OUTPUT | TAKES_MANY_FILES,
    run_why};
