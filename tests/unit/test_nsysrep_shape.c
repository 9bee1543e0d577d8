/* Shapes against their slow twin: padding an event beyond SHAPE_MAX_SIZE makes it be parsed. */
#include "base/numbers.h"
#include "base/parallel.h"
#include "report_support.h"
#include "report_wire.h"
#include "report_writer.h"
#include "source/nsysrep/nsysrep.h"
#include "source/nsysrep/shape.h"
#include "support.h"

#include <glib/gstdio.h>

/** The layout of an event depends on one sequence and its values on another. */
struct dice {
    GRand *layout, *values;
};

static void put_random_text(GString *out, unsigned number, size_t size, struct dice dice)
{
    static const char letters[] = "abcdefg\xc3";
    g_autofree char *text = g_strnfill(size, letters[g_rand_int_range(dice.values, 0, 8)]);
    put_bytes(out, number, text, size);
}

static void put_random_field(GString *out, unsigned number, struct dice dice)
{
    int roll = g_rand_int_range(dice.layout, 0, 60), size = g_rand_int_range(dice.layout, 1, 9);
    if (roll == 0) {
        put_random_text(out, number, size, dice);
    } else if (roll == 1) {
        put_varint(out, number << 3 | PROTOBUF_FIXED32);
        g_string_append_printf(out, "%04d", g_rand_int_range(dice.values, 0, 9999));
    } else if (roll == 2) {
        put_integer(out, number, -(uint64_t)g_rand_int(dice.values));
    } else if (roll > 52) {
        put_integer(out, number, 5 + !g_rand_int_range(dice.values, 0, 300));
    } else if (roll > 45) {
        put_integer(out, number, g_rand_int_range(dice.values, 0, 128));
    } else if (roll > 10) {
        uint64_t bits = (uint64_t)g_rand_int(dice.values) << 32 | g_rand_int(dice.values);
        put_integer(out, number, (bits | UINT64_C(1) << 63) >> (64 - 7 * size));
    }
}

static void put_random_details(GString *fields, struct dice dice)
{
    static const unsigned numbers[] = {101, 102, 105};
    g_autoptr(GString) details = g_string_new(NULL);
    for (unsigned number = 1; number <= 12; number++)
        put_random_field(details, number, dice);
    put_random_field(details, g_rand_int_range(dice.layout, 1, 13), dice); /* a repeated one */
    put_bytes(fields, numbers[g_rand_int_range(dice.values, 0, 3)], details->str, details->len);
}

static void put_random_event(GString *out, struct dice dice)
{
    static const unsigned payloads[] = {102, 106, 107, 108};
    static const unsigned classes[] = {0, 1, 2, 3, 27, 28, 29, 31, 32, 53, 200};
    unsigned payload = payloads[g_rand_int_range(dice.layout, 0, G_N_ELEMENTS(payloads))];
    g_autoptr(GString) fields = g_string_new(NULL);
    for (unsigned number = 1; number <= 6; number++)
        put_random_field(fields, number, dice);
    if (payload == 102)
        put_random_text(fields, 7, g_rand_int_range(dice.layout, 0, 220), dice);
    /* Some events of one layout differ in a tag, which a shape has to notice. */
    put_random_field(fields, g_rand_int_range(dice.values, 9, 11), dice);
    if (payload == 108)
        put_integer(fields, 6, classes[g_rand_int_range(dice.values, 0, G_N_ELEMENTS(classes))]);
    if (payload == 107)
        put_random_details(fields, dice);
    put_integer(out, 1, 48);
    put_bytes(out, payload, fields->str, fields->len);
}

struct recipe {
    guint32 seed;
    int layouts;
    size_t events, frames;
};

static char *write_random_events(struct recipe recipe, size_t padding)
{
    g_autoptr(GRand) layout = g_rand_new_with_seed(0);
    g_autoptr(GRand) values = g_rand_new_with_seed(recipe.seed);
    g_autoptr(GString) batch = g_string_new(NULL);
    g_autofree char *zeros = g_malloc0(padding + 1);
    for (size_t i = 0; i < recipe.events; i++) {
        g_autoptr(GString) event = g_string_new(NULL);
        g_rand_set_seed(layout, recipe.seed * 10000 + g_rand_int_range(values, 0, recipe.layouts));
        put_random_event(event, (struct dice){layout, values});
        if (padding)
            put_bytes(event, 2, zeros, padding);
        put_bytes(batch, 1, event->str, event->len);
    }

    char *path = temporary_file();
    g_autoptr(sqlite3) empty = NULL;
    sqlite3_open(":memory:", &empty);
    struct report_options options = {.extra_batch = batch->str,
                                     .extra_batch_size = batch->len,
                                     .extra_batch_repeats = recipe.frames - 1};
    assert_true(report_write(empty, path, options));
    return path;
}

