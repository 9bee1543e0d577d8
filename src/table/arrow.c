#include "table/arrow.h"

#include "base/memory.h"
#include "table/meaning.h"

#include <string.h>

/** A column of the stream: the cells of one type in a column of the table. */
struct arrow_field {
    size_t column;
    enum cell_type type; /* CELL_REAL takes integers too */
    bool is_extra;       /* the texts of a column that also has numbers */
};

struct table_stream {
    const struct table *table;
    GBytes *owner;
    GArray *fields; /* of struct arrow_field */
    bool is_read;
};

/** The type of a column without values, so that an empty table has the schema of a full one. */
static enum cell_type expected_type(const struct column *column)
{
    if (column->type == COLUMN_TEXT || column->type == COLUMN_JSON || column->type == COLUMN_STRIP)
        return CELL_TEXT;
    return column->type == COLUMN_PERCENT || column->type == COLUMN_REAL ||
                   column->type == COLUMN_RATE || column->fold == FOLD_RATIO ||
                   column->fold == FOLD_MEAN || column->fold == FOLD_MEDIAN ||
                   column->fold == FOLD_DEVIATION
               ? CELL_REAL
               : CELL_INTEGER;
}

static GArray *list_fields(const struct table *table)
{
    GArray *fields = g_array_new(FALSE, FALSE, sizeof(struct arrow_field));
    for (size_t column = 0; column < table->column_count; column++) {
        const struct column_values *values = &table->values[column];
        bool has[CELL_DISTRIBUTION + 1] = {0};
        has[values->type] = !values->types;
        for (size_t row = 0; values->types && row < table->row_count; row++)
            has[column_values_type(values, row)] = true;
        enum cell_type type = has[CELL_REAL]      ? CELL_REAL
                              : has[CELL_INTEGER] ? CELL_INTEGER
                              : has[CELL_TEXT]    ? CELL_TEXT
                                                  : expected_type(&table->columns[column]);
        g_array_append_vals(fields, &(struct arrow_field){column, type}, 1);
        if (has[CELL_TEXT] && type != CELL_TEXT)
            g_array_append_vals(fields, &(struct arrow_field){column, CELL_TEXT, true}, 1);
    }
    return fields;
}

static char *name_of(const struct table *table, struct arrow_field field)
{
    GString *name = g_string_new(table->columns[field.column].name);
    for (size_t i = 0; field.is_extra && i < table->column_count;)
        if (strcmp(table->columns[i++].name, name->str) == 0) {
            g_string_append(name, "_text");
            i = 0;
        }
    return g_string_free(name, FALSE);
}

/* A consumer may move a child out of its parent, so each schema and array owns all that it uses. */

static void release_schema(struct ArrowSchema *schema)
{
    for (int64_t i = 0; i <= schema->n_children; i++) {
        struct ArrowSchema *part =
            i < schema->n_children ? schema->children[i] : schema->dictionary;
        if (part && part->release)
            part->release(part);
        g_free(part);
    }
    g_free(schema->children);
    g_free((char *)schema->name);
    g_free((char *)schema->metadata);
    schema->release = NULL;
}

static struct ArrowSchema *create_field(const char *format, char *name)
{
    struct ArrowSchema *field = g_new(struct ArrowSchema, 1);
    *field =
        (struct ArrowSchema){format, name, .flags = ARROW_FLAG_NULLABLE, .release = release_schema};
    return field;
}

static char *metadata_of(const struct column *column)
{
    const char *texts[] = {"type", column_type_name(column->type), "unit",
                           column_unit(column->type)};
    int32_t pairs = *texts[3] ? 2 : 1;
    GString *bytes = g_string_new_len((const char *)&pairs, sizeof pairs);
    for (int32_t i = 0; i < 2 * pairs; i++) {
        int32_t length = (int32_t)strlen(texts[i]);
        g_string_append(g_string_append_len(bytes, (const char *)&length, sizeof length), texts[i]);
    }
    return g_string_free(bytes, FALSE);
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema)
{
    static const char *const formats[] = {
        [CELL_INTEGER] = "l", [CELL_REAL] = "g", [CELL_TEXT] = "i"};
    const struct table_stream *own = stream->private_data;
    *schema = (struct ArrowSchema){"+s", g_strdup(""), .n_children = own->fields->len,
                                   g_new(struct ArrowSchema *, own->fields->len),
                                   .release = release_schema};
    for (size_t i = 0; i < own->fields->len; i++) {
        struct arrow_field field = g_array_index(own->fields, struct arrow_field, i);
        struct ArrowSchema *child = create_field(formats[field.type], name_of(own->table, field));
        child->metadata = metadata_of(field.is_extra ? &(struct column){.type = COLUMN_TEXT}
                                                     : &own->table->columns[field.column]);
        child->dictionary = field.type == CELL_TEXT ? create_field("U", g_strdup("")) : NULL;
        schema->children[i] = child;
    }
    return 0;
}

struct array_memory {
    GBytes *owner;
    const void *buffers[3];
    void *own[3]; /* those of the buffers that are not the table's */
};

static void release_array(struct ArrowArray *array)
{
    for (int64_t i = 0; i <= array->n_children; i++) {
        struct ArrowArray *part = i < array->n_children ? array->children[i] : array->dictionary;
        if (part && part->release)
            part->release(part);
        g_free(part);
    }
    struct array_memory *memory = array->private_data;
    for (size_t i = 0; i < G_N_ELEMENTS(memory->own); i++)
        g_free(memory->own[i]);
    g_bytes_unref(memory->owner);
    g_free(memory);
    g_free(array->children);
    array->release = NULL;
}

