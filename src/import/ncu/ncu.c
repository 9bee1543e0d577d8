/* A Nsight Compute report to spans, GPUs and facts. model/profile.h describes the axis. */
#include "import/ncu/ncu.h"

#include "base/memory.h"
#include "base/units.h"
#include "import/ncu/launch.h"
#include "source/ncurep/ncurep.h"

#include <inttypes.h>

struct file_import {
    struct trace *trace;
    struct profile *profile;
    int64_t axis_end;
    struct keys programs; /* a pid to its uint32_t path */
    struct keys gpus;     /* an id to its struct gpu */
    GArray *attributes;   /* for each result, an int64_t for each of `launch_metrics` */
};

static const struct {
    enum attribute attribute;
    const char *metric;
} launch_metrics[] = {
    {ATTR_REGISTERS, "launch__registers_per_thread"},
    {ATTR_STATIC_SHARED, "launch__shared_mem_per_block_static"},
    {ATTR_DYNAMIC_SHARED, "launch__shared_mem_per_block_dynamic"},
};

/** The file has 0 for a number that it lacks. */
static int64_t given_number(uint64_t number)
{
    return number && number <= UINT32_MAX ? (int64_t)number : NO_VALUE;
}

static void describe_launch(struct launch_import *import)
{
    const struct ncu_result *stored = import->stored;
    struct profiled_launch *result = import->result;
    struct strings *strings = import->trace->strings;
    result->name =
        stored->name ?: stored->short_name ?: stored->mangled_name ?: strings_add(strings, "unnamed");
    result->short_name = stored->short_name ?: result->name;
    result->mangled_name = stored->mangled_name ?: result->name;
    for (size_t axis = 0; axis < 3; axis++) {
        result->grid[axis] = given_number(stored->grid[axis]);
        result->block[axis] = given_number(stored->block[axis]);
    }
    int64_t gpu = stored_scalar(import, "launch__device_id");
    result->track = BLANK_TRACK;
    result->track.gpu = result->track.ordinal = gpu >= 0 && gpu <= INT32_MAX ? gpu : 0;
    result->track.pid = given_number(stored->process.id);
    result->track.context = given_number(stored->context);
    result->track.stream = given_number(stored->stream);
    result->duration = stored_scalar(import, "gpu__time_duration.sum");
    result->has_sampling_section = ncu_has_section(stored, "PmSampling");
}

static void describe_device(struct launch_import *import, struct keys *gpus)
{
    struct profiled_launch *result = import->result;
    struct strings *strings = import->trace->strings;
    const struct ncu_metric *name = stored_metric(import, "device__attribute_display_name");
    int64_t major = stored_scalar(import, "device__attribute_compute_capability_major"),
            minor = stored_scalar(import, "device__attribute_compute_capability_minor"),
            domain = stored_scalar(import, "device__attribute_pci_domain_id"),
            bus = stored_scalar(import, "device__attribute_pci_bus_id"),
            device = stored_scalar(import, "device__attribute_pci_device_id");
    result->device = name ? ncu_intern(strings, name->value.text) : 0;
    result->capability = major > 0 && major < 1000 ? 10 * major + CLAMP(minor, 0, 9) : NO_VALUE;
    result->chip_id = stored_scalar(import, "device__attribute_chip");
    g_autofree char *address = g_strdup_printf("%04" PRIx64 ":%02" PRIx64 ":%02" PRIx64 ".0",
                                               MAX(domain, 0), bus, MAX(device, 0));
    *(struct gpu *)keys_at(gpus, &result->track.gpu) =
        (struct gpu){result->track.gpu, result->track.gpu, result->device,
                     bus == NO_VALUE ? 0 : strings_add(strings, address)};
}

static int rank_of_place(bool is_timeline_row, bool fits_gpu)
{
    return 2 * is_timeline_row + fits_gpu;
}

struct place_search {
    struct launch_import *import;
    size_t mentions;
};

static void note_place(void *context, const struct ncu_mention *mention)
{
    struct place_search *search = context;
    struct launch_import *import = search->import;
    struct strings *strings = import->trace->strings;
    int64_t name = ncu_intern(strings, mention->metric);
    if (!keys_lookup(&import->stored->metrics, &name))
        return;
    struct place *place = keys_at(&import->places, &name);
    if (!place->order || rank_of_place(mention->is_timeline_row, mention->fits_gpu) >
                             rank_of_place(place->is_timeline_row, place->fits_gpu))
        *place =
            (struct place){ncu_intern(strings, mention->label), ncu_intern(strings, mention->group),
                           ++search->mentions, mention->is_timeline_row, mention->fits_gpu};
}

