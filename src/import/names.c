#include "import/names.h"

#include <glib.h>
#include <string.h>

static const struct capture_name extensions[] = {
    {NAMED_SYSTEMS, ".nsys-rep"}, {NAMED_SYSTEMS, ".qdrep"},    {NAMED_EXPORT, ".sqlite"},
    {NAMED_COMPUTE, ".ncu-rep"},  {NAMED_COMPUTE, ".ncu-repz"}, {NAMED_STREAM, ".qdstrm"},
    {NAMED_ARCHIVE, ".zip"},      {NAMED_ARCHIVE, ".tar"},      {NAMED_ARCHIVE, ".tgz"},
    {NAMED_ARCHIVE, ".xz"},       {NAMED_ARCHIVE, ".bz2"},      {NAMED_ARCHIVE, ".7z"},
    {NAMED_ARCHIVE, ".lz4"},      {NAMED_JSON, ".json"},        {NAMED_NVPROF, ".nvvp"},
    {NAMED_NVPROF, ".nvprof"},    {NAMED_NVPROF, ".prof"},
};

/** Shortens `*length` by the extension, if the path has it there. */
static bool strip(const char *path, size_t *length, const char *extension)
{
    size_t size = strlen(extension);
    if (size > *length || g_ascii_strncasecmp(path + *length - size, extension, size) != 0)
        return false;
    *length -= size;
    return true;
}

struct capture_name capture_name_of(const char *path)
{
    size_t length = strlen(path);
    bool is_compressed = strip(path, &length, ".gz") || strip(path, &length, ".zst") ||
                         strip(path, &length, ".zstd");
    for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++)
        if (strip(path, &length, extensions[i].extension))
            return (struct capture_name){extensions[i].sort, extensions[i].extension, length,
                                         is_compressed};
    return (struct capture_name){NAMED_OTHER, NULL, length, is_compressed};
}
