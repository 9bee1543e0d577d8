#include "analysis/health/reasons.h"

#include "base/text.h"

#include <string.h>

/** A pattern for the messages on a topic; or NULL. */
static const char *subject_of(enum topic topic)
{
    static const char *const subjects[TOPICS] = {
        [KIND_NVTX] = "No NVTX|NVTX profiling|of NVTX events",
        [KIND_OSRT] = "No OS runtime|OS runtime libraries profiling",
        [KIND_CPU] = "(Unable to configure|Collection of).*(scheduling|context switch) data",
        [KIND_MPI] = "\\bMPI\\b",
        [KIND_CUBLAS] = "cuBLAS",
        [KIND_CUDNN] = "cuDNN",
        [KIND_OPENMP] = "OpenMP",
        [KIND_OPENACC] = "OpenACC",
        [KIND_OPENGL] = "OpenGL",
        [KIND_OPENGL_GPU] = "OpenGL",
        [KIND_VULKAN] = "No Vulkan|Vulkan profiling",
        [TOPIC_CPU_SAMPLES] = "(Unable to configure|Collection of).*IP.* samples",
        [TOPIC_THREAD_ACTIVITY] = "(Unable to configure|Collection of).*IP.* samples",
        [TOPIC_GPU_METRICS] = "GPU [Mm]etrics",
    };
    bool is_cuda = topic == TOPIC_GPU_WORK || (size_t)topic <= KIND_API;
    return is_cuda ? "^(?!.*(Unified Memory|Buffers holding)).*(CUDA|CUPTI)" : subjects[topic];
}

static GRegex *compile(const char *pattern)
{
    return g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
}

/** 0 for a message that explains nothing. */
static int weight_of(int64_t severity, const char *text)
{
    if (severity != SEVERITY_ERROR && severity != SEVERITY_WARNING)
        return 0;
    /* The profiler says these of any process that it saw nothing of, or did not see exit. */
    bool is_routine = strstr(text, "might have") || strstr(text, "Does the process use");
    return severity == SEVERITY_ERROR ? 3 : is_routine ? 1 : 2;
}

char *profiler_reason(const struct trace *trace, enum topic topic, int64_t pid)
{
    enum { MOST_COLUMNS = 240 };
    const struct records *messages = trace_records(trace, RECORDS_DIAGNOSTICS);
    if (!subject_of(topic) || !messages->count)
        return NULL;
    g_autoptr(GRegex) subject = compile(subject_of(topic));
    const char *best = NULL;
    int most = 0;
    for (size_t row = 0; row < messages->count; row++) {
        const char *text = trace_text(trace, messages->field[DIAGNOSTIC_TEXT][row]);
        int64_t about = messages->field[DIAGNOSTIC_PID][row];
        int weight = weight_of(messages->field[DIAGNOSTIC_SEVERITY][row], text);
        if (weight > most && (pid == NO_VALUE || about <= 0 || about == pid) &&
            g_regex_match(subject, text, 0, NULL)) {
            best = text;
            most = weight;
        }
    }
    if (!best)
        return NULL;
    g_autofree char *line = g_strstrip(g_strndup(best, strcspn(best, "\n")));
    int length = (int)fitting_length(line, MOST_COLUMNS);
    return g_strdup_printf("The profiler said: \"%.*s%s\"", length, line,
                           line[length] ? "..." : "");
}

/** Any message on a topic shows that it was asked for. */
static bool profiler_was_asked(const struct trace *trace, enum topic topic)
{
    const struct records *messages = trace_records(trace, RECORDS_DIAGNOSTICS);
    if (!subject_of(topic) || !messages->count)
        return false;
    g_autoptr(GRegex) subject = compile(subject_of(topic));
    for (size_t row = 0; row < messages->count; row++)
        if (g_regex_match(subject, trace_text(trace, messages->field[DIAGNOSTIC_TEXT][row]), 0,
                          NULL))
            return true;
    return false;
}

char *explain_lack(const struct trace *trace, enum topic topic)
{
    bool is_work = topic == TOPIC_GPU_WORK || (size_t)topic < KIND_GRAPH;
    /* Whole graphs need a flag of their own, of which the messages say nothing. */
    if ((size_t)topic == KIND_GRAPH ||
        (!(is_work && trace_count(trace, LAUNCH_KIND_BITS)) && !profiler_was_asked(trace, topic)))
        return g_strdup(trace_advice(trace, topic));
    if (is_work && trace_count(trace, GPU_KIND_BITS))
        return g_strdup(
            "CUDA tracing was on, and `nspan stats -r health` shows if any are missing");
    g_autofree char *reason = profiler_reason(trace, topic, NO_VALUE);
    if (reason)
        return g_strdup_printf("the profiler was asked for %s. %s",
                               topic == TOPIC_GPU_WORK ? "it" : "them", reason);
    return g_strdup(is_work ? "CUDA tracing was on, but some systems, such as WSL, record only "
                              "the calls"
                            : "the profiler was asked for them; `nspan info` has its messages");
}

int64_t dropped_records(const char *message)
{
    if (!strstr(message, "dropped") || (!strstr(message, "CUPTI") && !strstr(message, "CUDA")))
        return 0;
    return g_ascii_strtoll(message + strcspn(message, "0123456789"), NULL, 10);
}
