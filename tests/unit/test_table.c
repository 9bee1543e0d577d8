/* Typed columns against a plain list of rows, and their layout against Arrow's. */
#include "support.h"

#include "table/result.h"

enum { ROWS = 300, GROUPS = 70 };

static void columns_have_arrows_layout(void **state G_GNUC_UNUSED)
{
    owned(result) result = result_create();
    const struct column columns[] = {
        {"count", COLUMN_COUNT}, {"ratio", COLUMN_REAL}, {"name", COLUMN_TEXT}, {0}};
    struct table *table = result_add_table(result, &(struct table_spec){"t", .columns = columns});
    for (int64_t i = 0; i < 10; i++)
        TABLE_ADD(table, integer_cell(i == 1 || i == 8 ? NO_VALUE : 10 * i),
                  real_cell((double)i / 2), text_cell(i % 2 ? "odd" : "even"));
    assert_true(result_finish(result, NULL));

    const int64_t counts[] = {0, 0, 20, 30, 40, 50, 60, 70, 0, 90};
    const double ratios[] = {0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5};
    assert_memory_equal(table->values[0].data, counts, sizeof counts);
    assert_memory_equal(table->values[0].validity, ((uint8_t[]){0xfd, 0x02}), 2);
    assert_memory_equal(table->values[1].data, ratios, sizeof ratios);
    const union stored_value *indices = table->values[2].data;
    assert_int_equal(indices[1].integer, indices[9].integer);
    assert_string_equal(strings_get(table->texts, indices[1].integer), "odd");
    for (size_t i = 0; i < table->column_count; i++)
        assert_null(table->values[i].types);
}

static void a_column_can_mix_types(void **state G_GNUC_UNUSED)
{
    owned(result) result = result_create();
    const struct column columns[] = {{"any", COLUMN_ANY}, {0}};
    struct table *table = result_add_table(result, &(struct table_spec){"t", .columns = columns});
    const struct cell last[] = {real_cell(0.5), NULL_CELL, text_cell("x")};
    for (int64_t i = 0; i < ROWS; i++)
        TABLE_ADD(table, i < ROWS / 2 ? integer_cell(i) : last[i % 3]);
    assert_true(result_finish(result, NULL));
    assert_int_equal(table_cell(table, 149, 0).type, CELL_INTEGER);
    assert_int_equal(table_cell(table, 149, 0).integer, 149);
    assert_true(table_cell(table, 297, 0).real == 0.5);
    assert_int_equal(table_cell(table, 298, 0).type, CELL_NULL);
    assert_string_equal(table_cell(table, 299, 0).text, "x");
}

static const struct table_spec grouped = {
    "t",
    .columns = (const struct column[]){{"key", COLUMN_ID},
                                       {"sum", COLUMN_COUNT, NULL, FOLD_SUM},
                                       {"min", COLUMN_COUNT, NULL, FOLD_MIN},
                                       {"max", COLUMN_COUNT, NULL, FOLD_MAX},
                                       {"bits", COLUMN_ID, NULL, FOLD_BITS},
                                       {0}},
    TABLE_GROUPED, "-key"};

static void merged_parts_equal_a_plain_fold(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(14);
    owned(result) merged = result_create();
    int64_t expected[GROUPS][4] = {{0}};
    for (int file = 0; file < 3; file++) {
        owned(result) part = result_create();
        struct table *table = result_add_table(part, &grouped);
        for (int row = 0; row < ROWS; row++) {
            int64_t key = row % GROUPS, value = g_rand_int_range(random, 1, 5000),
                    *own = expected[key];
            bool is_empty = row >= GROUPS && g_rand_boolean(random);
            struct cell cell = integer_cell(is_empty ? NO_VALUE : value);
            TABLE_ADD(table, integer_cell(key), cell, cell, cell, cell);
            if (is_empty)
                continue;
            own[0] += value;
            own[1] = own[1] ? MIN(own[1], value) : value;
            own[2] = MAX(own[2], value);
            own[3] |= value;
        }
        result_merge(merged, part);
    }
    assert_true(result_finish(merged, NULL));
    const struct table *table = result_table(merged, "t");
    assert_int_equal(table->row_count, GROUPS);
    for (size_t row = 0; row < GROUPS; row++)
        for (size_t i = 0; i < 4; i++)
            assert_int_equal(table_cell(table, row, 1 + i).integer, expected[GROUPS - 1 - row][i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_have_arrows_layout),
        cmocka_unit_test(a_column_can_mix_types),
        cmocka_unit_test(merged_parts_equal_a_plain_fold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
