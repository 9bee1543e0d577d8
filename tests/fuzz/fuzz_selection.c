/* What users type: a line with a report, one with a format, then selection words, one a line. */
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct job *job;
    if (!job) {
        owned(selector) everything = selector_create();
        job = job_create_single(g_getenv("NSPAN_FUZZ_TRACE"));
        engine_open(job, everything, NULL);
    }
    g_autofree char *text = g_strndup((const char *)data, size);
    g_auto(GStrv) lines = g_strsplit(text, "\n", 24);
    if (g_strv_length(lines) >= 2)
        exercise(job, (const char *const *)lines + 2, lines[0], lines[1]);
    return 0;
}
