#include "record/convert/nvtx.h"

#include "record/convert/tasks.h"

enum {
    TYPE_CATEGORY = 33,
    TYPE_MARK = 34,
    TYPE_PUSH_POP = 59,
    TYPE_START_END = 60,
    TYPE_DOMAIN = 75
};
enum { AS_UINT64 = 1, AS_INT64, AS_DOUBLE, AS_UINT32, AS_INT32, AS_FLOAT };

struct open_range {
    struct spool_nvtx event;
    char *text;
    int64_t thread;
    uint64_t image;
};

/** Its two halves can come in either order, as they may be in different threads' chunks. */
struct split_range {
    int64_t key[2];
    struct open_range start;
    int64_t end_ns, end_thread;
};

struct nvtx_book {
    struct keys stacks;    /* image, thread and lane to a GArray of struct open_range */
    struct keys domains;   /* hashes, numbered */
    struct keys announced; /* process and domain */
    GHashTable *split;
    GArray *stack; /* of the current chunk's thread */
};

static unsigned hash_split(const void *range)
{
    const int64_t *key = range;
    return (unsigned)hash_mix(key[0], key[1]);
}

static gboolean are_same_split(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(int64_t[2])) == 0;
}

static void open_range_deinit(void *range)
{
    g_free(((struct open_range *)range)->text);
}

static void split_range_destroy(void *range)
{
    open_range_deinit(&((struct split_range *)range)->start);
    g_free(range);
}

struct nvtx_book *nvtx_book_create(void)
{
    struct nvtx_book *book = g_new(struct nvtx_book, 1);
    *book = (struct nvtx_book){
        {3, sizeof(GArray *)},
        {1},
        {2},
        g_hash_table_new_full(hash_split, are_same_split, split_range_destroy, NULL)};
    return book;
}

void nvtx_book_destroy(struct nvtx_book *book)
{
    for (uint32_t i = 0; i < book->stacks.count; i++)
        g_array_unref(*(GArray **)keys_value(&book->stacks, i));
    keys_deinit(&book->stacks);
    keys_deinit(&book->domains);
    keys_deinit(&book->announced);
    g_hash_table_unref(book->split);
    g_free(book);
}

void begin_nvtx_chunk(struct conversion *conversion)
{
    struct nvtx_book *book = conversion->nvtx;
    const struct spool_chunk *chunk = &conversion->chunk;
    GArray **stack = keys_at(&book->stacks, KEY((int64_t)chunk->image, chunk->tid, chunk->lane));
    if (!*stack) {
        *stack = g_array_new(FALSE, FALSE, sizeof(struct open_range));
        g_array_set_clear_func(*stack, open_range_deinit);
    }
    book->stack = *stack;
    if (chunk->follows_loss)
        g_array_set_size(book->stack, 0);
}

static int64_t domain_id(struct conversion *conversion, const struct open_range *range)
{
    struct nvtx_book *book = conversion->nvtx;
    uint64_t hash = range->event.domain;
    if (!hash)
        return 0;
    int64_t id = 1 + keys_add(&book->domains, KEY((int64_t)hash));
    uint32_t known = book->announced.count;
    if (keys_add(&book->announced, KEY(range->thread >> 24, id)) == known)
        EXPORT_ROW(conversion->file, TO_NVTX, 0, NO_VALUE, TYPE_DOMAIN, range->thread, id,
                   as_text(text_of_hash(conversion, hash)));
    return id;
}

static int64_t payload_value(const struct spool_nvtx *event)
{
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } payload = {event->payload};
    switch (event->payload_type) {
    case AS_DOUBLE:
        return as_real(payload.wide);
    case AS_FLOAT:
        return as_real(payload.narrow);
    case AS_UINT32:
        return (uint32_t)payload.bits;
    case AS_INT32:
        return (int32_t)payload.bits;
    default:
        return (int64_t)payload.bits;
    }
}

