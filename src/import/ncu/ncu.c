/* An .ncu-rep to spans, GPUs and facts. model/profile.h describes the axis. */
#include "import/ncu/ncu.h"

#include "base/intervals.h"
#include "base/units.h"
#include "import/ncu/launch.h"
#include "import/ncu/modules.h"
#include "import/ncu/roofline.h"
#include "import/ncu/sections.h"
#include "import/nsys/advice.h"
#include "source/ncurep/ncurep.h"

#include <inttypes.h>

struct file_import {
    struct trace *trace;
    struct profile *profile;
    int64_t axis_end;
    struct keys programs; /* a pid to its uint32_t path */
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

/** Up to 2020.2 the grid is stored in threads, as the number of its blocks shows. */
static void count_grid_in_blocks(struct profiled_launch *launch, int64_t blocks)
{
    double quotient = 1;
    for (size_t axis = 0; axis < 3; axis++)
        quotient *= (double)MAX(launch->grid[axis], 1) / (double)MAX(launch->block[axis], 1);
    for (size_t axis = 0; quotient == (double)blocks && axis < 3; axis++)
        if (launch->grid[axis] != NO_VALUE)
            launch->grid[axis] /= MAX(launch->block[axis], 1);
}

static void describe_launch(struct launch_import *import)
{
    const struct ncu_result *stored = import->stored;
    struct profiled_launch *launch = import->launch;
    struct strings *strings = import->trace->strings;
    launch->name =
        stored->name ?: stored->short_name ?: stored->mangled_name ?: strings_add(strings, "unnamed");
    launch->short_name = stored->short_name ?: launch->name;
    launch->mangled_name = stored->mangled_name ?: launch->name;
    for (size_t axis = 0; axis < 3; axis++) {
        launch->grid[axis] = given_number(stored->grid[axis]);
        launch->block[axis] = given_number(stored->block[axis]);
    }
    count_grid_in_blocks(launch, stored_scalar(import, "launch__grid_size"));
    int64_t gpu = stored_scalar(import, "launch__device_id");
    launch->track = BLANK_TRACK;
    launch->track.gpu = launch->track.ordinal = gpu >= 0 && gpu <= INT32_MAX ? gpu : 0;
    launch->track.pid = given_number(stored->process.id);
    launch->track.context = given_number(stored->context);
    launch->track.stream = given_number(stored->stream);
    launch->duration = stored_scalar(import, "gpu__time_duration.sum");
    if (launch->duration == NO_VALUE)
        launch->duration = stored_scalar(import, "gpu__time_duration"); /* its name on Pascal */
    launch->has_sampling_section = ncu_has_section(stored, "PmSampling");
}

static void describe_device(struct launch_import *import)
{
    struct profiled_launch *launch = import->launch;
    struct strings *strings = import->trace->strings;
    const struct ncu_metric *name = stored_metric(import, "device__attribute_display_name");
    int64_t major = stored_scalar(import, "device__attribute_compute_capability_major"),
            minor = stored_scalar(import, "device__attribute_compute_capability_minor"),
            domain = stored_scalar(import, "device__attribute_pci_domain_id"),
            bus = stored_scalar(import, "device__attribute_pci_bus_id"),
            device = stored_scalar(import, "device__attribute_pci_device_id");
    launch->device = name ? ncu_intern(strings, name->value.text) : 0;
    launch->capability = major > 0 && major < 1000 ? 10 * major + CLAMP(minor, 0, 9) : NO_VALUE;
    launch->chip_id = stored_scalar(import, "device__attribute_chip");
    g_autofree char *address = g_strdup_printf("%04" PRIx64 ":%02" PRIx64 ":%02" PRIx64 ".0",
                                               MAX(domain, 0), bus, MAX(device, 0));
    build_gpu(import->trace, (struct gpu){launch->track.gpu, launch->track.gpu, launch->device,
                                          bus == NO_VALUE ? 0 : strings_add(strings, address)});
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
        g_array_append_val(import->launch->scalars, scalar);
    }
}

/** Moves a launch whose kernel starts at 0 to the end of the axis. */
static bool place_on_axis(struct file_import *file, struct profiled_launch *launch, GError **error)
{
    struct interval room = {0, interval_length(launch_span(launch))};
    for (size_t i = 0; i < launch->sampled->len; i++) {
        const struct sampled_metric *metric = launch_metric(launch, i);
        room.start = MIN(room.start, metric->counter->time[0]);
        room.end =
            MAX(room.end, MAX(metric->counter->end, launch_pass(launch, metric->pass)->run.end));
    }
    if (room.end - room.start > MAX_TIME / 2 - file->axis_end)
        return fail(error, ERROR_INPUT, "is damaged: the results last for decades");
    launch->start = file->axis_end - room.start;
    launch->slot = (struct interval){file->axis_end, launch->start + room.end};
    file->axis_end = launch->slot.end;
    for (size_t i = 0; i < launch->passes->len; i++)
        shift_pass(launch, i, launch->start);
    return true;
}

