#include "cli/printer.h"

#include "reports/parse.h"

static bool run_kernel(struct invocation *invocation, GError **error)
{
    bool wants_details = flag_value(invocation, "details");
    owned(job) job = invocation_whole_job(invocation, error);
    owned(query) query = query_parse(wants_details ? "kernel_details" : "kernel", NULL, NULL);
    g_autoptr(GPtrArray) numbers = flag_list(invocation, "result");
    g_ptr_array_add(numbers, NULL);
    g_autofree char *list = g_strjoinv(",", (char **)numbers->pdata);
    return job && (!flag_value(invocation, "result") || query_set(query, "result", list, error)) &&
           print_answer(invocation, job, query, error);
}

const struct command kernel_command = {
    "kernel",
    "FILE.ncu-rep...",
    "What bounds each kernel of an Nsight Compute file, and what to do about it",
    "Gives one screen for each kernel: what bounds it, its speed of light, occupancy, hit rates "
    "and "
    "stalls, and the profiler's advice with the largest estimated gain.",
    "nspan kernel kernel.ncu-rep\nnspan kernel kernel.ncu-rep --result 0 --details",
    (const struct flag[]){{"result", "LIST", "Only these profiled launches, from 0"},
                          {"details", NULL, "Show each section's table instead"},
                          {0}},
    TAKES_SELECTION | TAKES_OUTPUT | TAKES_MANY_FILES,
    run_kernel};
