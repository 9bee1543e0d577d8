#include "import/ncu/code_map.h"

#include <string.h>

/** A stretch of positions in the cubin, or of addresses on the GPU. */
struct code_stretch {
    int64_t start, end;
    int64_t value;
};

struct code_map {
    struct code *code;
    struct strings *strings;
    struct keys symbols; /* an index to its struct cubin_function */
    struct keys names;   /* to the int64_t index of a symbol; NO_VALUE if several have the name */
    /* Of struct code_stretch, by start. */
    GArray *lines;     /* positions to a place */
    GArray *functions; /* positions to a name */
    GArray *loaded;    /* addresses to the position of their start; NULL until it is needed */
};

/** Of stretches that start together, the shortest comes last. */
static int compare_stretches(const void *first, const void *second)
{
    const struct code_stretch *a = first, *b = second;
    return compare_integers(a->start, b->start) ?: compare_integers(b->end, a->end);
}

static void add_stretch(GArray *stretches, struct code_stretch stretch)
{
    if (stretch.start < stretch.end)
        g_array_append_val(stretches, stretch);
}

/** The last one to start at or before `point`, if it reaches that; or NULL. */
static const struct code_stretch *find_stretch(const GArray *stretches, int64_t point)
{
    size_t low = 0;
    for (size_t high = stretches->len; low < high;) {
        size_t middle = (low + high) / 2;
        if (g_array_index(stretches, struct code_stretch, middle).start <= point)
            low = middle + 1;
        else
            high = middle;
    }
    const struct code_stretch *last =
        low ? &g_array_index(stretches, struct code_stretch, low - 1) : NULL;
    return last && point < last->end ? last : NULL;
}

static void add_lines(struct code_map *map, const GArray *rows)
{
    g_autofree uint32_t *places = g_new(uint32_t, rows->len);
    for (size_t i = 0; i < rows->len; i++) {
        const struct cubin_row *row = &g_array_index(rows, struct cubin_row, i);
        uint32_t caller = row->caller == NO_CALLER ? NO_PLACE : places[row->caller];
        /* What the compiler made up inside an inlined call still belongs to that call. */
        places[i] = !row->file || row->line <= 0
                        ? caller
                        : code_add_place(map->code, (struct code_place){row->file, 0, row->line,
                                                                        row->file_size, caller});
        if (places[i] != NO_PLACE)
            add_stretch(map->lines, (struct code_stretch){row->start, row->end, places[i]});
    }
    g_array_sort(map->lines, compare_stretches);
}

static void add_functions(struct code_map *map, const GArray *functions)
{
    for (size_t i = 0; i < functions->len; i++) {
        const struct cubin_function *function = &g_array_index(functions, struct cubin_function, i);
        int64_t symbol = (int64_t)function->symbol;
        bool is_repeated = keys_lookup(&map->names, KEY(function->name));
        *(int64_t *)keys_at(&map->names, KEY(function->name)) = is_repeated ? NO_VALUE : symbol;
        *(struct cubin_function *)keys_at(&map->symbols, &symbol) = *function;
        add_stretch(map->functions,
                    (struct code_stretch){function->start, function->end, function->name});
    }
    g_array_sort(map->functions, compare_stretches);
}

struct code_map *code_map_create(const struct cubin *cubin, struct code *code,
                                 struct strings *strings)
{
    struct code_map *map = g_new(struct code_map, 1);
    *map = (struct code_map){code,
                             strings,
                             {1, sizeof(struct cubin_function)},
                             {1, sizeof(int64_t)},
                             g_array_new(FALSE, FALSE, sizeof(struct code_stretch)),
                             g_array_new(FALSE, FALSE, sizeof(struct code_stretch))};
    add_lines(map, cubin->rows);
    add_functions(map, cubin->functions);
    return map;
}

void code_map_destroy(struct code_map *map)
{
    if (!map)
        return;
    keys_deinit(&map->symbols);
    keys_deinit(&map->names);
    g_array_unref(map->lines);
    g_array_unref(map->functions);
    g_clear_pointer(&map->loaded, g_array_unref);
    g_free(map);
}

/** NULL unless exactly one has the name. */
static struct cubin_function *named_function(const struct code_map *map, uint32_t name)
{
    const int64_t *symbol = keys_lookup(&map->names, KEY(name));
    return symbol ? keys_lookup(&map->symbols, symbol) : NULL;
}

void code_map_load(struct code_map *map, uint32_t name, uint64_t symbol, uint64_t address)
{
    struct cubin_function *function =
        keys_lookup(&map->symbols, KEY((int64_t)(symbol & INT64_MAX)));
    if (!function || function->name != name)
        function = named_function(map, name);
    if (function && address)
        function->address = address;
    g_clear_pointer(&map->loaded, g_array_unref);
}

/** Empty for an address of 0. */
static struct code_stretch loaded_at(const struct cubin_function *function, uint64_t address)
{
    int64_t start = (int64_t)MIN(address, INT64_MAX);
    return (struct code_stretch){
        start, start ? add_saturating(start, function->end - function->start) : 0, function->start};
}

static const GArray *loaded_functions(struct code_map *map)
{
    if (map->loaded)
        return map->loaded;
    map->loaded = g_array_new(FALSE, FALSE, sizeof(struct code_stretch));
    for (uint32_t i = 0; i < map->symbols.count; i++) {
        const struct cubin_function *function = keys_value(&map->symbols, i);
        add_stretch(map->loaded, loaded_at(function, function->address));
    }
    g_array_sort(map->loaded, compare_stretches);
    return map->loaded;
}

static uint32_t place_at(struct code_map *map, int64_t position)
{
    const struct code_stretch *line = find_stretch(map->lines, position),
                              *function = find_stretch(map->functions, position);
    /* A kernel's last line runs on over the helpers after it, such as the slow path of division. */
    if (line && (!function || line->start >= function->start))
        return (uint32_t)line->value;
    if (!function)
        return NO_PLACE;
    /* A function inside a kernel's section is called $KERNEL$FUNCTION. */
    const char *name = strings_get(map->strings, (uint32_t)function->value);
    uint32_t own_name = strings_add(map->strings, *name == '$' ? strrchr(name, '$') + 1 : name);
    return code_add_place(map->code, (struct code_place){.function = own_name, .caller = NO_PLACE});
}

int64_t code_map_address(const struct code_map *map, uint32_t name)
{
    const struct cubin_function *function = named_function(map, name);
    return function && function->address ? (int64_t)function->address : NO_VALUE;
}

bool code_map_place(struct code_map *map, uint32_t kernel, int64_t address, GArray *instructions)
{
    const struct cubin_function *function = named_function(map, kernel);
    if (!function || address == NO_VALUE)
        return false;
    struct code_stretch own = loaded_at(function, (uint64_t)address);
    for (size_t i = 0; i < instructions->len; i++) {
        struct instruction *instruction = &g_array_index(instructions, struct instruction, i);
        int64_t at = instruction->address;
        const struct code_stretch *holder =
            at >= own.start && at < own.end ? &own : find_stretch(loaded_functions(map), at);
        if (holder)
            instruction->place = place_at(map, holder->value + (at - holder->start));
    }
    return true;
}
