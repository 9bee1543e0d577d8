#include "record/convert/host.h"

#include "record/convert/tasks.h"
#include "record/os_calls.h"

enum { CLASS_OS_CALL = 27, STATE_RUNNING = 1 };

struct host_book {
    struct keys lines;  /* thread and lane to the GString of an unfinished line of mappings */
    GHashTable *stacks; /* the frames of OS calls, as GBytes, to their id */
    GArray *frames;
    int64_t samples;
};

struct host_book *host_book_create(void)
{
    struct host_book *book = g_new(struct host_book, 1);
    *book = (struct host_book){
        {2, sizeof(GString *)},
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        g_array_new(FALSE, FALSE, sizeof(struct frame_row))};
    return book;
}

void host_book_destroy(struct host_book *book)
{
    for (uint32_t i = 0; i < book->lines.count; i++)
        g_string_free(*(GString **)keys_value(&book->lines, i), TRUE);
    keys_deinit(&book->lines);
    g_hash_table_unref(book->stacks);
    g_array_unref(book->frames);
    g_free(book);
}

void survey_maps_text(struct conversion *conversion, const struct spool_entry *entry)
{
    GString **line =
        keys_at(&conversion->host->lines, KEY(chunk_thread(conversion), conversion->chunk.lane));
    if (!*line)
        *line = g_string_new(NULL);
    for (const char *at = TEXT_AFTER(entry); *at; at++) {
        if (*at != '\n') {
            g_string_append_c(*line, *at);
            continue;
        }
        unwinder_add_maps_line(conversion->unwinder, conversion->chunk.pid, entry->time,
                               (*line)->str);
        g_string_truncate(*line, 0);
    }
}

/** The name that people write: "pread" for "__pread64_chk". */
static int64_t call_name(struct conversion *conversion, unsigned call)
{
    const char *name = os_call_names[call] + strspn(os_call_names[call], "_");
    size_t length = strlen(name) - (name == os_call_names[call] ? 0 : strlen("_chk"));
    g_autofree char *plain = g_strndup(name, length);
    if (g_str_has_suffix(plain, "64"))
        plain[length - 2] = 0;
    return export_string(conversion->file, plain);
}

static void write_frames(struct conversion *conversion, enum export_table table, int64_t id)
{
    const GArray *frames = conversion->host->frames;
    for (size_t depth = 0; depth < frames->len; depth++) {
        const struct frame_row *frame = &g_array_index(frames, struct frame_row, depth);
        EXPORT_ROW(conversion->file, table, id, (int64_t)depth, frame->symbol, frame->module,
                   frame->is_kernel, frame->is_unresolved, frame->is_special ? 1 : NO_VALUE,
                   frame->ip);
    }
}

static int64_t call_stack_id(struct conversion *conversion, const struct spool_call *call,
                             int64_t name)
{
    struct host_book *book = conversion->host;
    g_array_set_size(book->frames, 0);
    g_array_append_vals(book->frames,
                        &(struct frame_row){name, export_string(conversion->file, "libc")}, 1);
    unwind(conversion->unwinder, conversion->chunk.pid, call->entry.time, &call->stack, true,
           book->frames);
    g_autoptr(GBytes) frames =
        g_bytes_new(book->frames->data, book->frames->len * sizeof(struct frame_row));
    unsigned id = GPOINTER_TO_UINT(g_hash_table_lookup(book->stacks, frames));
    if (!id) {
        id = g_hash_table_size(book->stacks) + 1;
        g_hash_table_insert(book->stacks, g_steal_pointer(&frames), GUINT_TO_POINTER(id));
        write_frames(conversion, TO_OS_STACKS, id);
    }
    return id;
}

void write_os_call(struct conversion *conversion, const struct spool_call *call)
{
    int64_t start = file_time(conversion, call->start_ns),
            end = file_time(conversion, call->entry.time);
    if (call->entry.detail >= OS_CALLS || start >= end)
        return;
    int64_t name = call_name(conversion, call->entry.detail);
    EXPORT_ROW(conversion->file, TO_OS_CALLS, start, end, CLASS_OS_CALL, chunk_thread(conversion),
               name, call->result, 0,
               call->stack.ip ? call_stack_id(conversion, call, name) : NO_VALUE);
}

void begin_host_chunk(struct conversion *conversion)
{
    const struct spool_chunk *chunk = &conversion->chunk;
    if (chunk->call_started_ns > 0) {
        struct spool_call call = {
            {.detail = chunk->call, .time = image_end(conversion, chunk->image)},
            chunk->call_started_ns,
            NO_VALUE};
        if (call.entry.time - call.start_ns >= conversion->outcome->request->os_threshold_ns)
            write_os_call(conversion, &call);
    }
    if (chunk->pid && is_in_recording(conversion, chunk->asked_ns))
        EXPORT_ROW(conversion->file, TO_OVERHEAD, file_time(conversion, chunk->asked_ns),
                   file_time(conversion, chunk->opened_ns), chunk_thread(conversion),
                   export_string(conversion->file, "Opening a buffer of the recorder"), 0);
}

void write_sample(struct conversion *conversion, const struct spool_sample *sample)
{
    struct host_book *book = conversion->host;
    const struct spool_task *task = &sample->task;
    if (!is_in_recording(conversion, task->entry.time))
        return;
    conversion->outcome->has_samples = true;
    book->samples++;
    /* Samples are taken by time, so each weighs the same. */
    EXPORT_ROW(conversion->file, TO_SAMPLES, book->samples, file_time(conversion, task->entry.time),
               task->cpu, STATE_RUNNING, global_tid(task->pid, task->tid), 1);
    g_array_set_size(book->frames, 0);
    if (task->entry.detail) {
        int64_t kernel = export_string(conversion->file, "[kernel]");
        g_array_append_vals(book->frames, &(struct frame_row){kernel, kernel, true}, 1);
    }
    unwind(conversion->unwinder, task->pid, task->entry.time, &sample->stack, false, book->frames);
    write_frames(conversion, TO_SAMPLE_STACKS, book->samples);
}
