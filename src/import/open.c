#include "import/open.h"

#include "import/ncu/ncu.h"
#include "import/nsys/nsys.h"

#include <string.h>

static const struct capture_format {
    const char *magic;
    /** Owns `input`, even if it fails. */
    bool (*open)(struct trace *trace, struct input *input, GError **error);
    const char *refusal;
} formats[] = {
    {"SQLite format 3", nsys_open_export},
    {"NVIDIA Tegra Profiler Report", nsys_open_rep},
    {"NVR", ncu_import},
    {"\x28\xb5\x2f\xfd", ncu_import},
    {"\x1f\x8b", NULL, "is compressed with gzip; unpack it first"},
    {"PK\x03\x04", NULL, "is a zip archive; unpack it first"},
    {"\x89HDF", NULL, "is an HDF5 file; give the .nsys-rep, or export it with --type sqlite"},
    {"version https://git-lfs", NULL, "is a Git LFS pointer, not the capture; run git lfs pull"},
};

static bool has_extension(const char *name, const char *extension)
{
    const char *dot = strrchr(name, '.');
    return dot && g_ascii_strcasecmp(dot + 1, extension) == 0;
}

bool has_capture_extension(const char *name)
{
    return has_extension(name, "sqlite") || has_extension(name, "nsys-rep") ||
           has_extension(name, "qdrep");
}

static bool open_any(struct trace *trace, struct progress *progress, GError **error)
{
    owned(input) input = input_open(trace->path, progress, error);
    char head[32] = {0};
    if (!input || !input_read(input, 0, head, MIN(sizeof head, input->size), error))
        return false;
    for (const struct capture_format *format = formats; format < formats + G_N_ELEMENTS(formats);
         format++) {
        if (memcmp(head, format->magic, MIN(strlen(format->magic), input->size)) != 0)
            continue;
        return format->open ? format->open(trace, g_steal_pointer(&input), error)
                            : fail(error, ERROR_INPUT, "%s", format->refusal);
    }
    if (has_extension(trace->path, "qdstrm"))
        return fail(error, ERROR_INPUT,
                    "is a raw .qdstrm stream, not yet a report; convert it with `nsys import` or "
                    "QdstrmImporter of the release that captured it");
    return fail(error, ERROR_INPUT,
                "is not an Nsight capture; give a .sqlite export, .nsys-rep, .qdrep or .ncu-rep");
}

struct trace *trace_open(const char *path, struct progress *progress, GError **error)
{
    owned(trace) trace = trace_create(path);
    open_any(trace, progress, &trace->error);
    return trace_check(trace, error) ? g_steal_pointer(&trace) : NULL;
}
