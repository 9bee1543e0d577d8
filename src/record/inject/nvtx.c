/* NVTX's callbacks. The handle of a domain or a registered string is the hash of its text. */
#include "record/inject/nvtx_abi.h"
#include "record/inject/writer.h"

#include <string.h>
#include <unistd.h>
#include <wchar.h>

enum { OPEN_DOMAINS = 16, WIDE_TEXT_BYTES = 1024 };

/** The depth of pushes in each domain that has any. The first is the default domain's. */
PER_THREAD struct nvtx_level {
    uint64_t domain;
    int depth;
} levels[OPEN_DOMAINS];

/** The range that has started the recording, if this thread pushed it. */
PER_THREAD struct nvtx_level trigger;
static _Atomic uint64_t trigger_range, last_range;
static _Atomic int trigger_pid;

static struct nvtx_level *level_of(uint64_t domain)
{
    struct nvtx_level *unused = NULL;
    for (struct nvtx_level *level = levels; level < levels + OPEN_DOMAINS; level++) {
        if (level->domain == domain)
            return level;
        if (!unused && !level->depth && level > levels)
            unused = level;
    }
    if (unused)
        unused->domain = domain;
    return unused;
}

/** To UTF-8, whatever the program's locale. */
static const char *narrow(const wchar_t *wide, char text[WIDE_TEXT_BYTES])
{
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    char *out = text;
    for (; wide && *wide && out < text + WIDE_TEXT_BYTES - 5; wide++) {
        uint32_t code = (uint32_t)*wide <= 0x10ffff ? (uint32_t)*wide : 0xfffd;
        int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        *out++ = (char)(leads[more] | code >> 6 * more);
        while (more--)
            *out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    }
    *out = 0;
    return text;
}

#define NARROW(wide) narrow(wide, (char[WIDE_TEXT_BYTES]){0})

static inline bool starts_recording(const char *text, uint64_t registered, int64_t time)
{
    if (control->trigger != TRIGGER_NVTX || control->start_ns != NEVER ||
        (text ? text_hash(text) : registered) != control->trigger_name ||
        !start_recording(control, time))
        return false;
    trigger_pid = getpid();
    return true;
}

/** A forked child inherits the range, but must not end it. */
static void end_trigger(int64_t time)
{
    if (trigger_pid == getpid())
        stop_recording(control, time + 1);
}

/** Returns whether the event has started the recording. */
static bool write_described(struct spool_nvtx *event, const char *text)
{
    event->entry.time = now_ns();
    bool is_trigger = event->entry.detail != NVTX_MARK &&
                      starts_recording(text, event->registered, event->entry.time);
    if (is_recorded(control, event->entry.time))
        entry_write(&event->entry, sizeof *event, text ? text : "");
    return is_trigger;
}

static __attribute__((noinline)) bool write_wide(struct spool_nvtx *event, const wchar_t *text)
{
    return write_described(event, NARROW(text));
}

static bool write_event(enum nvtx_action action, uint64_t domain, uint64_t range,
                        const struct nvtx_attributes *given)
{
    struct spool_nvtx event = {{.type = ENTRY_NVTX, .detail = action}, domain, .range = range};
    if (!given)
        return write_described(&event, NULL);
    event.category = given->category;
    event.color = given->color;
    event.has_color = given->color_type != 0;
    event.payload = given->payload;
    event.payload_type = given->payload_type;
    if (given->text_type == NVTX_TEXT_WIDE)
        return write_wide(&event, given->text);
    if (given->text_type == NVTX_TEXT_REGISTERED)
        event.registered = (uintptr_t)given->text;
    return write_described(&event, given->text_type == NVTX_TEXT_NARROW ? given->text : NULL);
}

#define NAMED(type, name) (&(struct nvtx_attributes){.text_type = (type), .text = (name)})

static void domain_mark(uint64_t domain, const struct nvtx_attributes *given)
{
    write_event(NVTX_MARK, domain, 0, given);
}

static void mark(const struct nvtx_attributes *given)
{
    domain_mark(0, given);
}

static void mark_narrow(const char *text)
{
    mark(NAMED(NVTX_TEXT_NARROW, text));
}

static void mark_wide(const wchar_t *text)
{
    mark(NAMED(NVTX_TEXT_WIDE, text));
}

static uint64_t domain_start(uint64_t domain, const struct nvtx_attributes *given)
{
    uint64_t range = ++last_range;
    if (write_event(NVTX_START, domain, range, given))
        trigger_range = range;
    return range;
}

static uint64_t start(const struct nvtx_attributes *given)
{
    return domain_start(0, given);
}

static uint64_t start_narrow(const char *text)
{
    return start(NAMED(NVTX_TEXT_NARROW, text));
}

static uint64_t start_wide(const wchar_t *text)
{
    return start(NAMED(NVTX_TEXT_WIDE, text));
}

static void domain_end(uint64_t domain, uint64_t range)
{
    struct spool_nvtx event = {{0, ENTRY_NVTX, NVTX_END, now_ns()}, domain, .range = range};
    if (is_recorded(control, event.entry.time))
        entry_write(&event.entry, sizeof event, "");
    if (range && range == trigger_range)
        end_trigger(event.entry.time);
}

