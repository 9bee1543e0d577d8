#include "record/convert/convert.h"

#include "base/units.h"
#include "record/convert/cuda.h"
#include "record/convert/gpus.h"
#include "record/convert/host.h"
#include "record/convert/nvtx.h"
#include "record/convert/tasks.h"

#include <inttypes.h>
#include <unistd.h>

/* docs/compatibility.md lists the versions. */
#define FORMAT_VERSION "1"

static void note_chunk(void *conversion, const struct spool_chunk *chunk)
{
    memcpy(&((struct conversion *)conversion)->chunk, chunk, sizeof *chunk);
}

static void note_lack(void *context, const struct spool_entry *entry)
{
    const struct conversion *conversion = context;
    if (entry->type == ENTRY_LACK)
        outcome_remark(conversion->outcome, REMARK_ERROR, conversion->chunk.pid, LACKS "%s",
                       TEXT_AFTER(entry));
}

static void survey_chunk(void *conversion, const struct spool_chunk *chunk)
{
    note_chunk(conversion, chunk);
    survey_task_chunk(conversion);
}

static void survey_entry(void *context, const struct spool_entry *entry)
{
    struct conversion *conversion = context;
    survey_task_entry(conversion, entry);
    if (entry->type == ENTRY_TEXT) {
        const struct spool_text *text = (const void *)entry;
        char **known = keys_at(&conversion->texts, KEY((int64_t)text->hash));
        *known = *known ?: g_strdup(TEXT_AFTER(text));
    } else if (entry->type == ENTRY_MAPS_TEXT) {
        survey_maps_text(conversion, entry);
    } else if (entry->type == ENTRY_MAPPING) {
        const struct spool_mapping *mapping = (const void *)entry;
        unwinder_add_mapping(conversion->unwinder, mapping, TEXT_AFTER(mapping));
    } else if (entry->type == ENTRY_CUDA) {
        survey_cuda(conversion, (const void *)entry);
    } else if (entry->type == ENTRY_CUDA_STATE) {
        note_cuda_state(conversion, (const void *)entry);
    } else if (entry->type == ENTRY_GPU) {
        survey_gpu(conversion, (const void *)entry);
    }
    note_lack(conversion, entry);
}

static void write_chunk(void *conversion, const struct spool_chunk *chunk)
{
    note_chunk(conversion, chunk);
    begin_nvtx_chunk(conversion);
    begin_host_chunk(conversion);
}

static void write_entry(void *conversion, const struct spool_entry *entry)
{
    if (entry->type == ENTRY_PUSH || entry->type == ENTRY_POP || entry->type == ENTRY_NVTX)
        write_nvtx(conversion, entry);
    else if (entry->type == ENTRY_OS_CALL)
        write_os_call(conversion, (const void *)entry);
    else if (entry->type == ENTRY_SAMPLE)
        write_sample(conversion, (const void *)entry);
    else if (entry->type == ENTRY_CUDA)
        write_cuda(conversion, (const void *)entry);
    else if (entry->type == ENTRY_METRIC)
        write_metric(conversion, (const void *)entry);
}

static void write_setting(struct conversion *conversion, enum export_table table, const char *name,
                          const char *value)
{
    EXPORT_ROW(conversion->file, table, as_text(name), as_text(value));
}

static void write_start_time(struct conversion *conversion)
{
    const struct outcome *outcome = conversion->outcome;
    int64_t utc_ns = outcome->launch_utc_ns + (conversion->start_ns - outcome->launch_ns);
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(utc_ns / 1000000000);
    g_autoptr(GDateTime) here = g_date_time_to_local(utc);
    g_autofree char *utc_text = g_date_time_format(utc, "%FT%T");
    g_autofree char *local_text = g_date_time_format(here, "%FT%T");
    EXPORT_ROW(conversion->file, TO_START_TIME, utc_ns, as_text(utc_text), as_text(local_text),
               conversion->start_ns);
    EXPORT_ROW(conversion->file, TO_DETAILS, global_tid(0, 0),
               conversion->stop_ns - conversion->start_ns, conversion->start_ns,
               conversion->stop_ns);
}

/** torchrun's rank comes first, as torchrun may itself have been started by mpirun or srun. */
static void write_rank(struct conversion *conversion)
{
    const char *text = (g_getenv("LOCAL_RANK") ? g_getenv("RANK") : NULL)
                           ?: g_getenv("OMPI_COMM_WORLD_RANK")
                           ?: g_getenv("PMIX_RANK") ?: g_getenv("PMI_RANK");
    int64_t rank, pid = conversion->outcome->pid;
    if (text && parse_integer(text, 0, INT32_MAX, &rank, NULL))
        EXPORT_ROW(conversion->file, TO_RANKS, global_tid(pid, pid), rank);
}

