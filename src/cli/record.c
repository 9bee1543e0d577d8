#include "cli/printer.h"

#include "base/text.h"
#include "base/units.h"
#include "cli/limits.h"
#include "record/recorder.h"
#include "reports/parse.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { USUAL_SAMPLE_HZ = 1000, MOST_SAMPLE_HZ = 20000, USUAL_THRESHOLD_NS = 10000 };
enum { USUAL_INTERVAL_NS = 1000000, LEAST_INTERVAL_NS = 100000, SHOWN_FUNCTIONS = 5 };

static void prepare_child(void)
{
    restore_process_limits();
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
}

static bool read_time(const struct invocation *invocation, const char *flag, int64_t least,
                      int64_t *ns, GError **error)
{
    const char *text = flag_value(invocation, flag);
    if (!text)
        return true;
    /* Elsewhere a bare number is nanoseconds, and to nsys it is seconds. */
    if (!parse_time(text, ns, NULL) || *ns > MAX_TIME / 2 ||
        (*ns && !g_str_has_suffix(text, "s") && !g_str_has_suffix(text, "S")))
        return fail(error, ERROR_USAGE, "--%s: '%s' is not a length of time, such as 10s or 500us",
                    flag, text);
    return *ns >= least || fail(error, ERROR_USAGE, "--%s: the least is %s", flag,
                                readable_duration((double)least).text);
}

static bool read_sampling(const struct invocation *invocation, struct record_request *request,
                          GError **error)
{
    const char *mode = flag_value(invocation, "sample") ?: "cpu",
               *rate = flag_value(invocation, "sample-rate");
    if (strcmp(mode, "none") == 0)
        return !rate || fail(error, ERROR_USAGE, "--sample-rate contradicts --sample none");
    if (strcmp(mode, "cpu") != 0)
        return fail(error, ERROR_USAGE, "--sample: '%s' is neither cpu nor none", mode);
    request->sample_hz = USUAL_SAMPLE_HZ;
    return !rate || parse_integer(rate, 1, MOST_SAMPLE_HZ, &request->sample_hz, NULL) ||
           fail(error, ERROR_USAGE, "--sample-rate: '%s' is not a number from 1 to %d", rate,
                MOST_SAMPLE_HZ);
}

static bool read_request(const struct invocation *invocation, struct record_request *request,
                         GError **error)
{
    g_autoptr(GPtrArray) traced = flag_list(invocation, "trace");
    request->traced = traced->len ? 0 : default_traced();
    for (size_t i = 0; i < traced->len; i++)
        if (!request_trace(request, traced->pdata[i], error))
            return false;
    const char *graphs = flag_value(invocation, "cuda-graph-trace") ?: "graph";
    request->traces_graph_nodes = strcmp(graphs, "node") == 0;
    if (!request->traces_graph_nodes && strcmp(graphs, "graph") != 0)
        return fail(error, ERROR_USAGE, "--cuda-graph-trace: '%s' is neither graph nor node",
                    graphs);
    const char *range = flag_value(invocation, "capture-range");
    if (range && flag_value(invocation, "delay"))
        return fail(error, ERROR_USAGE, "give --delay or --capture-range, not both");
    return (!range || request_capture_range(request, range, error)) &&
           read_sampling(invocation, request, error) &&
           read_time(invocation, "os-threshold", 0, &request->os_threshold_ns, error) &&
           read_time(invocation, "gpu-metrics-interval", LEAST_INTERVAL_NS,
                     &request->metric_interval_ns, error) &&
           read_time(invocation, "delay", 0, &request->delay_ns, error) &&
           read_time(invocation, "duration", 1, &request->duration_ns, error);
}

static struct destination *open_output(const char *pattern, int pid, GError **error)
{
    g_autofree char *name = expand_output_name(pattern, pid, error);
    if (name && (*name == '@' || (g_file_test(name, G_FILE_TEST_EXISTS) &&
                                  !g_file_test(name, G_FILE_TEST_IS_REGULAR)))) {
        error_set(error, ERROR_USAGE, "-o: %s must be a regular file", name);
        return NULL;
    }
    return name ? destination_open(name, error) : NULL;
}

/** In the words of `health`'s notes, so that the verdict does not repeat them. */
static void tell_remarks(const struct invocation *invocation, const GArray *remarks)
{
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < remarks->len; i++) {
        const struct remark *remark = &g_array_index(remarks, struct remark, i);
        g_ptr_array_add(
            notes, remark->pid ? g_strdup_printf("process %d: %s", (int)remark->pid, remark->text)
                               : g_strdup(remark->text));
    }
    tell_notes(invocation, notes);
}

