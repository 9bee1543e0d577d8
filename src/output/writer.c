#include "output/writer.h"

#include "base/text.h"
#include "base/units.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { SCREENFUL = 25, FLUSH_SIZE = 1 << 16 };

struct writer_options writer_options_for(FILE *file, const struct format *format)
{
    struct writer_options options = {*format, .is_terminal = is_terminal(file)};
    struct winsize size;
    int64_t columns = 100;
    if (!parse_integer(g_getenv("COLUMNS") ?: "", 20, 10000, &columns, NULL) &&
        options.is_terminal && ioctl(fileno(file), TIOCGWINSZ, &size) == 0 && size.ws_col >= 20)
        columns = size.ws_col;
    options.width = columns;
    options.has_colour = options.is_terminal && !*(g_getenv("NO_COLOR") ?: "") &&
                         g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    return options;
}

static void flush(struct writer *writer)
{
    if (!writer->file)
        return;
    if (!writer->failure && (fwrite(writer->pending->str, 1, writer->pending->len, writer->file) !=
                                 writer->pending->len ||
                             fflush(writer->file) != 0))
        writer->failure = errno;
    g_string_truncate(writer->pending, 0);
}

void writer_end_table(struct writer *writer)
{
    if (!writer->table)
        return;
    (format_is_for_people(writer->options.format.type) ? grid_end : records_end)(writer);
    g_clear_pointer(&writer->table, table_destroy);
    g_clear_pointer(&writer->key, g_free);
    g_ptr_array_set_size(writer->titles, 0);
    flush(writer);
}

char *writer_key(const struct writer *writer, const struct table *table)
{
    return !writer->section ? g_strdup(table->spec.name)
                            : g_strconcat(writer->section, writer->section_has_several ? "." : NULL,
                                          table->spec.name, NULL);
}

static void begin_table(struct sink *sink, const struct table *table)
{
    struct writer *writer = (struct writer *)sink;
    const struct writer_options *options = &writer->options;
    g_autofree char *key = writer_key(writer, table);
    if (g_strcmp0(key, writer->key) == 0 && table->column_count == writer->table->column_count)
        return;
    writer_end_table(writer);
    writer->key = g_steal_pointer(&key);
    writer->table = table_create(&table->spec, writer->copies->texts, NO_VALUE);
    writer->table->is_streaming = table->is_streaming;
    writer->style = style_of(&options->format, table, options->is_terminal);
    for (size_t i = 0; i < table->column_count; i++) {
        GString *title = g_string_new(NULL);
        render_title(title, &writer->style, &table->columns[i]);
        g_ptr_array_add(writer->titles, g_string_free(title, FALSE));
    }
    bool is_on_screen = options->is_terminal && format_is_for_people(options->format.type) &&
                        table->spec.flags & TABLE_RANKED;
    writer->row_limit = table->spec.flags & TABLE_WHOLE ? SIZE_MAX
                        : options->limit                ? options->limit
                        : is_on_screen                  ? SCREENFUL
                                                        : SIZE_MAX;
    writer->rows = 0;
    writer->was_cut = false;
    (format_is_for_people(options->format.type) ? grid_begin : records_begin)(writer);
}

static bool add_row(struct sink *sink, const struct cell *cells)
{
    struct writer *writer = (struct writer *)sink;
    if ((writer->was_cut = writer->rows == writer->row_limit))
        return false;
    (format_is_for_people(writer->options.format.type) ? grid_add : records_add)(writer, cells);
    writer->rows++;
    if (writer->pending->len >= FLUSH_SIZE)
        flush(writer);
    return !writer->failure;
}

struct writer *writer_create(FILE *file, const struct writer_options *options)
{
    struct writer *writer = g_new(struct writer, 1);
    *writer = (struct writer){{begin_table, add_row},
                              *options,
                              file,
                              g_string_new(NULL),
                              .copies = result_create(),
                              .titles = g_ptr_array_new_with_free_func(g_free)};
    const struct format *format = &options->format;
    if (format->type == FORMAT_JSON && options->has_status)
        g_string_append(writer->pending, "{\"tables\": ");
    if (format->type != FORMAT_HDOC)
        return writer;
    begin_html_document(writer->pending, *format->title ? format->title : "nspan");
    if (*format->css) {
        append_html(g_string_append(writer->pending, "<link rel=\"stylesheet\" href=\""),
                    format->css);
        g_string_append(writer->pending, "\">\n");
    }
    g_string_append(writer->pending, "</head>\n<body>\n");
    return writer;
}

void writer_set_section(struct writer *writer, const char *name, bool has_several_tables)
{
    if (name != writer->section)
        writer_end_table(writer);
    writer->section = name;
    writer->section_has_several = has_several_tables;
}

void writer_add_notes(struct writer *writer, const GPtrArray *notes)
{
    enum format_type type = writer->options.format.type;
    writer_end_table(writer);
    for (size_t i = 0; (type == FORMAT_HDOC || type == FORMAT_MARKDOWN) && i < notes->len; i++)
        append_note(writer->pending, type, notes->pdata[i]);
}

static void append_status(struct writer *writer, const json_t *status)
{
    bool is_line = writer->options.format.type == FORMAT_JSONL;
    g_autofree char *text = json_dumps(status, JSON_ENSURE_ASCII | (is_line ? 0 : JSON_INDENT(2)));
    /* In JSON, its members continue the object that the tables began. */
    g_string_append_printf(writer->pending, "%c%s\n", is_line ? '{' : ',', text + 1);
}

int writer_finish(struct writer *writer, const json_t *status)
{
    writer_end_table(writer);
    if (writer->options.format.type == FORMAT_HDOC)
        g_string_append(writer->pending, "</body>\n</html>\n");
    if (writer->options.format.type == FORMAT_JSON) {
        bool is_object = writer->options.has_several_tables;
        g_string_append(writer->pending,
                        writer->table_count ? (is_object ? "\n}" : "") : (is_object ? "{}" : "[]"));
        g_string_append(writer->pending, writer->options.has_status ? "" : "\n");
    }
    if (writer->options.has_status)
        append_status(writer, status);
    flush(writer);
    return writer->failure;
}

void writer_destroy(struct writer *writer)
{
    if (!writer)
        return;
    writer->file = NULL;
    writer_end_table(writer);
    g_string_free(writer->pending, TRUE);
    g_ptr_array_unref(writer->titles);
    result_destroy(writer->copies);
    g_free(writer);
}