static void write_session(struct conversion *conversion)
{
    const struct record_request *request = conversion->outcome->request;
    g_autofree char *traced = traced_words(request->traced);
    g_autofree char *cores = g_strdup_printf("%ld", sysconf(_SC_NPROCESSORS_ONLN));
    g_autofree char *rate = g_strdup_printf("%" PRId64 " Hz", request->sample_hz);
    write_setting(conversion, TO_RECORDING, "recorded by", "nspan " NSPAN_VERSION);
    write_setting(conversion, TO_RECORDING, "recording format", FORMAT_VERSION);
    write_setting(conversion, TO_RECORDING, "traced", traced);
    if (request->traced & TRACE_OS_CALLS)
        write_setting(conversion, TO_RECORDING, "shortest OS call",
                      readable_duration((double)request->os_threshold_ns).text);
    if (request->sample_hz)
        write_setting(conversion, TO_RECORDING, "sample rate", rate);
    write_setting(conversion, TO_EXPORT_FACTS, "EXPORT_PRODUCT_NAME", "nspan");
    write_setting(conversion, TO_CAPTURE_FACTS, "PROCESS_0:COMMAND", request->command[0]);
    write_setting(conversion, TO_SYSTEM_FACTS, "Hostname", g_get_host_name());
    write_setting(conversion, TO_SYSTEM_FACTS, "CpuCores", cores);
    write_start_time(conversion);
    write_rank(conversion);
    for (int i = 0; i < 2; i++) {
        const GString *output = conversion->outcome->output[i];
        g_autofree char *text = output ? g_utf8_make_valid(output->str, (gssize)output->len) : NULL;
        if (text)
            EXPORT_ROW(conversion->file, TO_OUTPUT, global_tid(conversion->outcome->pid, 0),
                       export_string(conversion->file, i ? "stderr" : "stdout"),
                       export_string(conversion->file, text));
    }
}

static void write_remarks(struct conversion *conversion, const struct spool_control *control,
                          size_t damaged)
{
    enum { TARGET_TIME = 1, FROM_DAEMON = 2 };
    struct outcome *outcome = conversion->outcome;
    if (control->failure)
        outcome_remark(outcome, REMARK_ERROR, 0,
                       LACKS "all that came after %s, when it could not be kept in TMPDIR: %s",
                       readable_duration((double)(conversion->stop_ns - conversion->start_ns)).text,
                       g_strerror(control->failure));
    if (control->lost_events)
        outcome_remark(outcome, REMARK_ERROR, 0,
                       LACKS "%" PRIu64
                             " of the program's events, and the ranges around them, as a "
                             "thread could not open a file for them",
                       (uint64_t)control->lost_events);
    if (damaged)
        outcome_remark(outcome, REMARK_ERROR, 0,
                       LACKS "%zu of its buffers, wholly or in part, as they were damaged",
                       damaged);
    for (size_t i = 0; i < outcome->remarks->len; i++) {
        const struct remark *remark = &g_array_index(outcome->remarks, struct remark, i);
        EXPORT_ROW(conversion->file, TO_DIAGNOSTICS, 0, TARGET_TIME, FROM_DAEMON, remark->level,
                   as_text(remark->text), global_tid(remark->pid, 0));
    }
}

static void conversion_deinit(struct conversion *conversion)
{
    gpu_book_destroy(conversion->gpus);
    cuda_book_destroy(conversion->cuda);
    host_book_destroy(conversion->host);
    nvtx_book_destroy(conversion->nvtx);
    task_book_destroy(conversion->tasks);
    unwinder_destroy(conversion->unwinder);
    for (uint32_t i = 0; i < conversion->texts.count; i++)
        g_free(*(char **)keys_value(&conversion->texts, i));
    keys_deinit(&conversion->texts);
}

static bool refuse_empty(const struct record_request *request, const char *name, GError **error)
{
    if (request->trigger == TRIGGER_NVTX)
        return fail(error, ERROR_NOT_CAPTURED, "%s was not written: no NVTX range was named '%s'",
                    name, request->trigger_name);
    if (request->trigger == TRIGGER_CUDA)
        return fail(error, ERROR_NOT_CAPTURED,
                    "%s was not written: no call of cudaProfilerStart was seen", name);
    return fail(error, ERROR_NOT_CAPTURED, "%s was not written: the run ended within --delay",
                name);
}

bool convert_spool(const struct spool *spool, struct outcome *outcome, const char *path,
                   const char *name, GError **error)
{
    int64_t start = MAX(spool->control->start_ns, outcome->launch_ns),
            stop = MIN(spool->control->stop_ns, outcome->end_ns);
    if (start >= stop && spool->control->failure)
        return fail(error, ERROR_OUTPUT, "%s was not written: cannot keep events in TMPDIR: %s",
                    name, g_strerror(spool->control->failure));
    if (start >= stop) {
        spool_read(spool,
                   &(struct spool_reader){&(struct conversion){outcome}, note_chunk, note_lack});
        return refuse_empty(outcome->request, name, error);
    }
    owned(export_file) file = export_file_create(path);
    local(conversion)
        conversion = {outcome,
                      file,
                      unwinder_create(file, outcome->launch_utc_ns - outcome->launch_ns),
                      start,
                      stop,
                      .texts = {1, sizeof(char *)},
                      task_book_create(),
                      nvtx_book_create(),
                      host_book_create(),
                      cuda_book_create(),
                      gpu_book_create()};
    spool_read(spool, &(struct spool_reader){&conversion, survey_chunk, survey_entry});
    write_gpus(&conversion);
    size_t damaged =
        spool_read(spool, &(struct spool_reader){&conversion, write_chunk, write_entry});
    finish_nvtx(&conversion);
    finish_cuda(&conversion);
    write_tasks(&conversion);
    write_session(&conversion);
    write_remarks(&conversion, spool->control, damaged);
    return export_file_finish(file, name, error);
}