static void import_scalars(struct launch_import *import)
{
    for (size_t i = 0; i < import->stored->metrics.count; i++) {
        const struct ncu_metric *metric = ncu_metric_at(import->stored, i);
        const struct place *place = keys_lookup(&import->places, KEY(metric->name));
        struct ncu_value value = metric->value;
        /* A series' stored aggregate includes the samples around the kernel. */
        if (metric->is_timed || value.type == NCU_ABSENT)
            continue;
        struct scalar scalar = {metric->name, place ? place->label : 0, place ? place->group : 0,
                                SCALAR_REAL, .real = value.real};
        if (value.type == NCU_TEXT) {
            scalar.type = SCALAR_TEXT;
            scalar.text = ncu_intern(import->trace->strings, value.text);
        } else if (value.type == NCU_INTEGER && value.integer <= INT64_MAX) {
            scalar.type = SCALAR_INTEGER;
            scalar.integer = (int64_t)value.integer;
        }
        g_array_append_val(import->result->scalars, scalar);
    }
}

/** Without a measured duration, that of the first replay. */
static int64_t span_length(const struct profiled_launch *result)
{
    if (result->duration != NO_VALUE || !result->passes->len)
        return MAX(result->duration, 0);
    return launch_pass(result, 0)->run.end - launch_pass(result, 0)->run.start;
}

/** Moves a result whose kernel starts at 0 to the end of the axis. */
static bool place_on_axis(struct file_import *report, struct profiled_launch *result,
                          GError **error)
{
    struct interval room = {0, span_length(result)};
    for (size_t i = 0; i < result->sampled->len; i++) {
        const struct sampled_metric *metric = launch_metric(result, i);
        room.start = MIN(room.start, metric->counter->time[0]);
        room.end =
            MAX(room.end, MAX(metric->counter->end, launch_pass(result, metric->pass)->run.end));
    }
    if (room.end - room.start > MAX_TIME / 2 - report->axis_end)
        return fail(error, ERROR_INPUT, "is damaged: the results last for decades");
    result->start = report->axis_end - room.start;
    result->slot = (struct interval){report->axis_end, result->start + room.end};
    report->axis_end = result->slot.end;
    for (size_t i = 0; i < result->passes->len; i++)
        shift_pass(result, i, result->start);
    return true;
}

static bool import_result(void *context, const struct ncu_result *stored, GError **error)
{
    struct file_import *report = context;
    struct launch_import import = {report->trace, stored, profile_add_launch(report->profile),
                                   .places = {1, sizeof(struct place)}};
    import.number = report->profile->results->len - 1;
    describe_launch(&import);
    if (import.result->duration > MAX_RESULT_TIME)
        return fail(error, ERROR_INPUT, "lasts longer than the limit of a day");
    describe_device(&import, &report->gpus);
    if (import.result->track.pid != NO_VALUE)
        *(uint32_t *)keys_at(&report->programs, &import.result->track.pid) =
            stored->process.program;
    for (size_t i = 0; i < G_N_ELEMENTS(launch_metrics); i++) {
        int64_t value = MIN(stored_scalar(&import, launch_metrics[i].metric), INT32_MAX);
        g_array_append_val(report->attributes, value);
    }
    ncu_visit_mentions(stored, MAX(import.result->capability, 0), note_place,
                       &(struct place_search){&import});
    import_scalars(&import);
    import_stalls(&import);
    bool ok = import_samples(&import, error) && align_samples(&import, error) &&
              place_on_axis(report, import.result, error);
    keys_deinit(&import.places);
    return ok;
}

static void set_attribute(struct spans *spans, size_t attribute, size_t row, int64_t value)
{
    if (!spans->attribute[attribute])
        spans->attribute[attribute] = array_new(int64_t, spans->count);
    spans->attribute[attribute][row] = value;
}

