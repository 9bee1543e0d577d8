/* The export's table of strings. */
#include "import/record_reader.h"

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

    g_autofree uint32_t *order = sorted_rows(rows.count, rows.field[0], NULL);
    importer->string_count = rows.count;
    importer->string_ids = g_new(int64_t, rows.count);
    importer->strings = g_new(uint32_t, rows.count);
    importer->call_names = g_new(uint32_t, rows.count);
    for (size_t i = 0; i < rows.count; i++) {
        importer->string_ids[i] = rows.field[0][order[i]];
        importer->strings[i] = rows.field[1][order[i]];
        importer->call_names[i] = without_version(importer->trace->strings, importer->strings[i]);
    }
    return true;
}
