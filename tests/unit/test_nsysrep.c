/* The decoder on generated reports. The expected rows are those of the export they came from. */
#include "report_support.h"
#include "report_writer.h"
#include "source/nsysrep/nsysrep.h"
#include "support.h"

#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#define GPU_WORK                                                                            \
    "1000 * i - 5000 AS start, 1000 * i - 4300 AS end, i % 2 AS deviceId, 1 AS contextId, " \
    "7 + i % 3 AS streamId, 100 + i AS correlationId, (1 << 48) + (77 << 24) AS globalPid"
#define CALL                                                                                   \
    "1000 * i - 5100 AS start, 1000 * i AS end, (1 << 48) + (77 << 24) + i % 4 AS globalTid, " \
    "i % 9 AS nameId"
#define OPENACC                                                                                    \
    CALL                                                                                           \
        ", i AS eventKind, 4 AS DeviceType, 50 + i AS lineNo, 0 AS cuDeviceId, 1 AS cuContextId, " \
        "16 AS cuStreamId, 20 AS srcFile, 21 AS funcName, 100 + i AS correlationId"
#define STACKS                                                                               \
    "SELECT n.i AS id, d.i AS symbol, n.i % 5 AS module, nullif(d.i % 2, 0) AS unresolved, " \
    "-n.i * d.i AS originalIP, d.i - 1 AS stackDepth FROM n, n AS d WHERE d.i <= 1 + n.i % 4"