static const char *const tables[] = {
    "CUPTI_ACTIVITY_KIND_KERNEL",
    "CUPTI_ACTIVITY_KIND_MEMCPY",
    "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION",
    "CUPTI_ACTIVITY_KIND_RUNTIME",
    "PROFILER_OVERHEAD",
    "CUDNN_EVENTS",
    "CUBLAS_EVENTS",
    "OSRT_API",
    "NVTX_EVENTS",
    "SCHED_EVENTS",
};

static sqlite3 *decode_random_events(size_t padding)
{
    g_autofree char *path = write_random_events((struct recipe){1, 300, 20000, 1}, padding);
    g_autoptr(GError) error = NULL;
    sqlite3 *decoded = report_decode(path, &error);
    g_unlink(path);
    assert_no_error(error);
    return decoded;
}

static void shapes_give_the_rows_that_parsing_gives(void **state G_GNUC_UNUSED)
{
    g_autoptr(sqlite3) fast = decode_random_events(0);
    g_autoptr(sqlite3) slow = decode_random_events(SHAPE_MAX_SIZE);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        assert_true(assert_same_rows(fast, slow, tables[i], "1") > 200);
}

/** Depends on every value and on its place, but not on the order in which batches arrive. */
struct digest {
    _Atomic uint64_t rows, sum;
};

static bool add_to_digest(void *context, unsigned worker G_GNUC_UNUSED, struct batch *batch,
                          GError **error G_GNUC_UNUSED)
{
    struct digest *digest = context;
    uint64_t hash = batch->sequence;
    for (const struct batch_column *column = batch->columns;
         column < batch->columns + batch->column_count; column++) {
        for (size_t row = 0; row < batch->count; row++) {
            bool is_text = column->type[row] == VALUE_TEXT;
            hash = hash_mix(hash + column->type[row],
                            is_text ? column->size[row] : (uint64_t)column->value[row].integer);
            for (size_t i = 0; is_text && i < column->size[row]; i++)
                hash = hash * 31 + (uint8_t)column->value[row].bytes[i];
        }
    }
    digest->rows += batch->count;
    digest->sum += hash;
    return true;
}

/** Scans each table twice in one pass, for a few random columns. Removes the file. */
static void digest_some_columns(char *path, guint32 seed, struct digest *digest)
{
    enum { COUNT = 2 * G_N_ELEMENTS(tables) };
    owned(input) input = input_open(path, NULL, NULL);
    owned(source) source = nsysrep_source_open(input, NULL);
    g_unlink(path);
    g_free(path);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autofree struct scan *scans = g_new(struct scan, COUNT);
    struct scan *list[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        const struct source_table *table = source_find_table(source, tables[i / 2]);
        scans[i] = (struct scan){table, .consume = add_to_digest, .context = digest};
        list[i] = &scans[i];
        for (size_t column = 0; column < MIN(table->column_count, 11); column++)
            if (g_rand_boolean(random))
                scans[i].columns[scans[i].column_count++] = table->columns[column];
    }
    assert_true(source_scan(source, list, COUNT, NULL));
}

static void assert_same_digest(struct recipe recipe)
{
    struct digest fast = {0}, slow = {0};
    digest_some_columns(write_random_events(recipe, 0), recipe.seed, &fast);
    digest_some_columns(write_random_events(recipe, SHAPE_MAX_SIZE), recipe.seed, &slow);
    assert_true(slow.rows > recipe.events * recipe.frames);
    assert_int_equal(fast.rows, slow.rows);
    assert_int_equal(fast.sum, slow.sum);
}

/* With few layouts a column's cells are often all varints or all NULL, which are read apart. */
static void any_columns_of_few_layouts_agree(void **state G_GNUC_UNUSED)
{
    size_t frames = parallel_workers() + 1; /* so that some thread keeps its shapes for another */
    for (guint32 seed = 0; seed < 60; seed++)
        assert_same_digest((struct recipe){seed, 1 + (int)seed % 8, 700 + seed, frames});
}

static void more_layouts_than_are_remembered_agree(void **state G_GNUC_UNUSED)
{
    assert_same_digest((struct recipe){1, 3000, 20000, 8});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shapes_give_the_rows_that_parsing_gives),
        cmocka_unit_test(any_columns_of_few_layouts_agree),
        cmocka_unit_test(more_layouts_than_are_remembered_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
