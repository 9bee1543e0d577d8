#include "record/request.h"

#include <string.h>

static const struct {
    const char *word;
    enum traced bit;
} traceable[] = {{"cuda", TRACE_CUDA},
                 {"nvtx", TRACE_NVTX},
                 {"osrt", TRACE_OS_CALLS},
                 {"sched", TRACE_SCHEDULING},
                 {"output", TRACE_OUTPUT}};

unsigned default_traced(void)
{
    return (NSPAN_RECORDS_CUDA ? TRACE_CUDA : 0) | TRACE_NVTX | TRACE_OS_CALLS | TRACE_SCHEDULING |
           TRACE_OUTPUT;
}

char *traced_words(unsigned traced)
{
    GString *words = g_string_new(traced ? NULL : "none");
    for (size_t i = 0; i < G_N_ELEMENTS(traceable); i++)
        if (traced & traceable[i].bit)
            g_string_append_printf(words, "%s%s", words->len ? "," : "", traceable[i].word);
    return g_string_free(words, FALSE);
}

bool request_trace(struct record_request *request, const char *word, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(traceable); i++) {
        if (strcmp(word, traceable[i].word) == 0) {
            request->traced |= traceable[i].bit;
            return traceable[i].bit & default_traced() ||
                   fail(error, ERROR_USAGE, "--trace %s: " BUILT_WITHOUT_CUDA, word);
        }
    }
    g_autofree char *known = traced_words(default_traced());
    return strcmp(word, "none") == 0 ||
           fail(error, ERROR_USAGE, "--trace: nspan cannot trace '%s'; choose from %s, or none",
                word, known);
}

bool request_capture_range(struct record_request *request, const char *text, GError **error)
{
    if (strcmp(text, "cudaProfilerApi") == 0) {
        request->trigger = TRIGGER_CUDA;
        return request->traced & TRACE_CUDA ||
               fail(error, ERROR_USAGE, "--capture-range %s needs cuda in --trace", text);
    }
    if (!g_str_has_prefix(text, "nvtx:") || !text[strlen("nvtx:")])
        return fail(error, ERROR_USAGE,
                    "--capture-range: '%s' is neither nvtx:NAME nor cudaProfilerApi", text);
    request->trigger = TRIGGER_NVTX;
    request->trigger_name = text + strlen("nvtx:");
    return request->traced & TRACE_NVTX ||
           fail(error, ERROR_USAGE, "--capture-range %s needs nvtx in --trace", text);
}

char *expand_output_name(const char *pattern, int pid, GError **error)
{
    g_autoptr(GString) name = g_string_new(NULL);
    for (const char *at = pattern; *at; at++) {
        if (*at != '%' || *++at == '%') {
            g_string_append_c(name, *at);
        } else if (*at == 'p') {
            g_string_append_printf(name, "%d", pid);
        } else if (*at == 'h') {
            g_string_append(name, g_get_host_name());
        } else if (g_str_has_prefix(at, "q{") && strchr(at, '}')) {
            g_autofree char *variable = g_strndup(at + 2, strcspn(at + 2, "}"));
            if (!g_getenv(variable)) {
                error_set(error, ERROR_USAGE, "-o: the environment variable %s is not set",
                          variable);
                return NULL;
            }
            g_string_append(name, g_getenv(variable));
            at = strchr(at, '}');
        } else {
            error_set(error, ERROR_USAGE, "-o: a %% must start %%p, %%h, %%q{VAR} or %%%%");
            return NULL;
        }
    }
    if (!g_str_has_suffix(name->str, ".sqlite"))
        g_string_append(name, ".sqlite");
    return g_string_free(g_steal_pointer(&name), FALSE);
}
