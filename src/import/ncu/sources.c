#include "import/ncu/sources.h"

enum { MAX_LINE_BYTES = 1000, MAX_NAMESAKES = 256 };

struct source_file {
    char *path; /* without "." and ".." */
    GBytes *contents;
    GArray *line_starts; /* of uint32_t, and the size last; NULL until it is needed */
};

struct source_files {
    GHashTable *by_name; /* a path's last part to a GPtrArray of struct source_file */
};

static void source_file_destroy(void *pointer)
{
    struct source_file *file = pointer;
    g_free(file->path);
    g_bytes_unref(file->contents);
    g_clear_pointer(&file->line_starts, g_array_unref);
    g_free(file);
}

struct source_files *source_files_create(void)
{
    struct source_files *files = g_new(struct source_files, 1);
    files->by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    return files;
}

void source_files_destroy(struct source_files *files)
{
    g_hash_table_unref(files->by_name);
    g_free(files);
}

static char *plain_path(const char *path)
{
    g_autofree char *slashed = g_strdelimit(g_strdup(path), "\\", '/');
    return g_canonicalize_filename(slashed, "/");
}

void source_files_add(struct source_files *files, const char *path, struct protobuf contents)
{
    g_autofree char *plain = plain_path(path);
    const char *name = strrchr(plain, '/');
    GPtrArray *namesakes = g_hash_table_lookup(files->by_name, name);
    if (!namesakes) {
        namesakes = g_ptr_array_new_with_free_func(source_file_destroy);
        g_hash_table_insert(files->by_name, g_strdup(name), namesakes);
    }
    for (size_t i = 0; i < namesakes->len; i++) {
        const struct source_file *known = namesakes->pdata[i];
        if (strcmp(known->path, plain) == 0 &&
            g_bytes_get_size(known->contents) == protobuf_size(contents))
            return;
    }
    if (!protobuf_size(contents) || namesakes->len == MAX_NAMESAKES)
        return;
    struct source_file *file = g_new(struct source_file, 1);
    *file = (struct source_file){g_steal_pointer(&plain),
                                 g_bytes_new(contents.at, protobuf_size(contents))};
    g_ptr_array_add(namesakes, file);
}

struct source_match {
    struct source_file *file; /* or NULL */
    bool is_changed;          /* one of its path is there, with another size */
};

/** The profiler may have found the file in another folder; its name and size then tell it. */
static struct source_match find_source(const struct source_files *files, const char *path,
                                       int64_t size)
{
    g_autofree char *plain = plain_path(path);
    const GPtrArray *namesakes = g_hash_table_lookup(files->by_name, strrchr(plain, '/'));
    struct source_match match = {0};
    for (size_t i = 0; namesakes && i < namesakes->len; i++) {
        struct source_file *file = namesakes->pdata[i];
        bool has_path = strcmp(file->path, plain) == 0,
             has_size = g_bytes_get_size(file->contents) == (size_t)size;
        if (has_path && (has_size || !size))
            return (struct source_match){file};
        match.is_changed |= has_path;
        if (has_size)
            match.file = file;
    }
    return match;
}

/** False if the file is too short to have the line. */
static bool quote_line(struct source_file *file, int64_t line, struct strings *strings,
                       uint32_t *text)
{
    size_t size;
    const char *contents = g_bytes_get_data(file->contents, &size);
    if (!file->line_starts) {
        file->line_starts = g_array_new(FALSE, FALSE, sizeof(uint32_t));
        for (uint32_t at = 0; at <= size; at++)
            if (at == 0 || at == size || contents[at - 1] == '\n')
                g_array_append_val(file->line_starts, at);
    }
    if (line >= file->line_starts->len)
        return false;
    const char *start = contents + g_array_index(file->line_starts, uint32_t, line - 1),
               *end = contents + g_array_index(file->line_starts, uint32_t, line);
    end = start + MIN(end - start, MAX_LINE_BYTES);
    g_autofree char *copy = g_strndup(start, (size_t)(end - start));
    *text = strings_add(strings, g_strstrip(g_strdelimit(copy, "\t", ' ')));
    return true;
}

void source_files_quote(struct source_files *files, struct code *code, struct strings *strings)
{
    local(keys) matches = {2, sizeof(struct source_match)};
    for (uint32_t i = 0; i < code->places.count; i++) {
        struct code_place *place = code_place(code, i);
        if (!place->file)
            continue;
        uint32_t known = matches.count;
        struct source_match *match = keys_at(&matches, KEY(place->file, place->file_size));
        if (matches.count > known)
            *match = find_source(files, strings_get(strings, place->file), place->file_size);
        if (match->file && quote_line(match->file, place->line, strings, &place->text))
            place->source = SOURCE_PRESENT;
        else if (match->file || match->is_changed)
            place->source = SOURCE_CHANGED;
    }
}