static void add_spans(const struct file_import *report)
{
    struct trace *trace = report->trace;
    struct spans *spans = trace_kind(trace, KIND_KERNEL);
    const int64_t *attributes = (int64_t *)report->attributes->data;
    spans->count = report->profile->results->len;
    spans->start = array_new(int64_t, spans->count);
    spans->end = array_new(int64_t, spans->count);
    spans->name = array_new(uint32_t, spans->count);
    spans->track = array_new(uint32_t, spans->count);
    for (size_t row = 0; row < spans->count; row++) {
        const struct profiled_launch *result = profiled_launch(report->profile, row);
        spans->start[row] = result->start;
        spans->end[row] = result->start + span_length(result);
        spans->name[row] = result->name;
        spans->track[row] = trace_add_track(trace, &result->track);
        set_attribute(spans, ATTR_ROW, row, (int64_t)row + 1);
        set_attribute(spans, ATTR_SHORT_NAME, row, result->short_name);
        set_attribute(spans, ATTR_MANGLED_NAME, row, result->mangled_name);
        for (size_t axis = 0; axis < 3; axis++) {
            set_attribute(spans, ATTR_GRID_X + axis, row, result->grid[axis]);
            set_attribute(spans, ATTR_BLOCK_X + axis, row, result->block[axis]);
        }
        for (size_t i = 0; i < G_N_ELEMENTS(launch_metrics); i++)
            set_attribute(spans, launch_metrics[i].attribute, row, *attributes++);
    }
    for (uint32_t track = 0; track < trace->tracks.count; track++)
        g_array_append_val(spans->tracks, track);
    spans->census = (struct census){spans->count, {0, report->axis_end}};
    for (size_t kind = 0; kind < trace->kinds->len; kind++)
        trace_kind(trace, kind)->is_loaded = trace_kind(trace, kind)->is_counted = true;
}

static void add_gpus_and_processes(const struct file_import *report)
{
    struct trace *trace = report->trace;
    g_array_append_vals(trace->gpus.list, report->gpus.values, report->gpus.count);
    g_array_sort(trace->gpus.list, compare_gpus);
    trace->has_unmapped_gpu = report->gpus.count > 0;
    struct records *processes = &trace->records[RECORDS_PROCESSES];
    processes->count = report->programs.count;
    processes->field[PROCESS_PID] = array_new(int64_t, processes->count);
    processes->field[PROCESS_NAME] = array_new(int64_t, processes->count);
    for (uint32_t i = 0; i < report->programs.count; i++) {
        processes->field[PROCESS_PID][i] = keys_key(&report->programs, i)[0];
        processes->field[PROCESS_NAME][i] = *(uint32_t *)keys_value(&report->programs, i);
    }
}

static void add_fact(struct trace *trace, bool is_warning, const char *topic, const char *format,
                     ...) G_GNUC_PRINTF(4, 5);

static void add_fact(struct trace *trace, bool is_warning, const char *topic, const char *format,
                     ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (*text)
        trace_add_fact(trace, is_warning, topic, text);
}

static void add_facts(struct trace *trace, const struct ncu_session *session, size_t results)
{
    add_fact(trace, false, "format", "Nsight Compute report, version %" PRIu64 "%s",
             session->format_version, session->is_compressed ? ", compressed with zstd" : "");
    add_fact(trace, false, "release", "%s", trace_text(trace, session->release));
    add_fact(trace, false, "cuda", "%s", trace_text(trace, session->cuda_version));
    add_fact(trace, false, "driver", "%s", trace_text(trace, session->driver_version));
    add_fact(trace, false, "system", "%s", trace_text(trace, session->system));
    add_fact(trace, false, "bytes read", "%" PRIu64, session->size);
    add_fact(trace, false, "results", "%zu", results);
    add_fact(trace, false, "time axis", "the results end to end, each with its samples around it");
    if (session->format_version != NCU_KNOWN_VERSION)
        add_fact(trace, true, "warning",
                 "the report has format version %" PRIu64 " and was read as version %d",
                 session->format_version, NCU_KNOWN_VERSION);
    if (session->unknown_size)
        add_fact(trace, true, "warning",
                 "%s of the report were skipped: entries of an unknown sort, such as range results",
                 readable_size((double)session->unknown_size).text);
    if (session->created && session->created <= MAX_TIME / 1000000000)
        trace->session.utc_ns = (int64_t)session->created * 1000000000;
    trace->session.host = session->host;
    /* Arguments can hold secrets as variables can. */
    struct fact command = {strings_add(trace->strings, "command line"), session->command_line};
    if (command.text)
        g_array_append_val(trace->environment, command);
}

bool ncu_import(struct trace *trace, struct input *input, GError **error)
{
    g_autoptr(GArray) attributes = g_array_new(FALSE, FALSE, sizeof(int64_t));
    struct file_import report = {
        trace,     trace_add_profile(trace), 0, {1, sizeof(uint32_t)}, {1, sizeof(struct gpu)},
        attributes};
    struct ncu_session session;
    bool ok = ncurep_read(input, trace->strings, import_result, &report, &session, error);
    if (ok) {
        report.profile->release = session.release;
        add_spans(&report);
        add_gpus_and_processes(&report);
        add_facts(trace, &session, report.profile->results->len);
    }
    keys_deinit(&report.programs);
    keys_deinit(&report.gpus);
    input_close(input);
    return ok;
}