/** On stderr, as stdout is the program's. A recording that allows no answer is no failure. */
static void print_report(struct invocation *invocation, const char *path, const char *report)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *word = shell_word(path);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    owned(job) job = job_create((char *[]){(char *)path}, 1, NULL, &error);
    owned(query) query = query_parse(report, NULL, NULL);
    if (strcmp(report, "summary") == 0)
        query_set(query, "files", word, NULL);
    owned(printer) printer =
        job ? printer_create(invocation, job, "-", NULL, FORMAT_COLUMN, &error) : NULL;
    if (printer && strcmp(report, "functions") == 0)
        printer->limit = SHOWN_FUNCTIONS;
    g_autoptr(GPtrArray) queries = g_ptr_array_new();
    g_ptr_array_add(queries, query);
    puts("");
    fflush(stdout);
    if (!printer || !print_answers(invocation, job, queries, &printer, &error) ||
        !printer_finish(printer, &error))
        tell("note: no verdict: %s", error ? error->message : "it cannot be written");
}

/** What is left of a run once the recorder has gone, and Ctrl-C ends nspan again. */
struct finished_run {
    char *path;
    bool has_gpu_work, has_samples;
};

static bool record_program(struct invocation *invocation, const struct record_request *request,
                           struct finished_run *run, GError **error)
{
    owned(recorder) recorder = recorder_create(request, error);
    if (!recorder)
        return false;
    const struct outcome *outcome = recorder_outcome(recorder);
    owned(destination) output =
        open_output(flag_value(invocation, "output") ?: "nspan-%p", outcome->pid, error);
    if (!output)
        return false;
    bool is_written = recorder_run(recorder, error) &&
                      recorder_write(recorder, output->partial_path, output->name, error) &&
                      destination_finish(output, 0, error);
    tell_remarks(invocation, outcome->remarks);
    if (is_written && !flag_value(invocation, "quiet"))
        tell("wrote %s%s", output->name,
             recorder_is_running(recorder) ? "; the program goes on" : "");
    invocation->program_status = recorder_wait(recorder);
    *run =
        (struct finished_run){g_strdup(output->name), outcome->has_gpu_work, outcome->has_samples};
    return is_written;
}

static bool run_record(struct invocation *invocation, GError **error)
{
    g_autoptr(GPtrArray) metrics = flag_list(invocation, "gpu-metrics");
    struct record_request request = {.os_threshold_ns = USUAL_THRESHOLD_NS,
                                     .gpu_metrics = metrics,
                                     .metric_interval_ns = USUAL_INTERVAL_NS,
                                     .prepare_child = prepare_child};
    if (!expect_operands(invocation, 1, SIZE_MAX, error) ||
        !read_request(invocation, &request, error))
        return false;
    g_ptr_array_add(invocation->operands, NULL);
    request.command = (char **)invocation->operands->pdata;
    if (!(default_traced() & TRACE_CUDA) && !flag_value(invocation, "trace") &&
        !flag_value(invocation, "quiet"))
        tell("note: " BUILT_WITHOUT_CUDA);
    struct finished_run run = {0};
    bool is_written = record_program(invocation, &request, &run, error);
    g_autofree char *path = run.path;
    if (!is_written || flag_value(invocation, "quiet"))
        return is_written;
    print_report(invocation, path, run.has_gpu_work ? "why" : "summary");
    if (!run.has_gpu_work && run.has_samples)
        print_report(invocation, path, "functions");
    return true;
}

const struct command record_command = {
    "record",
    "[OPTION...] -- PROGRAM [ARGUMENT...]",
    "Run a program, capture it, and give the verdict",
    "Records the program and all that it starts into a SQLite file that every other command reads. "
    "Then it prints the verdict to stderr, and exits with the program's status. CUDA recording is "
    "unverified: it has never run on a real GPU.",
    "nspan record -- ./train\nnspan record -o train --delay 1ms --duration 10s -- ./train --epochs "
    "3",
    (const struct flag[]){
        {"output", "FILE",
         "Where to write; %p is the pid, %h the host, %q{VAR} a variable (default nspan-%p.sqlite)",
         'o'},
        {"trace", "LIST", "Some of cuda, nvtx, osrt, sched and output (default all), or none", 't'},
        {"cuda-graph-trace", "graph|node",
         "Record each CUDA graph as a whole (default), or its nodes"},
        {"sample", "cpu|none", "Whether to sample the CPU's stacks (default cpu)"},
        {"sample-rate", "HZ", "Samples a second of each running thread (default 1000)"},
        {"gpu-metrics", "LIST",
         "Sample the GPUs' counters: default, or names from `nspan pm metrics`"},
        {"gpu-metrics-interval", "DURATION", "The time between those samples (default 1ms)"},
        {"os-threshold", "DURATION", "Leave out shorter OS calls (default 10us)"},
        {"delay", "DURATION", "Start recording this long after the program"},
        {"duration", "DURATION", "Stop recording after this long; the program goes on"},
        {"capture-range", "RANGE",
         "Record only during the first range nvtx:NAME, or with cudaProfilerApi from "
         "cudaProfilerStart to cudaProfilerStop"},
        {0}},
    0,
    run_record,
    .runs_program = true};
