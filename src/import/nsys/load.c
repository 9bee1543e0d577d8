#include "import/nsys/load.h"

#include "import/nsys/counters.h"
#include "import/nsys/derived_spans.h"
#include "import/nsys/facts.h"
#include "import/nsys/generic.h"
#include "import/nsys/gpus.h"
#include "import/nsys/machines.h"
#include "import/nsys/memory_events.h"
#include "import/nsys/mpi_calls.h"
#include "import/nsys/record_tables.h"
#include "import/nsys/span_batch.h"
#include "import/nsys/spans.h"
#include "import/nsys/stack_reader.h"
#include "import/nsys/stacks.h"
#include "import/nsys/strings.h"
#include "import/nsys/timeless.h"
#include "import/nsys/unread.h"

static bool import_part(struct importer *importer, enum trace_part part, GError **error)
{
    static bool (*const importers[PART_STACKS])(struct importer *, GError **) = {
        [PART_GPUS] = import_gpus,
        [PART_SESSION] = import_session,
        [PART_ENVIRONMENT] = import_environment,
        [PART_COUNTERS] = import_counters,
        [PART_COUNTER_SAMPLES] = import_all_samples,
        [PART_GENERIC_CLASSES] = import_generic_classes,
        [PART_GENERIC_EVENTS] = import_generic_events,
    };
    if (part == PART_INVENTORY)
        return import_facts(importer, part, error);
    if (part == PART_RECORDS + RECORDS_UNREAD)
        return import_unread(importer, error);
    if (part == PART_RECORDS + RECORDS_GPU_MEMORY)
        return import_memory_events(importer, error);
    if (part >= PART_RECORDS)
        return import_records(importer, part - PART_RECORDS, error);
    return part >= PART_STACKS ? import_stacks(importer, part - PART_STACKS, error)
                               : importers[part](importer, error);
}

/** The table of a part that can be as long as the capture; or NULL. */
static const struct record_table *long_table(enum trace_part part)
{
    if (part == PART_INVENTORY || part == PART_RECORDS + RECORDS_UNREAD || part < PART_RECORDS)
        return NULL;
    return part == PART_RECORDS + RECORDS_GPU_MEMORY ? &memory_usage_table
                                                     : &record_tables[part - PART_RECORDS];
}

/** A derived kind has all its spans from the first load that wants more than their number. */
static bool derives(const struct importer *importer, const struct load *load, size_t kind)
{
    return derived_kind_table(kind) &&
           load->kinds[kind].depth > trace_kind(importer->trace, kind)->depth;
}

static GPtrArray *create_record_readers(struct importer *importer, const struct load *load)
{
    GPtrArray *readers = g_ptr_array_new_with_free_func((GDestroyNotify)record_reader_destroy);
    for (enum trace_part part = 0; part < TRACE_PARTS; part++)
        if (load->parts & ~importer->claimed_parts & BIT(part) && long_table(part))
            g_ptr_array_add(readers, record_reader_create(importer, long_table(part)));
    if (load->parts & BIT(PART_RECORDS + RECORDS_GPU_MEMORY))
        g_ptr_array_add(readers, record_reader_create(importer, &memory_pool_table));
    if (derives(importer, load, KIND_GPU_CONTEXT))
        g_ptr_array_add(readers, record_reader_create(importer, &context_switch_table));
    if (derives(importer, load, KIND_CPU))
        g_ptr_array_add(readers, record_reader_create(importer, &scheduling_table));
    return readers;
}

static GPtrArray *create_span_readers(struct importer *importer, const struct load *load)
{
    GPtrArray *readers = g_ptr_array_new_with_free_func((GDestroyNotify)span_reader_destroy);
    for (size_t i = 0; i < importer->span_sources->len; i++) {
        const struct span_source *source =
            &g_array_index(importer->span_sources, struct span_source, i);
        if (load->kinds[kind_slot(source->kind)].depth == DEPTH_NONE)
            continue;
        struct span_reader *reader = span_reader_create(importer, source, load);
        reader->scan.consume = span_reader_consume;
        g_ptr_array_add(readers, reader);
    }
    return readers;
}

/** Also adds their scans. */
static GPtrArray *create_stack_readers(struct importer *importer, const struct load *load,
                                       GPtrArray *scans)
{
    GPtrArray *readers = g_ptr_array_new_with_free_func((GDestroyNotify)stack_reader_destroy);
    for (enum stack_set set = 0; set < STACK_SETS; set++) {
        struct stack_reader *reader =
            load->parts & ~importer->claimed_parts & BIT(PART_STACKS + set)
                ? stack_reader_create(importer, set)
                : NULL;
        if (reader) {
            g_ptr_array_add(readers, reader);
            g_ptr_array_add(scans, stack_reader_scan(reader));
        }
    }
    return readers;
}

