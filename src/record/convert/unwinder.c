/* libdw is asked once for each place in the code. A step up the stack is then a few additions. */
#include "record/convert/unwinder.h"

#include "base/keys.h"
#include "base/sort.h"
#include "record/convert/binary.h"

#include <inttypes.h>
#include <stdio.h>

enum { DEEPEST_STACK = 256, MOST_ANCESTORS = 64 };

struct code_mapping {
    uint64_t start, end, offset;
    uint64_t reach; /* the largest end of this and all earlier mappings */
    int64_t time, module;
};

struct address_space {
    GArray *mappings;
    bool is_sorted;
    int parent;
    int64_t forked_ns;
};

struct known_place {
    struct binary_place place;
    int64_t symbol;
    bool is_unresolved;
};

struct unwinder {
    struct export_file *file;
    int64_t utc_offset_ns;
    struct keys spaces;   /* pid to struct address_space */
    struct keys binaries; /* the path's string to a struct binary pointer */
    struct keys places;   /* that string and an offset to struct known_place */
};

struct unwinder *unwinder_create(struct export_file *file, int64_t utc_offset_ns)
{
    struct unwinder *unwinder = g_new(struct unwinder, 1);
    *unwinder = (struct unwinder){file,
                                  utc_offset_ns,
                                  {1, sizeof(struct address_space)},
                                  {1, sizeof(struct binary *)},
                                  {2, sizeof(struct known_place)}};
    return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder)
{
    for (uint32_t i = 0; i < unwinder->spaces.count; i++)
        g_array_unref(((struct address_space *)keys_value(&unwinder->spaces, i))->mappings);
    for (uint32_t i = 0; i < unwinder->binaries.count; i++)
        binary_destroy(*(struct binary **)keys_value(&unwinder->binaries, i));
    keys_deinit(&unwinder->spaces);
    keys_deinit(&unwinder->binaries);
    keys_deinit(&unwinder->places);
    g_free(unwinder);
}

static struct address_space *space_of(struct unwinder *unwinder, int pid)
{
    struct address_space *space = keys_at(&unwinder->spaces, KEY(pid));
    if (!space->mappings)
        space->mappings = g_array_new(FALSE, FALSE, sizeof(struct code_mapping));
    return space;
}

void unwinder_add_mapping(struct unwinder *unwinder, const struct spool_mapping *mapping,
                          const char *path)
{
    int64_t time = mapping->task.entry.time;
    bool is_anonymous = !*path || strcmp(path, "//anon") == 0;
    struct code_mapping added = {
        mapping->start, mapping->start + mapping->length, mapping->offset, .time = time,
        .module = export_string(unwinder->file, is_anonymous ? "[anonymous]" : path)};
    struct binary **binary = keys_at(&unwinder->binaries, &added.module);
    if (!*binary)
        *binary = binary_create(path, add_saturating(time, unwinder->utc_offset_ns));
    g_array_append_val(space_of(unwinder, mapping->task.pid)->mappings, added);
}

void unwinder_add_maps_line(struct unwinder *unwinder, int pid, int64_t time, const char *line)
{
    struct spool_mapping mapping = {{{.time = time}, pid}};
    char access[5];
    uint64_t end;
    int path = 0;
    if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %n", &mapping.start, &end,
               access, &mapping.offset, &path) != 4 ||
        !path || !strchr(access, 'x'))
        return;
    mapping.length = end - mapping.start;
    unwinder_add_mapping(unwinder, &mapping, line + path);
}

void unwinder_add_fork(struct unwinder *unwinder, int pid, int parent, int64_t time)
{
    struct address_space *space = space_of(unwinder, pid);
    space->parent = parent;
    space->forked_ns = time;
}

static int compare_mappings(const void *first, const void *second)
{
    const struct code_mapping *a = first, *b = second;
    return a->start != b->start ? (a->start < b->start ? -1 : 1)
                                : compare_integers(a->time, b->time);
}

static void sort_space(struct address_space *space)
{
    g_array_sort(space->mappings, compare_mappings);
    struct code_mapping *mappings = (void *)space->mappings->data;
    for (size_t i = 0; i < space->mappings->len; i++)
        mappings[i].reach = MAX(mappings[i].end, i ? mappings[i - 1].reach : 0);
    space->is_sorted = true;
}

