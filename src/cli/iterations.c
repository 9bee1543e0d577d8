#include "cli/printer.h"

#include "reports/parse.h"

static bool run_iterations(struct invocation *invocation, GError **error)
{
    owned(job) job = invocation_whole_job(invocation, error);
    owned(query) query = query_parse("iterations", NULL, NULL);
    return job && print_answer(invocation, job, query, error);
}

const struct command iterations_command = {
    "iterations",
    "FILE...",
    "Find the program's loop: time per step, drift, and what made the slow steps slow",
    "Finds the loop from repeated NVTX ranges, graph launches or kernels; --on names another. An "
    "iteration runs from its first GPU work to the next one's. --iteration selects one on any "
    "command.",
    "nspan iterations run.nsys-rep\nnspan iterations run.sqlite --on nvtx:step -f csv\nnspan why "
    "run.sqlite --iteration 3",
    NULL,
    TAKES_SELECTION | TAKES_OUTPUT | TAKES_MANY_FILES,
    run_iterations};
