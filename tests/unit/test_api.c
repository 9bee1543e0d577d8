/* Every function of nspan.h but the Arrow stream, through the shared library. */
#include "api_support.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

static struct nspan_trace *open_kernels(const char *name, int count, int duration)
{
    struct nspan_trace *trace = nspan_open(write_kernels(name, count, duration), NULL);
    assert_non_null(trace);
    return trace;
}

/** Of the first table. Frees the result. */
static int64_t sum_of(struct nspan_result *result, const char *column)
{
    const struct nspan_table *table = nspan_result_table(result, 0);
    assert_int_not_equal(nspan_column_find(table, column), SIZE_MAX);
    int64_t sum = 0;
    for (size_t row = 0; row < nspan_table_rows(table); row++)
        sum += INTEGER(table, row, column);
    nspan_result_free(result);
    return sum;
}

static size_t rows_of(struct nspan_result *result)
{
    assert_non_null(result);
    size_t rows = nspan_table_rows(nspan_result_table(result, 0));
    nspan_result_free(result);
    return rows;
}

static int64_t kernel_time(struct nspan_trace *trace, const struct nspan_option *options)
{
    return sum_of(nspan_report(trace, "cuda_gpu_kern_sum", options, NULL, NULL), "Total Time");
}

static const struct nspan_table *table_named(const struct nspan_result *result, const char *name)
{
    const struct nspan_table *table;
    for (size_t i = 0; (table = nspan_result_table(result, i)); i++)
        if (strcmp(nspan_table_name(table), name) == 0)
            break;
    return table;
}

/** The first row whose cell has that text. */
static size_t row_with(const struct nspan_table *table, const char *column, const char *text)
{
    size_t row = 0;
    while (row < nspan_table_rows(table) && g_strcmp0(TEXT(table, row, column), text) != 0)
        row++;
    assert_in_range(row, 0, nspan_table_rows(table) - 1);
    return row;
}

static void null_is_an_error(void **state G_GNUC_UNUSED)
{
    struct nspan_trace *trace = open_kernels("null.sqlite", 4, 100);
    const enum nspan_code usage = NSPAN_ERROR_USAGE;
    assert_refused(nspan_open(NULL, &error), usage, "nspan_open: path is NULL");
    assert_refused(nspan_open_many(NULL, NULL, NULL, &error), usage, "paths is NULL");
    assert_refused(nspan_open_many(PATHS(NULL), NULL, NULL, &error), usage, "empty");
    assert_refused(nspan_files(NULL, &error), usage, "trace is NULL");
    assert_refused(nspan_select(NULL, "gpu", "0", &error), usage, "trace is NULL");
    assert_refused(nspan_select(trace, NULL, "0", &error), usage, "flag is NULL");
    assert_refused(nspan_select(trace, "gpu", NULL, &error), usage, "empty");
    assert_refused(nspan_run(NULL, "gpus", &error), usage, "nspan_run: trace is NULL");
    assert_refused(nspan_run(trace, NULL, &error), usage, "report is NULL");
    assert_refused(nspan_report(NULL, "gpus", NULL, NULL, &error), usage, "trace is NULL");
    assert_refused(nspan_report(trace, NULL, NULL, NULL, &error), usage, "report is NULL");
    assert_refused(nspan_report(trace, "gaps", OPTIONS({"rows"}), NULL, &error), usage, "a value");
    assert_refused(nspan_report(trace, "gaps", OPTIONS({"name"}), NULL, &error), usage, "a value");
    assert_refused(nspan_sql(NULL, "SELECT 1", NULL, NULL, &error), usage, "trace is NULL");
    assert_refused(nspan_sql(trace, NULL, NULL, NULL, &error), usage, "script is NULL");
    assert_refused(nspan_diff(NULL, trace, NULL, NULL, &error), usage, "before is NULL");
    assert_refused(nspan_diff(trace, NULL, NULL, NULL, &error), usage, "after is NULL");
    assert_refused(nspan_catalogue(OPTIONS({"report-dir"}), &error), usage, "a value");
    assert_null(nspan_open(NULL, NULL));
    assert_null(nspan_run(trace, "no such report", NULL));
    nspan_close(trace);
}