static void end(uint64_t range)
{
    domain_end(0, range);
}

static inline int deepen(struct nvtx_level *level, bool is_trigger)
{
    if (!level)
        return NVTX_LEVEL_UNTRACKED;
    level->depth++;
    if (is_trigger)
        trigger = *level;
    return level->depth - 1;
}

static int domain_push(uint64_t domain, const struct nvtx_attributes *given)
{
    return deepen(level_of(domain), write_event(NVTX_PUSH, domain, 0, given));
}

static int push(const struct nvtx_attributes *given)
{
    return domain_push(0, given);
}

static int push_narrow(const char *text)
{
    struct spool_entry entry = {.type = ENTRY_PUSH, .time = now_ns()};
    bool is_trigger = starts_recording(text, 0, entry.time);
    if (is_recorded(control, entry.time))
        entry_write(&entry, sizeof entry, text ? text : "");
    return deepen(levels, is_trigger);
}

static int push_wide(const wchar_t *text)
{
    return push(NAMED(NVTX_TEXT_WIDE, text));
}

static int domain_pop(uint64_t domain)
{
    struct spool_entry entry = {0, domain ? ENTRY_NVTX : ENTRY_POP, NVTX_POP, now_ns()};
    if (is_recorded(control, entry.time)) {
        if (domain)
            entry_write(&(struct spool_nvtx){entry, domain}.entry, sizeof(struct spool_nvtx), "");
        else
            entry_write(&entry, sizeof entry, NULL);
    }
    struct nvtx_level *level = level_of(domain);
    if (!level || !level->depth)
        return level ? NVTX_LEVEL_FAILED : NVTX_LEVEL_UNTRACKED;
    if (level->depth == trigger.depth && domain == trigger.domain) {
        trigger.depth = 0;
        end_trigger(entry.time);
    }
    return --level->depth;
}

static int pop(void)
{
    return domain_pop(0);
}

static void domain_name_category(uint64_t domain, uint32_t category, const char *name)
{
    struct spool_nvtx event = {
        {0, ENTRY_NVTX, NVTX_NAME_CATEGORY, now_ns()}, domain, .category = category};
    if (name && event.entry.time < control->stop_ns)
        entry_write(&event.entry, sizeof event, name);
}

static void domain_name_category_wide(uint64_t domain, uint32_t category, const wchar_t *name)
{
    domain_name_category(domain, category, NARROW(name));
}

static void name_category(uint32_t category, const char *name)
{
    domain_name_category(0, category, name);
}

static void name_category_wide(uint32_t category, const wchar_t *name)
{
    name_category(category, NARROW(name));
}

static void name_thread(uint32_t tid, const char *name)
{
    struct spool_task task = {
        {0, ENTRY_THREAD_NAME, NAMED_BY_NVTX, now_ns()}, getpid(), (int32_t)tid};
    if (name && task.entry.time < control->stop_ns)
        entry_write(&task.entry, sizeof task, name);
}

static void name_thread_wide(uint32_t tid, const wchar_t *name)
{
    name_thread(tid, NARROW(name));
}

static uint64_t create_domain(const char *name)
{
    return !name ? 0 : now_ns() < control->stop_ns ? write_text(name) : text_hash(name);
}

static uint64_t create_domain_wide(const wchar_t *name)
{
    return create_domain(NARROW(name));
}

static uint64_t register_text(uint64_t domain __attribute__((unused)), const char *text)
{
    return create_domain(text);
}

static uint64_t register_wide(uint64_t domain, const wchar_t *text)
{
    return register_text(domain, NARROW(text));
}

/* In the order of NVTX's callback ids. NVTX makes a slot that is left alone do nothing. */
static void *const core_callbacks[] = {NULL,          mark,
                                       mark_narrow,   mark_wide,
                                       start,         start_narrow,
                                       start_wide,    end,
                                       push,          push_narrow,
                                       push_wide,     pop,
                                       name_category, name_category_wide,
                                       name_thread,   name_thread_wide};
static void *const domain_callbacks[] = {
    NULL,          domain_mark,   domain_start,  domain_end,           domain_push,
    domain_pop,    NULL,          NULL,          domain_name_category, domain_name_category_wide,
    register_text, register_wide, create_domain, create_domain_wide};

static bool fill_slots(const struct nvtx_callbacks *table, int module, void *const *callbacks,
                       size_t count)
{
    void ***slots;
    unsigned available;
    if (!table->get_slots(module, &slots, &available))
        return false;
    for (size_t i = 0; i < count && i < available; i++)
        if (callbacks[i] && slots[i])
            *slots[i] = callbacks[i];
    return true;
}

EXPORTED int InitializeInjectionNvtx2(const void *(*get_table)(uint32_t id))
{
    writer_start();
    const struct nvtx_callbacks *table = get_table(NVTX_CALLBACK_TABLE);
    if (!control || !(control->traced & TRACE_NVTX) || !table)
        return 0;
    fill_slots(table, NVTX_MODULE_DOMAINS, domain_callbacks,
               sizeof domain_callbacks / sizeof *domain_callbacks);
    return fill_slots(table, NVTX_MODULE_CORE, core_callbacks,
                      sizeof core_callbacks / sizeof *core_callbacks);
}