/** `end_ns` is NO_VALUE for none. */
static void write_event(struct conversion *conversion, const struct open_range *range, int type,
                        int64_t end_ns, int64_t end_thread)
{
    enum { PLAIN_COLUMNS = 6, BEFORE_PAYLOAD = 11 };
    const struct spool_nvtx *event = &range->event;
    int64_t row[BEFORE_PAYLOAD + AS_FLOAT] = {
        file_time(conversion, event->entry.time),
        end_ns == NO_VALUE ? NO_VALUE : file_time(conversion, end_ns),
        type,
        range->thread,
        domain_id(conversion, range),
        as_text(*range->text ? range->text : NULL),
        event->registered
            ? export_string(conversion->file, text_of_hash(conversion, event->registered))
            : NO_VALUE,
        event->range ? (int64_t)event->range : NO_VALUE,
        end_thread,
        event->category ? event->category : NO_VALUE,
        event->has_color ? event->color : NO_VALUE};
    size_t count = event->entry.type == ENTRY_PUSH ? PLAIN_COLUMNS : BEFORE_PAYLOAD;
    for (uint32_t as = 1; as <= event->payload_type && event->payload_type <= AS_FLOAT; as++)
        row[count++] = as == event->payload_type ? payload_value(event) : NO_VALUE;
    export_row(conversion->file, TO_NVTX, row, count);
}

/** A pop without a push ends a range from before the recording, or from before a fork. */
static void pop_range(struct conversion *conversion, uint64_t domain, int64_t time)
{
    GArray *stack = conversion->nvtx->stack;
    for (size_t i = stack->len; i-- > 0;) {
        const struct open_range *range = &g_array_index(stack, struct open_range, i);
        if (range->event.domain == domain) {
            write_event(conversion, range, TYPE_PUSH_POP, time, NO_VALUE);
            g_array_remove_index(stack, i);
            return;
        }
    }
}

static void join_half(struct conversion *conversion, const struct open_range *half)
{
    GHashTable *split = conversion->nvtx->split;
    struct split_range fresh = {{(int64_t)half->image, (int64_t)half->event.range}},
                       *range = g_hash_table_lookup(split, &fresh);
    if (!range)
        g_hash_table_add(split, range = g_memdup2(&fresh, sizeof fresh));
    if (half->event.entry.detail == NVTX_END) {
        range->end_ns = half->event.entry.time;
        range->end_thread = half->thread;
    } else if (!range->start.text) {
        range->start = *half;
        range->start.text = g_strdup(half->text);
    }
    if (range->start.text && range->end_thread) {
        write_event(conversion, &range->start, TYPE_START_END, range->end_ns, range->end_thread);
        g_hash_table_remove(split, range);
    }
}

void write_nvtx(struct conversion *conversion, const struct spool_entry *entry)
{
    struct open_range range = {
        {*entry}, (char *)TEXT_AFTER(entry), chunk_thread(conversion), conversion->chunk.image};
    unsigned action = entry->type == ENTRY_PUSH  ? NVTX_PUSH
                      : entry->type == ENTRY_POP ? NVTX_POP
                                                 : entry->detail;
    if (entry->type == ENTRY_NVTX) {
        range.event = *(const struct spool_nvtx *)entry;
        range.text = (char *)TEXT_AFTER((const struct spool_nvtx *)entry);
    }
    if (action == NVTX_NAME_CATEGORY)
        write_event(conversion, &range, TYPE_CATEGORY, NO_VALUE, NO_VALUE);
    if (!is_in_recording(conversion, entry->time))
        return;
    if (action == NVTX_PUSH) {
        range.text = g_strdup(range.text);
        g_array_append_val(conversion->nvtx->stack, range);
    } else if (action == NVTX_POP) {
        pop_range(conversion, range.event.domain, entry->time);
    } else if (action == NVTX_MARK) {
        write_event(conversion, &range, TYPE_MARK, NO_VALUE, NO_VALUE);
    } else if (action == NVTX_START || action == NVTX_END) {
        join_half(conversion, &range);
    }
}

/** A range without an end lasts until the capture's, which is wrong if its process ended sooner. */
static void write_unclosed(struct conversion *conversion, const struct open_range *range, int type)
{
    int64_t end = image_end(conversion, range->image);
    write_event(conversion, range, type, end < conversion->stop_ns ? end : NO_VALUE, NO_VALUE);
}

void finish_nvtx(struct conversion *conversion)
{
    struct nvtx_book *book = conversion->nvtx;
    for (uint32_t i = 0; i < book->stacks.count; i++) {
        const GArray *stack = *(GArray **)keys_value(&book->stacks, i);
        for (size_t depth = 0; depth < stack->len; depth++)
            write_unclosed(conversion, &g_array_index(stack, struct open_range, depth),
                           TYPE_PUSH_POP);
    }
    g_autoptr(GList) ranges = g_hash_table_get_keys(book->split);
    for (GList *item = ranges; item; item = item->next) {
        const struct split_range *range = item->data;
        if (range->start.text)
            write_unclosed(conversion, &range->start, TYPE_START_END);
    }
}
