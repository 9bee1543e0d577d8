/* Decides what each event is, and adds those of the host. */
#include "import/pytorch/importer.h"

#include <string.h>

enum { MAX_ADDED_KINDS = 64, MAX_KIND_NAME = 64 };

/* In place of a kind. */
#define BOOKKEEPING SIZE_MAX
#define PROJECTION (SIZE_MAX - 1)
#define OWN_KIND (SIZE_MAX - 2) /* it gets one with its first event */

/** Those in capitals are from before PyTorch 1.12. Other tools use the vaguer names too. */
static const struct {
    const char *name;
    size_t kind;
    bool is_of_pytorch;
} known_categories[] = {
    {"cpu_op", KIND_NVTX, true},
    {"user_annotation", KIND_NVTX, true},
    {"cpu_instant_event", KIND_NVTX, true},
    {"Operator", KIND_NVTX},
    {"python_function", OWN_KIND},
    {"gpu_user_annotation", PROJECTION, true},
    {"cuda_runtime", KIND_API, true},
    {"cuda_driver", KIND_API, true},
    {"Runtime", KIND_API},
    {"kernel", KIND_KERNEL},
    {"Kernel", KIND_KERNEL},
    {"gpu_memcpy", KIND_MEMCPY, true},
    {"Memcpy", KIND_MEMCPY},
    {"gpu_memset", KIND_MEMSET, true},
    {"Memset", KIND_MEMSET},
    {"cuda_sync", KIND_SYNC, true},
    {"overhead", KIND_OVERHEAD},
    {"Trace", BOOKKEEPING},
    {"", KIND_NVTX},
};

void learn_categories(struct json_import *import)
{
    for (size_t i = 0; i < G_N_ELEMENTS(known_categories); i++) {
        int64_t name = strings_add(import->trace->strings, known_categories[i].name);
        *(struct category *)keys_at(&import->categories, &name) =
            (struct category){true, known_categories[i].is_of_pytorch, known_categories[i].kind};
    }
}

static size_t add_kind(struct trace *trace, const char *category)
{
    if (trace->kinds->len == BUILTIN_KINDS + MAX_ADDED_KINDS)
        return KIND_NVTX;
    g_autofree char *name = g_ascii_strdown(category, (gssize)strnlen(category, MAX_KIND_NAME));
    g_strcanon(name, "abcdefghijklmnopqrstuvwxyz0123456789", '_');
    bool is_taken = g_str_equal(name, "gpu");
    for (size_t kind = 0; kind < trace->kinds->len; kind++)
        is_taken |= g_str_equal(name, trace_kind(trace, kind)->about.name);
    g_autofree char *unique =
        is_taken ? g_strdup_printf("%s_%u", name, trace->kinds->len - BUILTIN_KINDS + 1) : NULL;
    return build_kind(trace, unique ?: name);
}

/** A category that PyTorch adds later may be GPU work, so it must not pass for host code. */
static size_t kind_of(const struct event_reading *reading)
{
    struct json_import *import = reading->import;
    int64_t name = intern_text(import, reading->event->category);
    struct category *category = keys_at(&import->categories, &name);
    bool has_correlation = reading->fields[FIELD_CORRELATION].size;
    import->is_pytorch |= category->is_of_pytorch ||
                          (category->is_known && category->kind <= KIND_API && has_correlation);
    if (!import->is_pytorch)
        return KIND_NVTX;
    if (!category->is_known || category->kind == OWN_KIND)
        *category = (struct category){true, false,
                                      add_kind(import->trace, trace_text(import->trace, name))};
    return category->kind;
}

static void set_label(struct json_import *import, int64_t pid, int64_t tid, uint32_t name)
{
    *(uint32_t *)keys_at(&import->labels, KEY(pid, tid)) = name;
}

/** An id that is a text gets a number above those of Linux, and `*label` is set to it. */
static int64_t read_id(const struct json_import *import, struct json_text text, uint32_t *label)
{
    enum { FIRST_NAMED_ID = 10000000 };
    int64_t id = json_scaled(text, 0);
    if (id != NO_VALUE)
        return id < 0 ? (uint32_t)id : id; /* a pthread's id, printed with a sign */
    *label = intern_text(import, text);
    return *label ? FIRST_NAMED_ID + (int64_t)*label : 0;
}

static struct track thread_of(const struct event_reading *reading, enum range_style style)
{
    struct track track = BLANK_TRACK;
    uint32_t process = 0, thread = 0;
    track.pid = read_id(reading->import, reading->event->pid, &process);
    track.tid = read_id(reading->import, reading->event->tid, &thread);
    track.style = style;
    if (process)
        set_label(reading->import, track.pid, NO_VALUE, process);
    if (thread)
        set_label(reading->import, track.pid, track.tid, thread);
    return track;
}

/** PyTorch writes "thread 12 (pt_autograd_0)", and names each stream as a thread of its GPU. */
static void read_label(const struct event_reading *reading)
{
    struct json_import *import = reading->import;
    struct track track = thread_of(reading, STYLE_NONE);
    uint32_t label = intern_text(import, reading->fields[FIELD_LABEL]);
    const char *text = trace_text(import->trace, label), *inner = strchr(text, '(');
    if (json_text_is(reading->event->name, "process_name"))
        set_label(import, track.pid, NO_VALUE, label);
    if (!json_text_is(reading->event->name, "thread_name") ||
        (import->is_pytorch && g_str_has_prefix(text, "stream ")))
        return;
    if (inner && g_str_has_prefix(text, "thread ") && g_str_has_suffix(text, ")"))
        label = strings_intern(import->trace->strings, inner + 1, strlen(inner) - 2);
    set_label(import, track.pid, track.tid, label);
}

