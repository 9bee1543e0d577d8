/* The decoder on published reports, checked against NVIDIA's exports where they have one. */
#include "report_support.h"
#include "support.h"

#include <string.h>

static GPtrArray *real_reports(void)
{
    GPtrArray *reports = real_traces(".nsys-rep");
    g_ptr_array_extend_and_steal(reports, real_traces(".qdrep"));
    return reports;
}

static sqlite3 *decode(const char *path)
{
    g_autoptr(GError) error = NULL;
    sqlite3 *database = report_decode(path, &error);
    assert_no_error(error);
    return database;
}

static sqlite3 *decode_named(const char *name)
{
    g_autoptr(GPtrArray) paths = real_traces(name);
    return decode(paths->pdata[0]);
}

static char **list(sqlite3 *database, const char *format, const char *argument)
{
    g_autofree char *sql = g_strdup_printf(format, argument);
    g_autofree char *words = query_text(database, sql);
    return g_strsplit(words, " ", -1);
}

static bool has(char **words, const char *word)
{
    return g_strv_contains((const char *const *)words, word);
}

static bool has_rows(sqlite3 *database, const char *table, const char *where)
{
    g_autofree char *sql = g_strdup_printf("SELECT 1 FROM %s WHERE %s LIMIT 1", table, where);
    g_autofree char *answer = query_text(database, sql);
    return *answer;
}

/** A column that only the export has must be empty there, or be one that we document as missing. */
static void assert_no_column_is_lost(sqlite3 *ours, sqlite3 *theirs, const char *table)
{
    static char *missing[] = {"TARGET_INFO_SYSTEM_ENV.globalVid",
                              "TARGET_INFO_SYSTEM_ENV.devStateName",
                              "OSRT_API.argumentsId",
                              "PROFILER_OVERHEAD.correlationId",
                              "TARGET_INFO_GPU.deviceId",
                              NULL};
    g_auto(GStrv) decoded = list(ours, "SELECT name FROM pragma_table_info('%s')", table);
    g_auto(GStrv) exported = list(theirs, "SELECT name FROM pragma_table_info('%s')", table);
    for (char **column = exported; *column; column++) {
        g_autofree char *name = g_strconcat(table, ".", *column, NULL);
        g_autofree char *where = g_strconcat(name, " NOT NULL", NULL);
        if (!has(decoded, *column) && !has(missing, name) && has_rows(theirs, table, where))
            fail_msg("%s is not decoded", name);
    }
}

static char *rows_to_compare(sqlite3 *ours, const char *table)
{
    if (strcmp(table, "TARGET_INFO_SYSTEM_ENV") == 0) {
        g_autofree char *numbers =
            query_text(ours, "SELECT group_concat(nameEnum) FROM TARGET_INFO_SYSTEM_ENV");
        return g_strdup_printf("nameEnum IN (%s)", numbers);
    }
    if (strcmp(table, "StringIds") != 0)
        return g_strdup("1");
    /* Environments are blank in a copy; assert_only_environments_are_blank() covers these ids. */
    g_autofree char *ids =
        query_text(ours, "SELECT group_concat(id) FROM StringIds WHERE value = ''");
    return g_strdup_printf("id NOT IN (%s)", ids);
}

static void assert_only_environments_are_blank(sqlite3 *ours, sqlite3 *theirs)
{
    g_autofree char *compared = rows_to_compare(ours, "StringIds");
    g_autofree char *other = g_strdup_printf(
        "NOT %s AND value != '' AND NOT instr(CAST(value AS BLOB), CAST('=' AS BLOB))", compared);
    assert_false(has_rows(theirs, "StringIds", other));
    assert_false(has_rows(ours, "StringIds", "instr(CAST(value AS BLOB), x'00' || 'PATH=')"));
    g_autofree char *count = query_text(theirs, "SELECT count(*) FROM StringIds");
    assert_query(ours, "SELECT count(*) FROM StringIds", count);
}

static bool may_be_absent_from_report(const char *table)
{
    return g_regex_match_simple(
        "^(ENUM_|META_DATA_|EXPORT_META_DATA|ANALYSIS_FILE|UnwindMethodType|"
        "OSRT_FILE_ACCESS_|TARGET_INFO_NIC_INFO)",
        table, 0, 0);
}

/** Older exporters drop some of what the report holds, but nothing that has a duration. */
static bool may_be_absent_from_export(const char *table)
{
    return g_regex_match_simple("^(ENUM_|TARGET_INFO_|ANALYSIS_DETAILS|PROCESSES|DIAGNOSTIC_EVENT)",
                                table, 0, 0);
}

static size_t compare_pair(sqlite3 *ours, sqlite3 *theirs)
{
    const char *sql = "SELECT name FROM sqlite_master WHERE type = '%s'";
    g_auto(GStrv) decoded = list(ours, sql, "table");
    g_auto(GStrv) exported = list(theirs, sql, "table");
    for (char **table = decoded; *table; table++)
        if (!has(exported, *table) && !may_be_absent_from_export(*table) &&
            has_rows(ours, *table, "1"))
            fail_msg("only the report has %s", *table);

    size_t rows = 0;
    for (char **table = exported; *table; table++) {
        if (!has(decoded, *table)) {
            if (!may_be_absent_from_report(*table) && has_rows(theirs, *table, "1"))
                fail_msg("%s is not decoded", *table);
        } else if (!g_str_has_prefix(*table, "ENUM_") ||
                   has_rows(theirs, "sqlite_master", "name = 'ENUM_CUPTI_OVERHEAD_TYPE'")) {
            /* Labels changed over the years. Ours are those of exports that have that table. */
            g_autofree char *where = rows_to_compare(ours, *table);
            rows += assert_same_rows(ours, theirs, *table, where);
            assert_no_column_is_lost(ours, theirs, *table);
        }
    }
    assert_only_environments_are_blank(ours, theirs);
    return rows;
}

