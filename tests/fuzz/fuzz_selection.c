/* What users type: a line with a report, one with a format, then selection words, one a line. */
#include "exercise.h"

#include "import/open.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct trace *trace;
    if (!trace) {
        trace = trace_open(g_getenv("NSPAN_FUZZ_TRACE"), NULL, NULL);
        trace_spans(trace, KIND_KERNEL, 0); /* a trace with loaded spans is never narrowed */
    }
    g_autofree char *text = g_strndup((const char *)data, size);
    g_auto(GStrv) lines = g_strsplit(text, "\n", 24);
    if (g_strv_length(lines) >= 2)
        exercise(trace, (const char *const *)lines + 2, lines[0], lines[1]);
    return 0;
}