static size_t add_host_span(const struct event_reading *reading, size_t kind, struct interval time,
                            enum range_style style)
{
    struct trace *trace = reading->import->trace;
    struct track track = thread_of(reading, kind == KIND_NVTX ? style : STYLE_NONE);
    size_t row =
        build_span(trace, kind, time, reading->name, build_track(trace, kind, &track, false));
    if (kind == KIND_API) {
        build_attribute(trace, kind, row, ATTR_CORRELATION,
                        field_integer(reading, FIELD_CORRELATION));
        reading->import->is_hip |= g_str_has_prefix(trace_text(trace, reading->name), "hip");
    } else {
        add_arguments(reading, kind, row, true);
    }
    return row;
}

/** B and E pair within a thread; b and e by their id and name, within a process. */
static GArray *open_rows(const struct event_reading *reading, enum range_style style)
{
    struct json_import *import = reading->import;
    struct track track = thread_of(reading, style);
    GArray **rows =
        keys_at(&import->begun,
                style == STYLE_PUSH_POP
                    ? KEY(track.pid, track.tid, NO_VALUE)
                    : KEY(track.pid, intern_text(import, reading->event->id), reading->name));
    return *rows = *rows ?: g_array_new(FALSE, FALSE, sizeof(uint32_t));
}

static void begin_range(const struct event_reading *reading, int64_t time, enum range_style style)
{
    uint32_t row = add_host_span(reading, KIND_NVTX, (struct interval){time, time}, style);
    g_array_append_val(open_rows(reading, style), row);
}

static void end_range(const struct event_reading *reading, int64_t time, enum range_style style)
{
    struct trace *trace = reading->import->trace;
    GArray *rows = open_rows(reading, style);
    uint32_t row = rows->len ? g_array_index(rows, uint32_t, rows->len - 1) : NO_ROW;
    if (row == NO_ROW || time < trace_kind(trace, KIND_NVTX)->start[row]) {
        reading->import->omitted[OMIT_END]++;
        return;
    }
    build_span_end(trace, KIND_NVTX, row, time);
    g_array_set_size(rows, rows->len - 1);
}

void close_begun(struct json_import *import)
{
    int64_t end = build_bounds(import->trace).end;
    for (uint32_t i = 0; i < import->begun.count; i++) {
        const GArray *rows = *(GArray **)keys_value(&import->begun, i);
        for (size_t open = 0; open < rows->len; open++) {
            build_span_end(import->trace, KIND_NVTX, g_array_index(rows, uint32_t, open), end);
            build_flaw(import->trace, KIND_NVTX, FLAW_UNCLOSED);
        }
    }
}

static void add_instant(const struct event_reading *reading, int64_t time)
{
    const char *name = trace_text(reading->import->trace, reading->name);
    if (g_str_equal(name, "[memory]") && reading->fields[FIELD_MEMORY_DEVICE_TYPE].size) {
        struct track thread = thread_of(reading, STYLE_NONE);
        add_memory_event(reading, &thread, time);
    } else if (!g_str_equal(name, "Record Window End") &&
               !g_str_has_prefix(name, "Iteration Start: ")) {
        add_host_span(reading, KIND_NVTX, (struct interval){time, time}, STYLE_MARK);
    }
}

static void add_timed_event(const struct event_reading *reading, char phase, size_t kind)
{
    int64_t start = json_scaled(reading->event->time, 3),
            length = phase == 'X' ? json_scaled(reading->event->duration, 3) : 0;
    struct interval time = {start, length == NO_VALUE ? NO_VALUE : add_saturating(start, length)};
    enum range_style style = g_ascii_isupper(phase) ? STYLE_PUSH_POP : STYLE_START_END;
    /* CUPTI gives GPU work the time 0 when it could not measure it. */
    if (kind < GPU_KINDS && !start && !length)
        time.start = NO_VALUE;
    if (!build_accepts(reading->import->trace, kind, time))
        return;
    if (phase == 'B' || phase == 'b')
        begin_range(reading, start, style);
    else if (phase == 'E' || phase == 'e')
        end_range(reading, start, style);
    else if (phase != 'X')
        add_instant(reading, start);
    else if (kind <= KIND_SYNC || kind == KIND_OVERHEAD)
        add_gpu_span(reading, kind, time);
    else
        add_host_span(reading, kind, time, STYLE_PUSH_POP);
}

void import_event(void *context, const struct trace_event *event)
{
    struct json_import *import = context;
    char phase = *event->phase.bytes;
    /* Arrows only repeat the correlation ids. */
    if (phase == 's' || phase == 't' || phase == 'f')
        return;
    if (!phase || !strchr("XBEbeiInRM", phase)) {
        import->omitted[phase == 'C' ? OMIT_COUNTER : OMIT_OTHER]++;
        return;
    }
    struct event_reading reading;
    reading.import = import;
    reading.event = event;
    reading.name =
        intern_text(import, event->name) ?: strings_add(import->trace->strings, "(unnamed)");
    read_fields(&reading);
    if (phase == 'M') {
        read_label(&reading);
        return;
    }
    size_t kind = phase == 'X' ? kind_of(&reading) : KIND_NVTX;
    import->omitted[OMIT_PROJECTION] += kind == PROJECTION;
    if (kind != PROJECTION && kind != BOOKKEEPING)
        add_timed_event(&reading, phase, kind);
}
