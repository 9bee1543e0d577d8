#include "import/open.h"

#include "import/names.h"
#include "import/ncu/ncu.h"
#include "import/nsys/nsys.h"
#include "import/nvprof/nvprof.h"
#include "import/pytorch/pytorch.h"
#include "source/json/trace_events.h"
#include "source/sqlite/sqlite.h"

#include <string.h>
#include <unistd.h>

#define ZSTD_MAGIC "\x28\xb5\x2f\xfd"

#define SQLITE_MAGIC "SQLite format 3"

/** With NSPAN_READER=libsqlite3, an export is read without the page scanner. */
static bool open_database(struct trace *trace, struct input *input, GError **error)
{
    bool use_library = g_strcmp0(g_getenv("NSPAN_READER"), "libsqlite3") == 0;
    owned(input) file = input;
    owned(source) source = sqlite_source_open(
        file, use_library ? SQLITE_READER_LIBRARY : SQLITE_READER_FASTEST, error);
    if (!source)
        return false;
    return is_from_nvprof(source)
               ? nvprof_import(trace, source, error)
               : nsys_open_export(trace, g_steal_pointer(&file), g_steal_pointer(&source), error);
}

static const struct capture_format {
    const char *magic;
    /** Owns `input`, even if it fails. */
    bool (*open)(struct trace *trace, struct input *input, GError **error);
    const char *refusal;
    size_t offset; /* of the magic */
} formats[] = {
    {SQLITE_MAGIC, open_database},
    {"NVIDIA Tegra Profiler Report", nsys_open_rep},
    {"ustar", NULL, "is a tar archive; unpack it with `tar -xf`, and name the folder", 257},
    {"NVR", ncu_import},
    {ZSTD_MAGIC, ncu_import},
    {"\x1f\x8b", NULL, "is compressed twice; unpack it first"},
    {"PK\x03\x04", NULL, "is a zip archive; unpack it with `unzip` first"},
    {"7z\xbc\xaf\x27\x1c", NULL, "is a 7z archive; unpack it with `7z x` first"},
    {"\3757zXZ", NULL, "is compressed with xz; unpack it with `xz -d`, or use gzip or zstd"},
    {"BZh", NULL, "is compressed with bzip2; unpack it with `bzip2 -d`, or use gzip or zstd"},
    {"\x04\x22\x4d\x18", NULL,
     "is compressed with LZ4; unpack it with `lz4 -d`, or use gzip or zstd"},
    {"\x89HDF", NULL, "is an HDF5 file; give the .nsys-rep, or export it with --type sqlite"},
    {"version https://git-lfs", NULL, "is a Git LFS pointer, not the capture; run git lfs pull"},
};

/* JSON has no magic. */
static const struct capture_format trace_events = {.open = pytorch_import};

static void refuse_unknown(const char *path, const struct file_head *head, GError **error)
{
    struct capture_name name = capture_name_of(path);
    if (name.sort == NAMED_NVPROF && memcmp(head->bytes, "<?xml", strlen("<?xml")) == 0)
        error_set(error, ERROR_INPUT,
                  "is a session file of Visual Profiler, which holds no events; give a database "
                  "that `nvprof -o` wrote");
    else if (name.sort == NAMED_STREAM)
        error_set(error, ERROR_INPUT,
                  "is a raw .qdstrm stream, not yet a report; convert it with `nsys import` or "
                  "QdstrmImporter of the release that captured it");
    else if (name.sort == NAMED_OTHER || name.sort >= NAMED_ARCHIVE)
        error_set(error, ERROR_INPUT,
                  "is not an Nsight capture, a PyTorch trace or an nvprof database; give a .sqlite "
                  "export, .nsys-rep, .qdrep, .ncu-rep, .json or .nvvp");
    else
        error_set(error, ERROR_INPUT, "is damaged: it does not start as a %s file does; %s again",
                  name.extension, name.sort == NAMED_EXPORT ? "copy or export it" : "copy it");
}

/** NULL unless it is one that opens. A file that ends inside a magic is that format's to refuse. */
static const struct capture_format *find_format(const char *path, const struct file_head *head,
                                                GError **error)
{
    for (const struct capture_format *format = formats; format < formats + G_N_ELEMENTS(formats);
         format++) {
        size_t size = strlen(format->magic);
        if (memcmp(head->bytes + format->offset, format->magic,
                   format->open ? MIN(size, head->size) : size) != 0)
            continue;
        if (format->open)
            return format;
        error_set(error, ERROR_INPUT, "%s", format->refusal);
        return NULL;
    }
    if (starts_as_json(head))
        return &trace_events;
    refuse_unknown(path, head, error);
    return NULL;
}

static bool open_any(struct trace *trace, struct progress *progress, GError **error)
{
    owned(input) input = input_open(trace->path, progress, error);
    struct file_head head = {.size = input ? MIN(HEAD_SIZE, input->size) : 0};
    if (!input || !input_read(input, 0, head.bytes, head.size, error))
        return false;
    const char *compression = compression_of(&head);
    bool may_be_repz = g_strcmp0(compression, "zstd") == 0;
    if (compression && !unpack_head(input, &head, error))
        return false;
    const struct capture_format *format = find_format(trace->path, &head, error);
    if (!format)
        return false;
    /* A .ncu-repz and JSON are unpacked as they are read; the rest are not read from front to back.
     */
    if (!compression || (may_be_repz && format->open == ncu_import))
        return format->open(trace, g_steal_pointer(&input), error);
    struct input *contents =
        format == &trace_events ? g_steal_pointer(&input) : unpack_input(input, error);
    if (!contents || !format->open(trace, contents, error))
        return false;
    build_fact(trace, PART_FILE, false, "compression", compression);
    return true;
}

struct trace *trace_open(const char *path, struct progress *progress, GError **error)
{
    owned(trace) trace = trace_create(path);
    trace->progress = progress;
    open_any(trace, progress, &trace->error);
    return trace_check(trace, error) ? g_steal_pointer(&trace) : NULL;
}

enum standing capture_standing(const char *path)
{
    owned(input) input = input_open(path, NULL, NULL);
    if (!input)
        return access(path, R_OK) == 0 ? STANDING_NONE : STANDING_PROFILE; /* so that it fails */
    if (capture_name_of(path).sort == NAMED_JSON) {
        enum trace_likeness likeness = trace_likeness_of(input);
        return likeness == PYTORCH_TRACE ? STANDING_PROFILE
               : likeness == PLAIN_TRACE ? STANDING_RANGES
                                         : STANDING_NONE;
    }
    struct file_head head = {.size = MIN(HEAD_SIZE, input->size)};
    return input_read(input, 0, head.bytes, head.size, NULL) &&
                   (!compression_of(&head) || unpack_head(input, &head, NULL)) &&
                   memcmp(head.bytes, SQLITE_MAGIC, strlen(SQLITE_MAGIC)) == 0
               ? STANDING_PROFILE
               : STANDING_NONE;
}