static void every_report_opens_and_equals_its_export(void **state G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) reports = real_reports();
    size_t pairs = 0;
    for (size_t i = 0; i < reports->len; i++) {
        const char *path = reports->pdata[i];
        print_message("%s\n", path);
        g_autoptr(sqlite3) ours = decode(path);
        assert_true(has_rows(ours, "ProcessStreams", "filenameId IN (SELECT id FROM StringIds)"));
        g_autofree char *remarks = report_remarks(path);
        assert_null(strstr(remarks, "not decoded"));

        g_autofree char *stem = g_strndup(path, strrchr(path, '.') - path);
        g_autofree char *export = g_strconcat(stem, ".sqlite", NULL);
        if (!g_file_test(export, G_FILE_TEST_EXISTS))
            continue;
        g_autoptr(sqlite3) theirs = connection_open(export, NULL);
        print_message("    %zu rows equal\n", compare_pair(ours, theirs));
        assert_null(strstr(remarks, "unconfirmed"));
        pairs++;
    }
    assert_true(pairs > 0);
}

#define METRIC(name)                                                                     \
    "(SELECT timestamp, value FROM GPU_METRICS WHERE metricId IN (SELECT metricId FROM " \
    "TARGET_INFO_GPU_METRICS WHERE metricName " name "))"

/** No export of such a capture is published, so the check is against physics. */
static void gpu_metrics_are_plausible(void **state G_GNUC_UNUSED)
{
    g_autoptr(sqlite3) database = decode_named("secondOptimization.nsys-rep");
    assert_query(
        database,
        "SELECT min(value), max(value) <= 100, max(value) > 90 FROM " METRIC("NOT LIKE '%Clock%'"),
        "0|1|1");
    assert_query(database,
                 "SELECT min(value) > 2e8, max(value) < 2e9 FROM " METRIC("LIKE '%Clock%'"), "1|1");
    assert_query(
        database,
        "WITH gaps AS (SELECT timestamp - lag(timestamp) OVER (ORDER BY timestamp) AS ns "
        "FROM " METRIC(
            "= 'SM Active'") "), usual AS (SELECT avg(ns) AS period FROM gaps) "
                             "SELECT avg(abs(ns - period) < period / 10) > 0.99 FROM gaps, usual",
        "1");

    const char *setup = "CREATE TABLE sm AS SELECT * FROM " METRIC(
        "= 'SM Active'") ";"
                         "CREATE INDEX by_time ON sm (timestamp);"
                         "CREATE TABLE work AS SELECT start, end FROM CUPTI_ACTIVITY_KIND_KERNEL "
                         "UNION ALL "
                         "SELECT start, end FROM CUPTI_ACTIVITY_KIND_MEMCPY UNION ALL "
                         "SELECT start, end FROM CUPTI_ACTIVITY_KIND_MEMSET";
    assert_int_equal(sqlite3_exec(database, setup, NULL, NULL, NULL), SQLITE_OK);
    /* A sample covers about 125 us, so those within 250 us of an edge could go either way. */
    assert_query(database,
                 "SELECT count(*) > 100, min(value) > 0 FROM CUPTI_ACTIVITY_KIND_KERNEL JOIN sm "
                 "ON timestamp BETWEEN start + 250000 AND end - 250000",
                 "1|1");
    assert_query(database,
                 "SELECT count(*) > 10000, max(value) FROM sm WHERE rowid NOT IN (SELECT sm.rowid "
                 "FROM work CROSS JOIN sm ON timestamp BETWEEN start - 250000 AND end + 250000)",
                 "1|0");
}

/** Likewise for graphs: ids that come from different events have to meet. */
static void graph_ids_agree(void **state G_GNUC_UNUSED)
{
    g_autoptr(sqlite3) nodes = decode_named("pdl_2p2c.nsys-rep");
    assert_query(
        nodes,
        "SELECT count(*) > 0, min(graphId = graphNodeId >> 32), min(graphNodeId IN "
        "(SELECT graphNodeId FROM CUDA_GRAPH_NODE_EVENTS)) FROM CUPTI_ACTIVITY_KIND_KERNEL "
        "WHERE graphNodeId NOT NULL",
        "1|1|1");
    g_autoptr(sqlite3) graphs = decode_named("trt_image_20260419_005228.nsys-rep");
    assert_query(graphs,
                 "SELECT count(*) > 0, min((graphId, graphExecId) IN (SELECT graphId, graphExecId "
                 "FROM CUDA_GRAPH_EVENTS)), min(correlationId IN (SELECT correlationId FROM "
                 "CUPTI_ACTIVITY_KIND_RUNTIME JOIN StringIds ON id = nameId WHERE value LIKE "
                 "'%GraphLaunch%')) FROM CUPTI_ACTIVITY_KIND_GRAPH_TRACE",
                 "1|1|1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_report_opens_and_equals_its_export),
        cmocka_unit_test(gpu_metrics_are_plausible),
        cmocka_unit_test(graph_ids_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