/** The latest one up to that time which has the address. */
static const struct code_mapping *own_mapping(struct address_space *space, int64_t time,
                                              uint64_t address)
{
    if (!space->is_sorted)
        sort_space(space);
    const struct code_mapping *mappings = (void *)space->mappings->data, *best = NULL;
    size_t low = count_starting_by(space->mappings, address);
    while (low-- && mappings[low].reach > address)
        if (mappings[low].end > address && mappings[low].time <= time &&
            (!best || mappings[low].time > best->time))
            best = &mappings[low];
    return best;
}

static const struct code_mapping *find_mapping(struct unwinder *unwinder, int pid, int64_t time,
                                               uint64_t address)
{
    for (int generation = 0; generation < MOST_ANCESTORS; generation++) {
        struct address_space *space = keys_lookup(&unwinder->spaces, KEY(pid));
        const struct code_mapping *mapping = space ? own_mapping(space, time, address) : NULL;
        if (mapping || !space || !space->parent)
            return mapping;
        pid = space->parent;
        time = space->forked_ns;
    }
    return NULL;
}

static int64_t address_name(struct unwinder *unwinder, uint64_t address)
{
    char name[24];
    snprintf(name, sizeof name, "0x%" PRIx64, address);
    return export_string(unwinder->file, name);
}

static const struct known_place *place_in(struct unwinder *unwinder,
                                          const struct code_mapping *mapping, uint64_t address)
{
    uint64_t offset = address - mapping->start + mapping->offset;
    struct known_place *known = keys_at(&unwinder->places, KEY(mapping->module, (int64_t)offset));
    if (known->symbol)
        return known;
    known->place = binary_describe(
        *(struct binary **)keys_lookup(&unwinder->binaries, &mapping->module), offset);
    g_autofree char *function = g_steal_pointer(&known->place.function);
    known->is_unresolved = !function;
    known->symbol = function ? export_string(unwinder->file, function)
                             : address_name(unwinder, known->place.address);
    return known;
}

/** 0 if it cannot be known. */
static uint64_t take_step(const struct unwind_step *step, const struct stack_copy *stack,
                          const struct stack_copy *now, uint64_t frame)
{
    uint64_t base = step->base == BASE_SP      ? now->sp
                    : step->base == BASE_FP    ? now->fp
                    : step->base == BASE_FRAME ? frame
                                               : 0,
             value = base + step->offset, at = value - stack->sp;
    if (!base || !step->is_stored)
        return base ? value : 0;
    if (at >= stack->length || stack->length - at < sizeof value)
        return 0;
    memcpy(&value, (const char *)(stack + 1) + at, sizeof value);
    return value;
}

/** False if the caller cannot be found. */
static bool step_out(const struct binary_place *place, const struct stack_copy *stack,
                     struct stack_copy *now)
{
    uint64_t frame = take_step(&place->frame, stack, now, 0);
    struct stack_copy caller = {take_step(&place->caller_ip, stack, now, frame), frame,
                                take_step(&place->caller_fp, stack, now, frame)};
    /* An epilogue has popped the frame pointer already, which its rules do not say. */
    if (place->caller_fp.base == BASE_FRAME && frame + place->caller_fp.offset < now->sp)
        caller.fp = now->fp;
    bool has_risen = frame > now->sp;
    *now = caller;
    return has_risen && caller.ip;
}

void unwind(struct unwinder *unwinder, int pid, int64_t time, const struct stack_copy *stack,
            bool ip_is_return, GArray *frames)
{
    struct stack_copy now = *stack;
    for (int depth = 0; now.ip && depth < DEEPEST_STACK; depth++) {
        /* A return address may already be in the next function. */
        uint64_t address = now.ip - ip_is_return;
        const struct code_mapping *mapping = find_mapping(unwinder, pid, time, address);
        const struct known_place *known = mapping ? place_in(unwinder, mapping, address) : NULL;
        struct frame_row row = {
            known ? known->symbol : address_name(unwinder, address),
            known ? mapping->module : export_string(unwinder->file, "[unknown]"),
            .is_unresolved = !known || known->is_unresolved, .ip = (int64_t)now.ip};
        g_array_append_val(frames, row);
        if (known && known->place.caller_ip.base == BASE_UNDEFINED)
            return; /* the outermost function */
        if (!known || !step_out(&known->place, stack, &now))
            break;
        ip_is_return = !known->place.is_signal_frame;
    }
    int64_t cut = export_string(unwinder->file, "[truncated]");
    g_array_append_vals(frames, &(struct frame_row){cut, cut, .is_special = true}, 1);
}