static void add_span(const struct launch_import *import)
{
    struct trace *trace = import->trace;
    const struct profiled_launch *launch = import->launch;
    size_t row = build_span(
        trace, KIND_KERNEL,
        (struct interval){launch->start, launch->start + interval_length(launch_span(launch))},
        launch->name, build_track(trace, KIND_KERNEL, &launch->track, true));
    build_attribute(trace, KIND_KERNEL, row, ATTR_ROW, (int64_t)row + 1);
    build_attribute(trace, KIND_KERNEL, row, ATTR_SHORT_NAME, launch->short_name);
    build_attribute(trace, KIND_KERNEL, row, ATTR_MANGLED_NAME, launch->mangled_name);
    for (size_t axis = 0; axis < 3; axis++) {
        build_attribute(trace, KIND_KERNEL, row, ATTR_GRID_X + axis, launch->grid[axis]);
        build_attribute(trace, KIND_KERNEL, row, ATTR_BLOCK_X + axis, launch->block[axis]);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(launch_metrics); i++)
        build_attribute(trace, KIND_KERNEL, row, launch_metrics[i].attribute,
                        MIN(stored_scalar(import, launch_metrics[i].metric), INT32_MAX));
    build_argument(trace, KIND_KERNEL,
                   (struct argument){row, strings_add(trace->strings, "result"), ARGUMENT_INTEGER,
                                     .integer = import->number});
}

static bool import_launch(void *context, const struct ncu_result *stored, GError **error)
{
    struct file_import *file = context;
    struct launch_import import = {file->trace, stored, profile_add_launch(file->profile),
                                   .places = {1, sizeof(struct place)}};
    import.number = file->profile->launches->len - 1;
    describe_launch(&import);
    if (import.launch->duration > MAX_RESULT_TIME)
        return fail(error, ERROR_INPUT, "lasts longer than the limit of a day");
    describe_device(&import);
    if (import.launch->track.pid != NO_VALUE)
        *(uint32_t *)keys_at(&file->programs, &import.launch->track.pid) = stored->process.program;

    ncu_visit_mentions(stored, MAX(import.launch->capability, 0), note_place,
                       &(struct place_search){&import});
    import_scalars(&import);
    import_roofline(&import);
    import_sections(&import);
    import_stalls(&import);
    bool ok = import_samples(&import, error) && align_samples(&import, error) &&
              place_on_axis(file, import.launch, error);
    if (ok)
        add_span(&import);
    keys_deinit(&import.places);
    return ok;
}

/** The extent is the whole axis, with the room for samples around the kernels. */
static void widen_extent(const struct file_import *file)
{
    size_t count = file->profile->launches->len;
    build_recount(file->trace, KIND_KERNEL);
    build_census(file->trace, KIND_KERNEL, &(struct census){count, {0, file->axis_end}});
}

static void add_processes(const struct file_import *file)
{
    const struct keys *programs = &file->programs;
    for (uint32_t i = 0; i < programs->count; i++)
        build_record(file->trace, RECORDS_PROCESSES,
                     KEY(keys_key(programs, i)[0], *(uint32_t *)keys_value(programs, i)), 2);
}

static const char *advise(enum topic topic)
{
    if (topic == TOPIC_PM_SAMPLES)
        return "`ncu --section PmSampling -o report PROGRAM` (--set full includes it)";
    if (topic == TOPIC_PC_SAMPLES)
        return "`ncu --section SourceCounters -o report PROGRAM` (--set full includes it)";
    return nsys_advice(topic); /* Nsight Compute records nothing of the program around a kernel */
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
        build_fact(trace, PART_FILE, is_warning, topic, text);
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
    if (session->command_line)
        build_environment(trace, "command line", trace_text(trace, session->command_line));
}

bool ncu_import(struct trace *trace, struct input *input, GError **error)
{
    trace->advise = advise;
    struct file_import file = {trace, build_profile(trace), 0, {1, sizeof(uint32_t)}};
    struct ncu_session session;
    bool ok = ncurep_read(input, trace->strings, import_launch, &file, &session, error);
    if (ok) {
        file.profile->release = session.release;
        widen_extent(&file);
        add_processes(&file);
        add_facts(trace, &session, file.profile->launches->len);
        build_all_done(trace);
    }
    keys_deinit(&file.programs);
    keep_for_source_lines(trace, input);
    return ok;
}