/** A .nsys-rep mixes its tables, so one that had a pass of its own would unpack it once more. */
static bool scan_tables(struct importer *importer, const struct load *load, GError **error)
{
    g_autoptr(GPtrArray) span_readers = create_span_readers(importer, load);
    g_autoptr(GPtrArray) record_readers = create_record_readers(importer, load);
    g_autoptr(GPtrArray) scans = g_ptr_array_new();
    g_autoptr(GPtrArray) stack_readers = create_stack_readers(importer, load, scans);
    for (size_t i = 0; i < span_readers->len; i++)
        g_ptr_array_add(scans, &((struct span_reader *)span_readers->pdata[i])->scan);
    for (size_t i = 0; i < record_readers->len; i++) {
        struct record_reader *reader = record_readers->pdata[i];
        if (reader->scan.table)
            g_ptr_array_add(scans, &reader->scan);
    }
    if (load->parts & ~importer->claimed_parts & BIT(PART_COUNTERS) &&
        !plan_counters(importer, scans, error))
        return false;
    if (!source_scan(importer->source, (struct scan **)scans->pdata, scans->len, error))
        return false;
    bool must_rescan;
    if (!settle_zero_starts(importer, &importer->zero_starts, &must_rescan, error))
        return false;
    if (must_rescan) {
        g_ptr_array_set_size(span_readers, 0);
        return scan_tables(importer, load, error);
    }
    for (size_t i = 0; i < record_readers->len; i++)
        record_reader_keep(record_readers->pdata[i]);
    for (size_t i = 0; i < stack_readers->len; i++)
        if (!stack_reader_finish(stack_readers->pdata[i], error))
            return false;
    for (size_t kind = 0; kind < importer->trace->kinds->len; kind++)
        if (load->kinds[kind_slot(kind)].depth && !derived_kind_table(kind) &&
            !import_kind(importer, kind, span_readers, error))
            return false;
    return true;
}

static bool has_table_of(const struct importer *importer, size_t kind)
{
    for (size_t i = 0; i < importer->span_sources->len; i++)
        if (g_array_index(importer->span_sources, struct span_source, i).kind == kind)
            return true;
    return false;
}

static bool first_finds_tracks(const struct trace *trace, const struct load *load, size_t kind)
{
    return load->kinds[kind].depth >= DEPTH_TRACKS && trace_kind(trace, kind)->depth < DEPTH_TRACKS;
}

static void ask_for_tracks(const struct trace *trace, struct load *load, size_t kind)
{
    if (trace_kind(trace, kind)->depth < DEPTH_TRACKS)
        load->kinds[kind].depth = MAX(load->kinds[kind].depth, DEPTH_TRACKS);
}

/** Adds what the kinds that are asked for are worked out from. */
static void complete_load(const struct importer *importer, struct load *load)
{
    const struct trace *trace = importer->trace;
    if (first_finds_tracks(trace, load, KIND_SYNC) && has_table_of(importer, KIND_SYNC))
        for (size_t kind = 0; kind < GPU_KINDS; kind++)
            ask_for_tracks(trace, load, kind);
    if (first_finds_tracks(trace, load, KIND_MPI))
        ask_for_tracks(trace, load, KIND_NVTX);

    /* Even to count MPI calls takes all their rows. Repeated ranges have no attributes. */
    struct kind_load *calls = &load->kinds[KIND_MPI];
    if (trace_kind(trace, KIND_MPI)->repeats_ranges)
        *calls = (struct kind_load){0};
    else if (calls->depth && has_table_of(importer, KIND_MPI))
        *calls = (struct kind_load){DEPTH_SPANS, calls->attributes};
}

/** Takes a pass of its own if the last one did not keep all ranges. */
static bool import_mpi_ranges(struct importer *importer, const struct kind_load *last,
                              GError **error)
{
    struct spans *ranges = trace_kind(importer->trace, KIND_NVTX);
    g_assert(!ranges->is_partial);
    if (ranges->depth < DEPTH_SPANS && (last->depth < DEPTH_SPANS || last->is_partial)) {
        spans_unload(ranges);
        if (!scan_tables(importer,
                         &(struct load){.kinds[KIND_NVTX] = {DEPTH_SPANS, last->attributes}},
                         error))
            return false;
    }
    build_kind_done(importer->trace, KIND_NVTX);
    spans_unload(trace_kind(importer->trace, KIND_MPI));
    repeat_mpi_ranges(importer->trace);
    return true;
}

static bool import_mpi(struct importer *importer, const struct load *asked, const struct load *load,
                       GError **error)
{
    struct trace *trace = importer->trace;
    if (load->kinds[KIND_MPI].depth)
        join_mpi_rows(trace, load->kinds[KIND_MPI].attributes);
    return !first_finds_tracks(trace, asked, KIND_MPI) || !has_mpi_ranges(trace) ||
           import_mpi_ranges(importer, &load->kinds[KIND_NVTX], error);
}

bool import_load(struct importer *importer, const struct load *asked, GError **error)
{
    if (asked->exact_samples)
        return import_exact_samples(importer, asked->exact_samples, error);
    struct load load = *asked;
    bool has_call_stacks = load.kinds[KIND_API].attributes & BIT(ATTR_STACK), has_tracks = false;
    if (has_call_stacks && !trace_kind(importer->trace, KIND_API)->attribute[ATTR_CORRELATION])
        load.kinds[KIND_API].attributes |= BIT(ATTR_CORRELATION);
    complete_load(importer, &load);
    for (size_t kind = 0; kind < KIND_SLOTS; kind++)
        has_tracks |= load.kinds[kind].depth >= DEPTH_TRACKS;

    find_home_machine(importer);
    if (!import_strings(importer, error) || (has_tracks && !import_gpus(importer, error)) ||
        !scan_tables(importer, &load, error) || !import_mpi(importer, asked, &load, error))
        return false;
    for (size_t kind = 0; kind < BUILTIN_KINDS; kind++)
        if (derives(importer, &load, kind) &&
            !import_derived_spans(importer, kind, load.kinds[kind].depth > DEPTH_COUNT, error))
            return false;
    for (enum trace_part part = 0; part < TRACE_PARTS; part++)
        if (load.parts & BIT(part) && !import_part(importer, part, error))
            return false;
    return !has_call_stacks || import_call_stacks(importer, error);
}
