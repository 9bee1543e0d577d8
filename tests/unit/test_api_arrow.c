/* The Arrow stream's layout and lifetimes. python/tests has it read by Arrow's own libraries. */
#include "api_support.h"

#include "table/arrow_abi.h"

#include <string.h>

struct batch {
    struct ArrowSchema schema;
    struct ArrowArray array;
};

/** Everything that it came from is gone by the time it is returned. */
static struct batch read_batch(const char *script)
{
    struct nspan_trace *trace = nspan_open(write_kernels("arrow.sqlite", 130, 100), NULL);
    struct nspan_result *result = nspan_sql(trace, script, NULL, NULL, NULL);
    struct ArrowArrayStream stream;
    assert_refused(nspan_table_arrow(NULL, &stream, &error), NSPAN_ERROR_USAGE, "table is NULL");
    assert_refused(nspan_table_arrow(nspan_result_table(result, 0), NULL, &error),
                   NSPAN_ERROR_USAGE, "stream is NULL");
    assert_true(nspan_table_arrow(nspan_result_table(result, 0), &stream, NULL));
    nspan_result_free(result);
    nspan_close(trace);
    struct batch batch;
    struct ArrowArray end;
    assert_int_equal(stream.get_schema(&stream, &batch.schema), 0);
    assert_int_equal(stream.get_next(&stream, &batch.array), 0);
    assert_int_equal(stream.get_next(&stream, &end), 0);
    assert_null(end.release);
    assert_null(stream.get_last_error(&stream));
    stream.release(&stream);
    assert_null(stream.release);
    assert_string_equal(batch.schema.format, "+s");
    assert_int_equal(batch.schema.n_children, batch.array.n_children);
    return batch;
}

static void batch_deinit(struct batch *batch)
{
    batch->schema.release(&batch->schema);
    batch->array.release(&batch->array);
    assert_null(batch->schema.release);
    assert_null(batch->array.release);
}

static void assert_field(const struct batch *batch, size_t index, const char *name,
                         const char *format, int64_t nulls)
{
    assert_string_equal(batch->schema.children[index]->name, name);
    assert_string_equal(batch->schema.children[index]->format, format);
    assert_int_equal(batch->array.children[index]->null_count, nulls);
}

#define assert_buffer(array, index, type, ...)                            \
    assert_memory_equal((array)->buffers[index], ((type[]){__VA_ARGS__}), \
                        sizeof((type[]){__VA_ARGS__}))

static void each_type_has_its_layout(void **state G_GNUC_UNUSED)
{
    struct batch batch = read_batch("SELECT 7 AS a_ns, 0.5 AS b, 'z' AS c UNION ALL "
                                    "SELECT NULL, 2, NULL UNION ALL SELECT 9, NULL, 'é' "
                                    "UNION ALL SELECT 1, 3, 'ab' UNION ALL SELECT 2, 4, 'z'");
    struct ArrowArray *const *columns = batch.array.children;
    assert_int_equal(batch.array.length, 5);
    assert_field(&batch, 0, "a_ns", "l", 1);
    assert_buffer(columns[0], 0, uint8_t, 0x1d);
    assert_buffer(columns[0], 1, int64_t, 7, 0, 9, 1, 2);
    const char metadata[] = "\2\0\0\0\4\0\0\0type\10\0\0\0duration\4\0\0\0unit\2\0\0\0ns";
    assert_memory_equal(batch.schema.children[0]->metadata, metadata, sizeof metadata - 1);
    assert_field(&batch, 1, "b", "g", 1);
    assert_buffer(columns[1], 1, double, 0.5, 2, 0, 3, 4);
    assert_field(&batch, 2, "c", "i", 1);
    assert_string_equal(batch.schema.children[2]->dictionary->format, "U");
    assert_buffer(columns[2], 1, int32_t, 1, 0, 2, 0, 1);
    assert_buffer(columns[2]->dictionary, 1, int64_t, 0, 2, 3, 5);
    assert_memory_equal(columns[2]->dictionary->buffers[2], "abzé", 5);
    batch_deinit(&batch);
}

static void texts_among_numbers_get_a_column(void **state G_GNUC_UNUSED)
{
    struct batch batch =
        read_batch("SELECT 5 AS v, 1 AS v_text UNION ALL SELECT 'x', 1 UNION ALL SELECT NULL, 1");
    assert_field(&batch, 0, "v", "l", 2);
    assert_buffer(batch.array.children[0], 0, uint8_t, 1);
    assert_buffer(batch.array.children[0], 1, int64_t, 5);
    assert_field(&batch, 1, "v_text_text", "i", 2);
    assert_buffer(batch.array.children[1], 0, uint8_t, 2);
    assert_field(&batch, 2, "v_text", "l", 0);
    batch_deinit(&batch);
}

static void a_column_outlives_its_batch(void **state G_GNUC_UNUSED)
{
    struct batch batch =
        read_batch("SELECT nullif(start, 70000) AS s FROM spans WHERE kind = 'kernel'");
    struct ArrowArray moved = *batch.array.children[0];
    batch.array.children[0]->release = NULL;
    batch_deinit(&batch);
    assert_int_equal(moved.null_count, 1);
    assert_int_equal(((const int64_t *)moved.buffers[1])[129], 129000);
    moved.release(&moved);
}

static void an_empty_table_has_buffers(void **state G_GNUC_UNUSED)
{
    struct batch batch = read_batch("SELECT 1 AS a WHERE 0");
    assert_int_equal(batch.array.length, 0);
    assert_non_null(batch.array.children[0]->buffers[1]);
    batch_deinit(&batch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_type_has_its_layout),
        cmocka_unit_test(texts_among_numbers_get_a_column),
        cmocka_unit_test(a_column_outlives_its_batch),
        cmocka_unit_test(an_empty_table_has_buffers),
    };
    return cmocka_run_group_tests(tests, NULL, remove_kernels);
}
