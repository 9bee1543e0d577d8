/* The commands that run one built-in report: summary, active and info. */
#include "cli/printer.h"

#include "reports/parse.h"

static bool run_summary(struct invocation *invocation, GError **error)
{
    owned(job) job = invocation_whole_job(invocation, error);
    owned(query) query = query_parse("summary", NULL, NULL);
    return job && files_to_query(invocation, query, error) &&
           flag_to_query(invocation, "by", query, error) &&
           flag_to_query(invocation, "class", query, error) &&
           print_answer(invocation, job, query, error);
}

const struct command summary_command = {
    "summary",
    "FILE...",
    "Where the time went, on one screen",
    "Gives the verdict of `why`. Then it splits the window, for each GPU, into kernels, copies, "
    "both and idle, and for each thread "
    "into its sorts of CUDA calls. Then come the calls that "
    "blocked, the top GPU work, classes, copies, GPU metrics, calls, ranges, gaps and findings. "
    "People see those that matter to this capture; with --limit, all. `nspan FILE` does the same.",
    "nspan summary run.nsys-rep\nnspan summary run.sqlite --time 100ms/150ms\nnspan summary "
    "run.sqlite "
    "--nvtx step/3",
    (const struct flag[]){
        {"by", "class", "Show every class of GPU work, however small"}, CLASS_FLAG, {0}},
    TAKES_SELECTION | TAKES_OUTPUT | TAKES_MANY_FILES,
    run_summary};

static bool run_active(struct invocation *invocation, GError **error)
{
    owned(job) job = invocation_whole_job(invocation, error);
    owned(query) query = query_parse("active", NULL, NULL);
    g_autoptr(GPtrArray) dimensions = flag_list(invocation, "by");
    g_ptr_array_add(dimensions, NULL);
    g_autofree char *by = g_strjoinv(",", (char **)dimensions->pdata);
    return job && (!*by || query_set(query, "by", by, error)) &&
           flag_to_query(invocation, "every", query, error) &&
           flag_to_query(invocation, "class", query, error) &&
           (!flag_value(invocation, "exclusive") || query_set(query, "exclusive", NULL, error)) &&
           (!flag_value(invocation, "total") || query_set(query, "total", NULL, error)) &&
           print_answer(invocation, job, query, error);
}

const struct command active_command = {
    "active",
    "FILE...",
    "How long the selected events were active in a window",
    "For each group: how many spans, the total of their durations, and the length of their union, "
    "which is also given as a share of the window.",
    "nspan active run.sqlite --kind kernel --by gpu --time 100ms/150ms\nnspan active run.sqlite "
    "--by class --exclusive\nnspan active run.sqlite --kind gpu --by gpu --every 100ms -f csv",
    (const struct flag[]){
        {"by", "LIST",
         "Group by kind (default), name, class, gpu, stream, process, thread, rank, or all for one "
         "row"},
        {"every", "DURATION", "Give a time series with buckets of this length"},
        CLASS_FLAG,
        {"exclusive", NULL,
         "Add exclusive_ns: overlapping time goes to the span that started first"},
        {"total", NULL, "Add a table with one row for all that is selected"},
        {0}},
    TAKES_SELECTION | TAKES_OUTPUT | TAKES_MANY_FILES,
    run_active};

static bool run_info(struct invocation *invocation, GError **error)
{
    owned(job) job = expect_operands(invocation, 1, 1, error)
                         ? invocation_single_job(invocation, 0, error)
                         : NULL;
    owned(query) query = query_parse(
        flag_value(invocation, "environment") ? "info:environment" : "info", NULL, NULL);
    return job && print_answer(invocation, job, query, error);
}

const struct command info_command = {
    "info",
    "FILE",
    "What a file holds: versions, GPUs, processes, events and warnings",
    "Describes the whole file, whatever is selected. It includes the profiler's own diagnostics, "
    "and any rows that were skipped, repaired or not decoded.",
    "nspan info run.nsys-rep\nnspan info run.sqlite -f json",
    (const struct flag[]){{"environment", NULL,
                           "Also print the captured environment variables, which can hold secrets"},
                          {0}},
    TAKES_SELECTION | TAKES_OUTPUT,
    run_info};