static void array_init(struct ArrowArray *array, size_t length, int buffers, GBytes *owner)
{
    struct array_memory *memory = g_new0(struct array_memory, 1);
    memory->owner = g_bytes_ref(owner);
    *array = (struct ArrowArray){(int64_t)length, .n_buffers = buffers, .buffers = memory->buffers,
                                 .release = release_array, memory};
}

static void *add_buffer(struct ArrowArray *array, size_t index, size_t count, size_t item_size)
{
    struct array_memory *memory = array->private_data;
    return (void *)(memory->buffers[index] = memory->own[index] =
                        array_resize(NULL, count, item_size));
}

static int compare_strings(const void *a, const void *b, void *texts)
{
    return strcmp(strings_get(texts, *(const uint32_t *)a),
                  strings_get(texts, *(const uint32_t *)b));
}

/** Sets the place of each of the strings (uint32_t) in `used`. */
static struct ArrowArray *create_dictionary(const struct table_stream *stream, GArray *used,
                                            uint32_t *places)
{
    struct strings *texts = stream->table->texts;
    g_array_sort_with_data(used, compare_strings, texts);
    size_t size = 0;
    for (size_t i = 0; i < used->len; i++)
        size += strlen(strings_get(texts, g_array_index(used, uint32_t, i)));
    struct ArrowArray *array = g_new(struct ArrowArray, 1);
    array_init(array, used->len, 3, stream->owner);
    int64_t *offsets = add_buffer(array, 1, used->len + 1, sizeof *offsets);
    char *bytes = add_buffer(array, 2, size + 1, 1);
    offsets[0] = 0;
    for (uint32_t place = 0; place < used->len; place++) {
        uint32_t string = g_array_index(used, uint32_t, place);
        offsets[place + 1] = g_stpcpy(bytes + offsets[place], strings_get(texts, string)) - bytes;
        places[string] = place;
    }
    return array;
}

static void add_texts(struct ArrowArray *array, const struct table_stream *stream,
                      const struct column_values *values)
{
    size_t rows = array->length;
    uint32_t *indices = add_buffer(array, 1, rows, sizeof *indices);
    g_autofree uint32_t *places = g_new0(uint32_t, strings_count(stream->table->texts));
    g_autoptr(GArray) used = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (size_t row = 0; row < rows; row++) {
        bool is_text = column_values_type(values, row) == CELL_TEXT;
        indices[row] = is_text ? (uint32_t)values->data[row].integer : 0;
        if (is_text && !places[indices[row]]) {
            places[indices[row]] = 1;
            g_array_append_val(used, indices[row]);
        }
    }
    array->dictionary = create_dictionary(stream, used, places);
    for (size_t row = 0; row < rows; row++)
        indices[row] = places[indices[row]];
}

/** Of a column that mixes types: the rows with texts, or else those with numbers. */
static void add_validity(struct ArrowArray *array, const struct column_values *values,
                         bool of_texts)
{
    size_t rows = array->length, size = (rows + 63) / 64 * 8;
    uint8_t *validity = memset(add_buffer(array, 0, size, 1), 0, size);
    for (size_t row = 0; row < rows; row++) {
        enum cell_type type = column_values_type(values, row);
        validity[row / 8] |= (type != CELL_NULL && (type == CELL_TEXT) == of_texts) << row % 8;
    }
}

/** The bitmap is whole words, and has no bit set past the last row. */
static size_t count_values(const uint8_t *validity, size_t rows)
{
    size_t count = 0;
    for (size_t row = 0; row < rows; row += 64) {
        uint64_t word;
        memcpy(&word, validity + row / 8, sizeof word);
        count += __builtin_popcountll(word);
    }
    return count;
}

static struct ArrowArray *create_column(const struct table_stream *stream, struct arrow_field field)
{
    const struct table *table = stream->table;
    const struct column_values *values = &table->values[field.column];
    struct ArrowArray *array = g_new(struct ArrowArray, 1);
    array_init(array, table->row_count, 2, stream->owner);
    array->buffers[0] = values->validity;
    if (values->types)
        add_validity(array, values, field.type == CELL_TEXT);
    array->null_count =
        (int64_t)(table->row_count - count_values(array->buffers[0], table->row_count));
    if (field.type == CELL_TEXT) {
        add_texts(array, stream, values);
    } else if (table->row_count && (!values->types || field.type == CELL_INTEGER)) {
        array->buffers[1] = values->data;
    } else {
        double *reals = add_buffer(array, 1, table->row_count, sizeof *reals);
        for (size_t row = 0; row < table->row_count; row++)
            reals[row] = cell_number(table_cell(table, row, field.column));
    }
    return array;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *batch)
{
    struct table_stream *own = stream->private_data;
    *batch = (struct ArrowArray){0};
    if (own->is_read)
        return 0;
    own->is_read = true;
    array_init(batch, own->table->row_count, 1, own->owner);
    batch->n_children = own->fields->len;
    batch->children = g_new(struct ArrowArray *, own->fields->len);
    for (size_t i = 0; i < own->fields->len; i++)
        batch->children[i] = create_column(own, g_array_index(own->fields, struct arrow_field, i));
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream G_GNUC_UNUSED)
{
    return NULL;
}

static void release_stream(struct ArrowArrayStream *stream)
{
    struct table_stream *own = stream->private_data;
    g_array_unref(own->fields);
    g_bytes_unref(own->owner);
    g_free(own);
    stream->release = NULL;
}

void table_to_arrow(const struct table *table, GBytes *owner, struct ArrowArrayStream *stream)
{
    struct table_stream *own = g_new(struct table_stream, 1);
    *own = (struct table_stream){table, g_bytes_ref(owner), list_fields(table)};
    *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, own};
}