static const char *const fixture[][2] = {
    {"StringIds", "SELECT i - 1 AS id, iif(i = 3, '', 'name ' || i) AS value FROM n"},
    {"ThreadNames", "SELECT i AS nameId, 20 AS priority, 9000 + i AS globalTid FROM n"},
    {"ProcessStreams", "SELECT 77 << 24 AS globalPid, 4 AS filenameId, 5 AS contentId"},
    {"PROCESSES", "SELECT (1 << 48) + (i << 24) AS globalPid, i AS pid, 'p' || i AS name FROM n"},
    {"TARGET_INFO_GPU", "SELECT i AS id, 'GPU ' || i AS name, 2 - i AS cuDevice FROM n LIMIT 2"},
    {"TARGET_INFO_CUDA_DEVICE", "SELECT i AS gpuId, 2 - i AS cudaId, 77 AS pid FROM n LIMIT 2"},
    {"TARGET_INFO_SYSTEM_ENV", "SELECT 'Hostname' AS name, 619 AS nameEnum, 'node1' AS value"},
    {"TARGET_INFO_SESSION_START_TIME",
     "SELECT 1700000000123456789 AS utcEpochNs, "
     "strftime('%Y-%m-%dT%H:%M:%S', 1700000000, 'unixepoch') AS utcTime"},
    {"CUPTI_ACTIVITY_KIND_KERNEL",
     "SELECT " GPU_WORK ", i % 7 AS demangledName, i % 5 AS shortName, i AS gridX, 2 AS gridY, "
     "3 AS gridZ, 128 AS blockX, 4 AS blockY, 5 AS blockZ, 32 AS registersPerThread, "
     "nullif(i % 3, 0) << 32 AS graphNodeId FROM n"},
    {"CUPTI_ACTIVITY_KIND_MEMCPY",
     "SELECT " GPU_WORK
     ", i << 30 AS bytes, 1 + i % 2 AS copyKind, 0 AS srcKind, 2 AS dstKind FROM n"},
    {"CUPTI_ACTIVITY_KIND_MEMSET", "SELECT " GPU_WORK ", 255 AS value, i AS bytes FROM n"},
    {"CUPTI_ACTIVITY_KIND_SYNCHRONIZATION",
     "SELECT " GPU_WORK ", i % 5 AS syncType, 4294967295 AS eventId FROM n"},
    {"CUPTI_ACTIVITY_KIND_GRAPH_TRACE",
     "SELECT " GPU_WORK ", 1 AS graphId, 2 AS graphExecId FROM n"},
    {"CUPTI_ACTIVITY_KIND_RUNTIME",
     "SELECT " CALL ", iif(i % 5, i % 2, 67) AS eventClass, 100 + i AS correlationId, "
     "0 AS returnValue, iif(i % 5, NULL, i / 5) AS callchainId FROM n"},
    {"CUDA_CALLCHAINS", STACKS " AND n.i <= 12 ORDER BY 1, 2"},
    {"CUDA_GPU_MEMORY_USAGE_EVENTS",
     "SELECT 600 * i AS start, 77 << 24 AS globalPid, i % 3 AS deviceId, 4 AS contextId, "
     "i << 40 AS address, 0 AS pc, i << 20 AS bytes, i % 6 AS memKind, i % 2 AS "
     "memoryOperationType, iif(i % 6 = 5, 'v' || i, NULL) AS name, 100 + i AS correlationId, "
     "iif(i % 4, NULL, 14) AS streamId, iif(i % 4, NULL, 1 << 40) AS localMemoryPoolAddress, "
     "iif(i % 4, NULL, -1) AS localMemoryPoolReleaseThreshold, iif(i % 4, NULL, 9 * i) AS "
     "localMemoryPoolSize, iif(i % 4, NULL, i) AS localMemoryPoolUtilizedSize FROM n"},
    {"CUDA_GPU_MEMORY_POOL_EVENTS",
     "SELECT 900 * i AS start, 77 << 24 AS globalPid, 5 AS deviceId, i << 40 AS address, "
     "1 + i % 3 AS operationType, 1 AS poolType, 100 + i AS correlationId, 6 AS minBytesToKeep, "
     "-1 AS localMemoryPoolReleaseThreshold, 9 * i AS localMemoryPoolSize, "
     "i AS localMemoryPoolUtilizedSize FROM n LIMIT 9"},
    {"GPU_CONTEXT_SWITCH_EVENTS",
     "SELECT 7 + i % 2 AS tag, 0 AS vmId, i AS seqNo, 99 AS contextId, 50 * i AS timestamp, "
     "77 << 24 AS globalPid, 1 AS gpuId FROM n LIMIT 9"},
    {"CUPTI_ACTIVITY_KIND_OPENACC_LAUNCH",
     "SELECT " OPENACC ", i AS numGangs, 2 AS numWorkers, 128 AS vectorLength, "
     "nullif(i % 3, 0) AS kernelName FROM n LIMIT 9"},
    {"CUPTI_ACTIVITY_KIND_OPENACC_DATA",
     "SELECT " OPENACC ", i << 33 AS bytes, nullif(i % 2, 0) AS varName FROM n LIMIT 8"},
    {"CUPTI_ACTIVITY_KIND_OPENACC_OTHER", "SELECT " OPENACC " FROM n LIMIT 7"},
    {"NVVIDEO_ENCODER_API", "SELECT " CALL " FROM n LIMIT 2"},
    {"NVVIDEO_DECODER_API", "SELECT " CALL " FROM n LIMIT 3"},
    {"NVVIDEO_JPEG_API", "SELECT " CALL " FROM n LIMIT 4"},
    {"TARGET_INFO_NVTX_CUDA_STREAM",
     "SELECT 's' || i AS name, 77 AS processId, 1 AS contextId, 6 + i AS streamId FROM n LIMIT 3"},
    {"CUPTI_ACTIVITY_KIND_OVERHEAD",
     "SELECT " CALL ", 103 AS eventClass, 7 AS overheadType FROM n"},
    {"CUDNN_EVENTS", "SELECT " CALL " FROM n LIMIT 5"},
    {"CUBLAS_EVENTS", "SELECT " CALL " FROM n LIMIT 6"},
    {"PROFILER_OVERHEAD", "SELECT " CALL ", 4 AS overheadType FROM n"},
    {"OSRT_API", "SELECT " CALL ", 27 AS eventClass, iif(i % 3, 0, i / 3) AS callchainId FROM n"},
    {"OSRT_CALLCHAINS", STACKS " AND n.i <= 20 ORDER BY 1, 2"},
    {"COMPOSITE_EVENTS", "SELECT i AS id, 900 * i AS start, i % 8 AS cpu, 1 AS threadState, "
                         "9001 AS globalTid, i % 2 AS cpuCycles FROM n"},
    {"SAMPLING_CALLCHAINS", STACKS " ORDER BY 1, 2"},
    {"SCHED_EVENTS",
     "SELECT 800 * i AS start, 3 AS cpu, i % 2 AS isSchedIn, 9001 AS globalTid FROM n"},
    {"NVTX_EVENTS",
     "SELECT 700 * i - 9000 AS start, iif(i % 4, 800 * i, NULL) AS end, 59 + i % 2 AS eventType, "
     "iif(i % 3, NULL, 'range ' || i) AS text, iif(i % 3, i, NULL) AS textId, i % 2 AS domainId, "
     "9001 AS globalTid, iif(i = 7, 0.25, NULL) AS doubleValue FROM n"},
    {"DIAGNOSTIC_EVENT", "SELECT -i AS timestamp, 1 AS timestampType, 2 AS source, 3 AS severity, "
                         "'lost ' || i AS text FROM n LIMIT 3"},
    {"TARGET_INFO_GPU_METRICS",
     "SELECT 0x1000100000000 + c.i AS typeId, 0x1000100000000 AS sourceId, 'Set' AS typeName, "
     "n.i - 1 AS metricId, 'Metric ' || n.i AS metricName FROM n AS c, n WHERE c.i <= 2 AND "
     "n.i <= 3 ORDER BY 1, 4"},
    {"GPU_METRICS", "SELECT 100 * i AS timestamp, typeId, metricId, i * metricId - 9 AS value "
                    "FROM n, TARGET_INFO_GPU_METRICS ORDER BY 1, 2, 3"},
};

