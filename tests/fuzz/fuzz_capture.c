/* Any file. Its seeds decide whether it fuzzes the page scanner or another decoder. */
#include "exercise.h"

#include "reports/registry.h"

#include <stdlib.h>
#include <unistd.h>

static char *path;

static void remove_file(void)
{
    unlink(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static int descriptor;
    static size_t reports;
    if (!path) {
        descriptor = g_file_open_tmp("nspan-fuzz-XXXXXX", &path, NULL);
        atexit(remove_file);
        while (report_at(reports))
            reports++;
    }
    if (pwrite(descriptor, data, size, 0) != (ssize_t)size ||
        ftruncate(descriptor, (off_t)size) != 0)
        abort();
    owned(job) job = job_create_single(path);
    owned(selector) everything = selector_create();
    if (!engine_open(job, everything, NULL))
        return 0;

    /* A few reports each time keep the fuzzer fast; the input's bytes choose which. */
    g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
    g_autoptr(GRand) random = g_rand_new_with_seed(g_bytes_hash(bytes));
    const char *words[] = {g_rand_int_range(random, 0, 3) ? NULL : "--time", "+1/+900",
                           "--exclude-overhead", "--fold-names", NULL};
    exercise(job, words, "summary", "column");
    exercise(job, words, "info", "json");
    for (int i = 0; i < 6; i++)
        exercise(job, words, report_at(g_rand_int_range(random, 0, (int)reports))->name,
                 i % 2 ? "csv" : "table");
    return 0;
}
