/* Shapes against their slow twin: padding an event beyond SHAPE_MAX_SIZE makes it be parsed. */
#include "report_support.h"
#include "report_wire.h"
#include "report_writer.h"
#include "source/nsysrep/shape.h"
#include "support.h"

#include <glib/gstdio.h>

/** The layout of an event depends on one sequence and its values on another. */
struct dice {
    GRand *layout, *values;
};

static void put_random_field(GString *out, unsigned number, struct dice dice)
{
    int roll = g_rand_int_range(dice.layout, 0, 60), size = g_rand_int_range(dice.layout, 1, 9);
    if (roll == 0) {
        g_autofree char *text = g_strnfill(size, (char)g_rand_int_range(dice.values, 'a', 'z'));
        put_bytes(out, number, text, size);
    } else if (roll == 1) {
        put_varint(out, number << 3 | PROTOBUF_FIXED32);
        g_string_append_printf(out, "%04d", g_rand_int_range(dice.values, 0, 9999));
    } else if (roll == 2) {
        put_integer(out, number, -(uint64_t)g_rand_int(dice.values));
    } else if (roll > 10) {
        uint64_t bits = (uint64_t)g_rand_int(dice.values) << 32 | g_rand_int(dice.values);
        put_integer(out, number, (bits | UINT64_C(1) << 63) >> (64 - 7 * size));
    }
}

static void put_random_event(GString *out, struct dice dice)
{
    static const unsigned payloads[] = {102, 106, 107, 108}, classes[] = {0, 1, 3, 27, 53};
    unsigned payload = payloads[g_rand_int_range(dice.layout, 0, G_N_ELEMENTS(payloads))];
    g_autoptr(GString) fields = g_string_new(NULL);
    g_autoptr(GString) details = g_string_new(NULL);
    /* Some events of one layout differ in a tag, which a shape has to notice. */
    for (unsigned number = 1; number <= 7; number++)
        put_random_field(
            fields, number == 7 ? (unsigned)g_rand_int_range(dice.values, 9, 11) : number, dice);
    if (payload == 108)
        put_integer(fields, 6, classes[g_rand_int_range(dice.values, 0, G_N_ELEMENTS(classes))]);
    if (payload == 107) {
        for (unsigned number = 1; number <= 12; number++)
            put_random_field(details, number, dice);
        put_bytes(fields, g_rand_int_range(dice.values, 101, 103), details->str, details->len);
    }
    put_integer(out, 1, 48);
    put_bytes(out, payload, fields->str, fields->len);
}

static sqlite3 *decode_random_events(size_t padding)
{
    g_autoptr(GRand) layout = g_rand_new_with_seed(0);
    g_autoptr(GRand) values = g_rand_new_with_seed(1);
    g_autoptr(GString) batch = g_string_new(NULL);
    g_autofree char *zeros = g_malloc0(padding + 1);
    for (size_t i = 0; i < 20000; i++) {
        g_autoptr(GString) event = g_string_new(NULL);
        g_rand_set_seed(layout, g_rand_int_range(values, 0, 300));
        put_random_event(event, (struct dice){layout, values});
        if (padding)
            put_bytes(event, 2, zeros, padding);
        put_bytes(batch, 1, event->str, event->len);
    }

    g_autofree char *path = temporary_file();
    g_autoptr(sqlite3) empty = NULL;
    g_autoptr(GError) error = NULL;
    sqlite3_open(":memory:", &empty);
    struct report_options options = {.extra_batch = batch->str, .extra_batch_size = batch->len};
    assert_true(report_write(empty, path, options));
    sqlite3 *decoded = report_decode(path, &error);
    g_unlink(path);
    assert_no_error(error);
    return decoded;
}

static void shapes_give_the_rows_that_parsing_gives(void **state G_GNUC_UNUSED)
{
    static const char *const tables[] = {
        "CUPTI_ACTIVITY_KIND_KERNEL",
        "CUPTI_ACTIVITY_KIND_MEMCPY",
        "CUPTI_ACTIVITY_KIND_RUNTIME",
        "PROFILER_OVERHEAD",
        "OSRT_API",
        "NVTX_EVENTS",
        "SCHED_EVENTS",
    };
    g_autoptr(sqlite3) fast = decode_random_events(0);
    g_autoptr(sqlite3) slow = decode_random_events(SHAPE_MAX_SIZE);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        assert_true(assert_same_rows(fast, slow, tables[i], "1") > 500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(shapes_give_the_rows_that_parsing_gives)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
