#include "import/nsys/strings.h"

#include "import/nsys/record_reader.h"

#include <string.h>

/** cudaLaunchKernel_v7000 is cudaLaunchKernel, but cuMemAlloc_v2 is a function's real name. */
static uint32_t without_version(struct strings *pool, uint32_t string)
{
    const char *text = strings_get(pool, string), *suffix = strrchr(text, '_');
    if (!suffix || suffix[1] != 'v')
        return string;
    size_t digits = strspn(suffix + 2, "0123456789");
    return digits >= 4 && !suffix[2 + digits] ? strings_intern(pool, text, suffix - text) : string;
}

bool import_strings(struct importer *importer, GError **error)
{
    static const struct record_table table = {"StringIds", {{"id"}, {"value", FIELD_STRING}}};
    if (importer->has_strings)
        return true;
    importer->has_strings = true;
    local(records) rows = {0};
    if (!read_records(importer, &table, &rows, error))
        return false;

    int64_t largest = -1;
    for (size_t row = 0; row < rows.count; row++)
        largest = MAX(largest, rows.field[0][row]);
    importer->direct_count = MIN(largest, 4 * (int64_t)rows.count + (1 << 20)) + 1;
    importer->direct = g_new0(struct file_string, importer->direct_count);
    importer->scattered = (struct keys){1, sizeof(struct file_string)};
    for (size_t row = 0; row < rows.count; row++) {
        uint32_t text = rows.field[1][row];
        const int64_t *id = &rows.field[0][row];
        struct file_string *string = (uint64_t)*id < importer->direct_count
                                         ? &importer->direct[*id]
                                         : keys_at(&importer->scattered, id);
        importer->has_long_string |= strlen(trace_text(importer->trace, text)) > MAX_NAME_BYTES;
        *string =
            (struct file_string){text + 1, without_version(importer->trace->strings, text) + 1};
    }
    return true;
}