struct files {
    sqlite3 *export;
    char *report;
};

static int create_files(void **state)
{
    struct files *files = *state = g_new0(struct files, 1);
    files->report = temporary_file();
    sqlite3_open(":memory:", &files->export);
    for (size_t i = 0; i < G_N_ELEMENTS(fixture); i++) {
        g_autofree char *sql = g_strdup_printf(
            "CREATE TABLE %s AS WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 60) %s",
            fixture[i][0], fixture[i][1]);
        assert_query(files->export, sql, "");
    }
    return 0;
}

static int remove_files(void **state)
{
    struct files *files = *state;
    sqlite3_close(files->export);
    g_unlink(files->report);
    g_free(files->report);
    g_free(files);
    return 0;
}

static const char *write_report(void **state, struct report_options options)
{
    const struct files *files = *state;
    assert_true(report_write(files->export, files->report, options));
    return files->report;
}

#define BATCH(literal) .extra_batch = (literal), .extra_batch_size = sizeof(literal) - 1

static void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" is not in: %s", part, text);
}

static void assert_refused(const char *path, const char *cause)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(sqlite3) database = report_decode(path, &error);
    assert_null(database);
    assert_true(g_error_matches(error, NSPAN_ERROR, ERROR_INPUT));
    assert_contains(error ? error->message : "", cause);
}