static void null_has_nothing(void **state G_GNUC_UNUSED)
{
    nspan_free(NULL);
    nspan_close(NULL);
    nspan_select_all(NULL);
    nspan_result_free(NULL);
    nspan_progress_free(NULL);
    nspan_cancel(NULL);
    assert_int_equal(nspan_error_code(NULL), NSPAN_OK);
    assert_true(nspan_progress_fraction(NULL) == 0);
    assert_false(nspan_result_is_one_table(NULL));
    assert_false(nspan_result_is_captured(NULL));
    assert_false(nspan_result_is_partial(NULL, NULL));
    assert_null(nspan_result_status(NULL, NULL));
    assert_null(nspan_result_note(NULL, 0));
    assert_null(nspan_result_table(NULL, 0));
    assert_null(nspan_table_name(NULL));
    assert_int_equal(nspan_table_rows(NULL), 0);
    assert_int_equal(nspan_table_columns(NULL), 0);
    assert_null(nspan_column_name(NULL, 0));
    assert_null(nspan_column_type(NULL, 0));
    assert_null(nspan_column_unit(NULL, 0));
    assert_int_equal(nspan_column_find(NULL, "name"), SIZE_MAX);
    assert_int_equal(nspan_cell_type(NULL, 0, 0), NSPAN_NULL);
    assert_int_equal(nspan_cell_integer(NULL, 0, 0), 0);
    assert_true(nspan_cell_real(NULL, 0, 0) == 0);
    assert_null(nspan_cell_text(NULL, 0, 0));
    assert_null(nspan_cell_label(NULL, 0, 0));
}

static void a_result_describes_itself_and_outlives_its_trace(void **state G_GNUC_UNUSED)
{
    assert_string_equal(nspan_version(), NSPAN_VERSION);
    struct nspan_trace *trace = open_kernels("cells.sqlite", 5, 750);
    struct nspan_result *result = nspan_run(trace, "cuda_gpu_kern_sum", NULL),
                        *lacking = nspan_run(trace, "osrt_sum", NULL);
    nspan_close(trace);
    assert_true(nspan_result_is_captured(result) && nspan_result_is_one_table(result));
    assert_string_equal(nspan_result_status(result, NULL), "captured");
    assert_null(nspan_result_table(result, 1));
    const struct nspan_table *table = nspan_result_table(result, 0);
    size_t total = nspan_column_find(table, "Total Time"), share = nspan_column_find(table, "Time");
    assert_string_equal(nspan_table_name(table), "cuda_gpu_kern_sum");
    assert_string_equal(nspan_column_name(table, total), "Total Time");
    assert_string_equal(nspan_column_type(table, total), "duration");
    assert_string_equal(nspan_column_unit(table, total), "ns");
    assert_string_equal(nspan_column_unit(table, share), "%");
    assert_null(nspan_column_type(table, nspan_table_columns(table)));
    assert_int_equal(nspan_column_find(table, NULL), SIZE_MAX);
    assert_string_equal(TEXT(table, 0, "Name"), "gemm");
    assert_int_equal(nspan_cell_type(table, 0, total), NSPAN_INTEGER);
    assert_int_equal(nspan_cell_type(table, 2, total), NSPAN_NULL);
    assert_int_equal(nspan_cell_integer(table, 0, total), 3 * 750);
    assert_true(nspan_cell_real(table, 0, share) == 60);
    char *label = nspan_cell_label(table, 0, total);
    assert_string_equal(label, "2.25 us");
    nspan_free(label);

    assert_false(nspan_result_is_captured(lacking));
    assert_string_equal(nspan_result_status(lacking, "osrt_sum"), "not_captured");
    assert_non_null(strstr(nspan_result_note(lacking, 0), "not captured"));
    assert_null(nspan_result_note(lacking, 1));
    nspan_result_free(result);
    nspan_result_free(lacking);
}