static void every_table_survives_the_round_trip(void **state)
{
    const struct report_options variants[] = {
        {0},
        {.events_per_frame = 1},
        {.events_per_frame = 37, .size_covers_header = true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(variants); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(sqlite3) decoded = report_decode(write_report(state, variants[i]), &error);
        assert_no_error(error);
        /* The writer adds the metrics' names after the fixture's strings. */
        for (size_t table = 0; table < G_N_ELEMENTS(fixture); table++)
            assert_true(assert_same_rows(decoded, ((struct files *)*state)->export,
                                         fixture[table][0], table ? "1" : "id < 60"));
    }
}

static void a_report_may_hold_nothing(void **state)
{
    const char *path = ((struct files *)*state)->report;
    g_autoptr(sqlite3) empty = NULL;
    sqlite3_open(":memory:", &empty);
    assert_true(report_write(empty, path, (struct report_options){0}));
    g_autoptr(sqlite3) decoded = report_decode(path, NULL);
    assert_query(decoded, "SELECT count(*) FROM CUPTI_ACTIVITY_KIND_KERNEL", "0");
}

struct tally {
    _Atomic int64_t rows, sum, batches, sequence_sum, nulls;
};

static bool add_to_tally(void *context, unsigned worker G_GNUC_UNUSED, struct batch *batch,
                         GError **error G_GNUC_UNUSED)
{
    struct tally *tally = context;
    tally->rows += (int64_t)batch->count;
    tally->batches++;
    tally->sequence_sum += (int64_t)batch->sequence;
    for (size_t row = 0; row < batch->count; row++) {
        tally->sum += batch->columns[1].value[row].integer;
        tally->nulls += batch->columns[0].type[row] == VALUE_NULL;
    }
    return true;
}

static bool scan_column(struct source *source, const char *table, const char *column,
                        struct tally *tally, GError **error)
{
    struct scan scan = {
        source_find_table(source, table), 2, {"absent", column}, add_to_tally, tally};
    return source_scan(source, (struct scan *[]){&scan}, 1, error);
}

static void later_scans_see_the_same_rows(void **state)
{
    const char *path = write_report(state, (struct report_options){.events_per_frame = 10});
    owned(input) input = input_open(path, NULL, NULL);
    owned(source) source = nsysrep_source_open(input, NULL);
    const char *const columns[][2] = {
        {"PROCESSES", "pid"},
        {"COMPOSITE_EVENTS", "id"},
        {"CUPTI_ACTIVITY_KIND_KERNEL", "gridX"},
        {"PROCESSES", "pid"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        struct tally tally = {0};
        assert_true(scan_column(source, columns[i][0], columns[i][1], &tally, NULL));
        assert_int_equal(tally.rows, 60);
        assert_int_equal(tally.nulls, 60);
        assert_int_equal(tally.sum, 60 * 61 / 2);
        assert_int_equal(tally.sequence_sum, tally.batches * (tally.batches - 1) / 2);
    }
}

static void a_long_report_estimates_its_rows(void **state)
{
    const char *path = write_report(state, (struct report_options){.events_per_frame = 6});
    owned(input) input = input_open(path, NULL, NULL);
    owned(source) source = nsysrep_source_open(input, NULL);
    struct tally tally = {0};
    struct scan scan = {
        source_find_table(source, "GPU_METRICS"), 2, {"absent", "metricId"}, add_to_tally, &tally};
    assert_true(source_scan(source, (struct scan *[]){&scan}, 1, NULL));
    assert_int_equal(tally.rows, 360);
    assert_in_range(scan.expected_rows, 360 / 2, 360 * 3);
}

/* Events assembled by hand: 0a size, 08 type, then the payload's tag, size and fields. */
#define VULKAN_CALL "\x0a\x07\x08\x5f\xe2\x06\x02\x30\x35"
#define PAGE_FAULT "\x0a\x05\x08\x77\xca\x07\x00"
#define MAPPING "\x0a\x05\x08\x1c\xea\x06\x00"
#define UNKNOWN_EVENT "\x0a\x03\x08\xc8\x01"
#define GENERIC_EVENT "\x12\x02\x08\x05"

static void undecoded_events_are_counted(void **state)
{
    const char *path = write_report(
        state,
        (struct report_options){BATCH(VULKAN_CALL PAGE_FAULT VULKAN_CALL MAPPING GENERIC_EVENT)});
    g_autofree char *remarks = report_remarks(path);
    assert_contains(remarks, "not decoded: 2 of event class 53 (Vulkan)\n");
    assert_contains(remarks, "not decoded: 1 of event type 119 (unified memory CPU page fault)\n");
    assert_contains(remarks, "not decoded: 1 of generic types");
    assert_contains(remarks, "left out: 1 bookkeeping");
    assert_contains(remarks, "nsys export --type sqlite '/");
    assert_contains(remarks, "unconfirmed: GPU_METRICS (all 360 rows)");
    assert_contains(remarks, "unconfirmed: NVTX_EVENTS (doubleValue)");
    assert_null(strstr(remarks, "MEMCPY"));

    owned(input) input = input_open(path, NULL, NULL);
    owned(source) source = nsysrep_source_open(input, NULL);
    assert_true(source->methods->leaves_undecoded(source, "VULKAN_API"));
    assert_true(source->methods->leaves_undecoded(source, "GENERIC_EVENTS"));
    assert_false(source->methods->leaves_undecoded(source, "DX12_API"));
    assert_false(source->methods->leaves_undecoded(source, "MPI_P2P_EVENTS"));
}

/* Calls of the classes 33, 36, 45 and 91, and the description of GPU 1's metrics. */
#define TRACING_MARK(class) "\x0a\x07\x08\x2f\xe2\x06\x02\x30" class
#define METRIC_DESCRIPTION "\x12\x08\x08\x81\x86\x80\x80\x90\x80\x40"

static void bookkeeping_does_not_alarm(void **state)
{
    const char *path = write_report(
        state, (struct report_options){BATCH(TRACING_MARK("\x21") TRACING_MARK("\x24") TRACING_MARK(
                   "\x2d") TRACING_MARK("\x5b") METRIC_DESCRIPTION)});
    g_autofree char *remarks = report_remarks(path);
    assert_contains(remarks, "left out: 5 bookkeeping events that only say what was traced");
    assert_null(strstr(remarks, "not decoded"));
    assert_null(strstr(remarks, "nsys export"));
    owned(input) input = input_open(path, NULL, NULL);
    owned(source) source = nsysrep_source_open(input, NULL);
    assert_false(source->methods->leaves_undecoded(source, "CUBLAS_EVENTS"));
    assert_false(source->methods->leaves_undecoded(source, "GENERIC_EVENTS"));
}

static void an_unknown_event_may_belong_to_any_undecoded_table(void **state)
{
    owned(input) input =
        input_open(write_report(state, (struct report_options){BATCH(UNKNOWN_EVENT)}), NULL, NULL);
    owned(source) source = nsysrep_source_open(input, NULL);
    assert_true(source->methods->leaves_undecoded(source, "DX12_API"));
    assert_false(source->methods->leaves_undecoded(source, "OSRT_API"));
}

static void only_a_newer_release_gets_a_warning(void **state)
{
    g_autofree char *known = report_remarks(write_report(state, (struct report_options){0}));
    assert_contains(known, "release: 2026.1.1\n");
    assert_null(strchr(known, '!'));
    g_autofree char *newer =
        report_remarks(write_report(state, (struct report_options){.release = "2031.2.1.9-abc"}));
    assert_contains(newer, "!newer release: Nsight Systems 2031.2.1 is newer");
}

static void a_cut_report_is_refused(void **state)
{
    const char *path = write_report(state, (struct report_options){0});
    GStatBuf status;
    assert_int_equal(g_stat(path, &status), 0);
    for (off_t size = status.st_size - 1; size > 0; size -= size > 64 ? 61 : 1) {
        assert_int_equal(truncate(path, size), 0);
        assert_refused(path, "cut short");
    }
}

static void a_report_cut_while_open_is_refused(void **state)
{
    const char *path = write_report(state, (struct report_options){.events_per_frame = 10});
    owned(input) input = input_open(path, NULL, NULL);
    owned(source) source = nsysrep_source_open(input, NULL);
    assert_int_equal(truncate(path, (off_t)input->size / 2), 0);
    g_autoptr(GError) error = NULL;
    assert_false(scan_column(source, "COMPOSITE_EVENTS", "id", &(struct tally){0}, &error));
    assert_contains(error ? error->message : "", "cut short");
}

static void malformed_events_are_refused(void **state)
{
    const struct report_options damaged[] = {
        {BATCH("\x0a\x7f\x08")},                         /* an event longer than its batch */
        {BATCH("\x0a\x04\x08\x30\xe2\x06")},             /* a payload without a size */
        {BATCH("\x0a\x06\x08\x30\xe2\x06\x01\x08")},     /* a field without a value */
        {BATCH("\x0a\x07\xda\x06\x04\xaa\x06\x01\x0f")}, /* bad details of a kernel */
        {BATCH("\x0a\x06\xc2\x06\x03\x22\x01\x0f")},     /* a bad stack frame */
        {BATCH("\x0a\x06\xda\x07\x03\x6a\x01\x0f")},     /* a bad pool of an allocation */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(damaged); i++)
        assert_refused(write_report(state, damaged[i]), "holds a malformed record");
    assert_refused(write_report(state,
                                (struct report_options){
                                    BATCH("\x12\x0b\x08\x81\x80\x80\x80\x90\x80\x40\x1a\x01\x00")}),
                   "sample that is too short");
}

static void events_that_no_scan_wants_are_not_parsed(void **state)
{
    /* A CPU sample with a field that has no value. */
    const char *path =
        write_report(state, (struct report_options){BATCH("\x0a\x06\x08\x1f\xc2\x06\x01\x08")});
    owned(input) input = input_open(path, NULL, NULL);
    owned(source) source = nsysrep_source_open(input, NULL);
    struct tally tally = {0};
    assert_true(scan_column(source, "CUPTI_ACTIVITY_KIND_KERNEL", "gridX", &tally, NULL));
    assert_int_equal(tally.sum, 60 * 61 / 2);
    g_autoptr(GError) error = NULL;
    assert_false(scan_column(source, "COMPOSITE_EVENTS", "id", &tally, &error));
    assert_contains(error ? error->message : "", "holds a malformed record");
}

static GString *read_file(const char *path)
{
    g_autofree char *bytes = NULL;
    size_t size = 0;
    assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    return g_string_new_len(bytes, (gssize)size);
}

static void overwrite(const char *path, const GString *bytes)
{
    assert_true(g_file_set_contents_full(path, bytes->str, (gssize)bytes->len,
                                         G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static char *skip_plain_frame(char *frame)
{
    size_t size = 0;
    for (unsigned shift = 0;; shift += 7) {
        size |= (size_t)(*frame & 0x7f) << shift;
        if (!(*frame++ & 0x80))
            return frame + size;
    }
}

static void absurd_sizes_are_refused_on_opening(void **state)
{
    const char *const headers[][2] = {
        {"\x20\xff\xff\xff\xff\xff\xff\x7f", "absurd size"},       /* 32 bytes to 512 TB */
        {"\x20\x80\x80\x40", "absurd size"},                       /* more than LZ4 can expand */
        {"\xff\xff\xff\xff\xff\x7f\x20", "beyond the end of its"}, /* 4 TB to 32 bytes */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++) {
        const char *path = write_report(state, (struct report_options){0});
        g_autoptr(GString) bytes = read_file(path);
        char *frame = skip_plain_frame(skip_plain_frame(strstr(bytes->str, "QDTEXT00") + 8));
        for (const char *byte = headers[i][0]; *byte; byte++)
            *frame++ = *byte;
        overwrite(path, bytes);

        g_autoptr(GError) error = NULL;
        owned(input) input = input_open(path, NULL, NULL);
        assert_null(nsysrep_source_open(input, &error));
        assert_contains(error ? error->message : "", headers[i][1]);
    }
}

/** Most useful under the sanitizers. */
static void random_damage_ends_in_rows_or_one_line(void **state)
{
    const char *path = write_report(state, (struct report_options){.events_per_frame = 50});
    g_autoptr(GString) intact = read_file(path);
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    size_t refused = 0;
    for (size_t round = 0; round < 300; round++) {
        g_autoptr(GString) bytes = g_string_new_len(intact->str, (gssize)intact->len);
        /* Half of the rounds aim at the ends, where the structure is. */
        int reach = round % 2 ? (int)bytes->len : 300, place = g_rand_int_range(random, 0, reach);
        bytes->str[round % 4 ? (size_t)place : bytes->len - 1 - place] = (char)g_rand_int(random);
        overwrite(path, bytes);
        g_autoptr(GError) error = NULL;
        g_autoptr(sqlite3) database = report_decode(path, &error);
        assert_true(database ? !error : error && !strchr(error->message, '\n'));
        refused += !database;
    }
    assert_true(refused > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_table_survives_the_round_trip),
        cmocka_unit_test(a_report_may_hold_nothing),
        cmocka_unit_test(later_scans_see_the_same_rows),
        cmocka_unit_test(a_long_report_estimates_its_rows),
        cmocka_unit_test(undecoded_events_are_counted),
        cmocka_unit_test(bookkeeping_does_not_alarm),
        cmocka_unit_test(an_unknown_event_may_belong_to_any_undecoded_table),
        cmocka_unit_test(only_a_newer_release_gets_a_warning),
        cmocka_unit_test(a_cut_report_is_refused),
        cmocka_unit_test(a_report_cut_while_open_is_refused),
        cmocka_unit_test(malformed_events_are_refused),
        cmocka_unit_test(events_that_no_scan_wants_are_not_parsed),
        cmocka_unit_test(absurd_sizes_are_refused_on_opening),
        cmocka_unit_test(random_damage_ends_in_rows_or_one_line),
    };
    g_setenv("NSPAN_THREADS", "4", false);
    return cmocka_run_group_tests(tests, create_files, remove_files);
}