static void a_switch_reads_its_value(void **state G_GNUC_UNUSED)
{
    struct nspan_trace *trace = open_kernels("switch.sqlite", 4, 100);
    const struct {
        const char *value;
        size_t rows;
    } steps[] = {{"false", 4}, {NULL, 1}, {"FALSE", 4}, {"true", 1}, {"0", 4}, {"1", 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        assert_true(nspan_select(trace, "fold-names", steps[i].value, NULL));
        assert_int_equal(rows_of(nspan_run(trace, "nvtx_sum", NULL)), steps[i].rows);
    }
    assert_refused(nspan_select(trace, "fold-names", "maybe", &error), NSPAN_ERROR_USAGE, "maybe");
    assert_int_equal(
        rows_of(nspan_report(trace, "nvtx_sum", OPTIONS({"fold_names", "false"}), NULL, NULL)), 4);
    assert_int_equal(rows_of(nspan_run(trace, "nvtx_sum", NULL)), 1);
    assert_int_equal(kernel_time(trace, OPTIONS({"base"}, {"mangled", "false"})), 400);
    assert_refused(
        nspan_report(trace, "cuda_gpu_kern_sum", OPTIONS({"base"}, {"mangled"}), NULL, &error),
        NSPAN_ERROR_USAGE, "not both");
    nspan_close(trace);
}

static void options_hold_for_one_call(void **state G_GNUC_UNUSED)
{
    struct nspan_trace *trace = open_kernels("options.sqlite", 10, 100);
    assert_true(nspan_select(trace, "time", "0/3000", NULL));
    assert_refused(nspan_select(trace, "gpu", "1,x", &error), NSPAN_ERROR_USAGE, "--gpu");
    assert_refused(nspan_select(trace, "tiem", "1", &error), NSPAN_ERROR_USAGE, "no selection");
    assert_int_equal(kernel_time(trace, NULL), 300);
    assert_int_equal(kernel_time(trace, OPTIONS({"gpu", "1"})), 100);
    assert_int_equal(kernel_time(trace, OPTIONS({"time", "5000/5050"}, {"time", "7000/7020"})), 70);
    assert_int_equal(kernel_time(trace, NULL), 300);
    nspan_select_all(trace);
    assert_int_equal(kernel_time(trace, NULL), 1000);

    struct nspan_result *result =
        nspan_report(trace, "spans",
                     OPTIONS({"class", "a:b,c=ge"}, {"class", "mine=re(?:lu){1,2}"}), NULL, NULL);
    assert_string_equal(TEXT(nspan_result_table(result, 0), 0, "class"), "a:b,c");
    assert_string_equal(TEXT(nspan_result_table(result, 0), 1, "class"), "mine");
    nspan_result_free(result);
    assert_int_equal(
        rows_of(nspan_report(trace, "active", OPTIONS({"by", "kind"}, {"by", "gpu"}), NULL, NULL)),
        3);
    assert_refused(nspan_report(trace, "gaps", OPTIONS({"row", "1"}), NULL, &error),
                   NSPAN_ERROR_USAGE, "rows");
    assert_refused(nspan_report(trace, "gaps", OPTIONS({"rows", "1"}, {"rows", "2"}), NULL, &error),
                   NSPAN_ERROR_USAGE, "one value");
    assert_refused(
        nspan_report(trace, "spans", OPTIONS({"name", "a"}, {"name", "b"}), NULL, &error),
        NSPAN_ERROR_USAGE, "one value");
    nspan_close(trace);
}

static void a_failed_load_is_forgotten(void **state G_GNUC_UNUSED)
{
    assert_refused(nspan_open("absent.sqlite", &error), NSPAN_ERROR_INPUT, "no such file");
    const char *path = write_kernels("cut.sqlite", 5000, 100);
    struct nspan_trace *trace = nspan_open(path, NULL);
    assert_int_equal(truncate(path, 20000), 0);
    assert_refused(nspan_run(trace, "spans", &error), NSPAN_ERROR_INPUT, "cut short");
    assert_refused(nspan_run(trace, "spans", &error), NSPAN_ERROR_INPUT, "cut.sqlite");
    write_kernels("cut.sqlite", 5000, 100);
    assert_int_equal(kernel_time(trace, NULL), 5000 * 100);
    nspan_close(trace);
}

static void many_files_merge(void **state G_GNUC_UNUSED)
{
    const char *const *paths =
        PATHS(write_kernels("rank5.sqlite", 4, 100), write_kernels("rank2.sqlite", 6, 10));
    struct nspan_trace *trace = nspan_open_many(paths, OPTIONS({"gpu", "0"}), NULL, NULL);
    struct nspan_result *files = nspan_files(trace, NULL);
    assert_int_equal(INTEGER(nspan_result_table(files, 0), 0, "rank"), 2);
    assert_string_equal(TEXT(nspan_result_table(files, 0), 0, "path"), paths[1]);
    assert_int_equal(rows_of(files), 2);
    assert_int_equal(kernel_time(trace, NULL), 230);
    assert_int_equal(sum_of(nspan_run(trace, "spans", NULL), "rank"), 2 * 5 + 3 * 2);
    assert_int_equal(rows_of(nspan_sql(trace, "SELECT count(*) FROM spans", NULL, NULL, NULL)), 2);

    /* Only the first of the two has this range. The failure must not leave the other out later. */
    assert_refused(nspan_report(trace, "spans", OPTIONS({"nvtx", "step 5"}), NULL, &error),
                   NSPAN_ERROR_INPUT, "rank5.sqlite");
    assert_int_equal(kernel_time(trace, NULL), 230);
    nspan_close(trace);

    trace = nspan_open_many(paths, OPTIONS({"per-rank"}, {"keep-going", "true"}), NULL, NULL);
    struct nspan_result *result =
        nspan_report(trace, "cuda_gpu_kern_sum", OPTIONS({"nvtx", "step 5"}), NULL, NULL);
    assert_true(nspan_result_is_partial(result, NULL));
    assert_true(g_str_has_prefix(nspan_result_note(result, 0), "skipped "));
    assert_int_equal(sum_of(result, "Total Time"), 10);
    result = nspan_run(trace, "cuda_gpu_kern_sum", NULL);
    assert_false(nspan_result_is_partial(result, NULL));
    assert_int_equal(rows_of(result), 4);
    nspan_close(trace);

    assert_refused(nspan_open_many(paths, OPTIONS({"align", "x"}), NULL, &error), NSPAN_ERROR_USAGE,
                   "--align");
    assert_refused(nspan_open_many(PATHS(paths[0], "absent.sqlite"), NULL, NULL, &error),
                   NSPAN_ERROR_INPUT, "absent.sqlite");
}

static void the_catalogue_has_reports_columns_and_flags(void **state G_GNUC_UNUSED)
{
    g_autofree char *own = g_build_filename(folder_of_kernels(), "longer.sql", NULL);
    assert_true(g_file_set_contents(
        own, "SELECT count(*) AS n FROM spans WHERE kind = 'kernel' AND start >= :from_ns", -1,
        NULL));
    const struct nspan_option *options = OPTIONS({"report-dir", folder_of_kernels()});
    struct nspan_result *result = nspan_catalogue(options, NULL);
    assert_false(nspan_result_is_one_table(result));
    const struct nspan_table *table = table_named(result, "reports");
    assert_string_equal(TEXT(table, row_with(table, "name", "um_sum"), "arguments"), "rows=N");
    assert_int_equal(row_with(table, "name", "longer"), nspan_table_rows(table) - 1);
    table = table_named(result, "columns");
    size_t row = row_with(table, "column", "call_start_ns");
    assert_string_equal(TEXT(table, row, "type"), "time");
    assert_string_equal(TEXT(table, row, "unit"), "ns");
    table = table_named(result, "flags");
    assert_string_equal(TEXT(table, row_with(table, "name", "time"), "value"), "START/END");
    nspan_result_free(result);

    struct nspan_trace *trace =
        nspan_open_many(PATHS(write_kernels("own.sqlite", 10, 1)), options, NULL, NULL);
    assert_int_equal(
        sum_of(nspan_report(trace, "longer", OPTIONS({"from_ns", "7000"}), NULL, NULL), "n"), 3);
    nspan_close(trace);
}

static void sql_sees_the_selection(void **state G_GNUC_UNUSED)
{
    struct nspan_trace *trace = open_kernels("sql.sqlite", 10, 100);
    const char *count = "SELECT count(*) AS n FROM spans", *change = "DELETE FROM StringIds";
    assert_int_equal(sum_of(nspan_sql(trace, count, OPTIONS({"gpu", "1"}), NULL, NULL), "n"), 5);
    struct nspan_result *two = nspan_sql(trace, "SELECT 1; SELECT 2", NULL, NULL, NULL);
    assert_false(nspan_result_is_one_table(two));
    assert_int_equal(nspan_cell_integer(nspan_result_table(two, 1), 0, 0), 2);
    nspan_result_free(two);
    assert_refused(nspan_sql(trace, change, NULL, NULL, &error), NSPAN_ERROR_INPUT, "read-only");
    assert_int_equal(rows_of(nspan_sql(trace, change, OPTIONS({"scratch"}), NULL, NULL)), 0);
    assert_refused(nspan_sql(trace, " ", NULL, NULL, &error), NSPAN_ERROR_USAGE, "no SQL");
    nspan_close(trace);
}

static void diff_judges_gates(void **state G_GNUC_UNUSED)
{
    struct nspan_trace *before = open_kernels("before.sqlite", 8, 100),
                       *after = open_kernels("after.sqlite", 8, 150);
    struct nspan_result *result = nspan_diff(
        before, after, OPTIONS({"gate", "gpu_active=40"}, {"gate", "kernel:gemm=60"}), NULL, NULL);
    const struct nspan_table *gates = table_named(result, "gates");
    assert_string_equal(TEXT(gates, 0, "outcome"), "failed");
    assert_string_equal(TEXT(gates, 1, "outcome"), "passed");
    assert_true(nspan_cell_real(gates, 0, nspan_column_find(gates, "change_pct")) == 50);
    nspan_result_free(result);

    result = nspan_diff(before, before, OPTIONS({"gate", "0"}), NULL, NULL);
    assert_string_equal(TEXT(table_named(result, "gates"), 0, "outcome"), "passed");
    nspan_result_free(result);
    assert_refused(nspan_diff(before, after, OPTIONS({"gate", "much"}), NULL, &error),
                   NSPAN_ERROR_USAGE, "percentage");
    assert_true(nspan_select(after, "gpu", "0", NULL));
    assert_refused(nspan_diff(before, after, NULL, NULL, &error), NSPAN_ERROR_USAGE, "selections");
    nspan_close(before);
    nspan_close(after);
}

static void *cancel_soon(void *progress)
{
    g_usleep(20000);
    assert_true(nspan_progress_fraction(progress) <= 1);
    nspan_cancel(progress);
    return NULL;
}

static void a_call_can_be_cancelled(void **state G_GNUC_UNUSED)
{
    const char *path = write_kernels("cancel.sqlite", 100, 10);
    struct nspan_progress *progress = nspan_progress_create();
    assert_true(nspan_progress_fraction(progress) == 0);
    struct nspan_trace *trace = nspan_open_many(PATHS(path), NULL, progress, NULL);
    assert_int_equal(rows_of(nspan_report(trace, "nvtx_sum", NULL, progress, NULL)), 10);
    assert_true(nspan_progress_fraction(progress) == 1);

    const char *endless = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n) "
                          "SELECT max(i) FROM n";
    const enum nspan_code cancelled = NSPAN_ERROR_CANCELLED;
    pthread_t thread;
    pthread_create(&thread, NULL, cancel_soon, progress);
    assert_refused(nspan_sql(trace, endless, NULL, progress, &error), cancelled, "cancelled");
    pthread_join(thread, NULL);
    assert_refused(nspan_report(trace, "spans", NULL, progress, &error), cancelled, "cancelled");
    assert_refused(nspan_diff(trace, trace, NULL, progress, &error), cancelled, "cancelled");
    assert_refused(nspan_open_many(PATHS(path), NULL, progress, &error), cancelled, "cancelled");
    nspan_progress_free(progress);
    assert_int_equal(kernel_time(trace, NULL), 1000);
    nspan_close(trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(null_is_an_error),
        cmocka_unit_test(null_has_nothing),
        cmocka_unit_test(a_result_describes_itself_and_outlives_its_trace),
        cmocka_unit_test(a_switch_reads_its_value),
        cmocka_unit_test(options_hold_for_one_call),
        cmocka_unit_test(a_failed_load_is_forgotten),
        cmocka_unit_test(many_files_merge),
        cmocka_unit_test(the_catalogue_has_reports_columns_and_flags),
        cmocka_unit_test(sql_sees_the_selection),
        cmocka_unit_test(diff_judges_gates),
        cmocka_unit_test(a_call_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, remove_kernels);
}
