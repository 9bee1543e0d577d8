/* What the colour of a span goes by. The colours themselves are in web/theme.js. */
#include "server/requests.h"

#include "analysis/gpu/classes.h"

uint8_t *choose_colours(const struct lod_names *names)
{
    uint8_t *colours = g_new(uint8_t, names->count);
    for (uint32_t i = 0; i < names->count; i++) {
        uint64_t hash = 0;
        bool in_word = false;
        for (const char *c = names->text[i]; *c; c++) {
            /* The digits of "sm80" are part of a name; those of "step 12" only count. */
            in_word = g_ascii_isalpha(*c) || (in_word && g_ascii_isdigit(*c));
            if (in_word || !g_ascii_isdigit(*c))
                hash = hash * 31 + (uint8_t)*c;
        }
        colours[i] = (uint8_t)hash_mix(hash, 0);
    }
    return colours;
}

uint8_t *choose_classes(const struct lod *lod, GPtrArray *known)
{
    uint8_t *classes = g_new0(uint8_t, lod->names->count);
    for (size_t kind = 0; kind < GPU_KINDS; kind++) {
        const struct spans *work = &lod->kinds[kind].spans;
        for (size_t row = 0; row < work->count; row++) {
            if (classes[work->name[row]])
                continue;
            const char *class = class_of(NULL, kind, lod->names->text[work->name[row]]);
            guint position;
            while (!g_ptr_array_find_with_equal_func(known, class, g_str_equal, &position))
                g_ptr_array_add(known, (void *)class);
            classes[work->name[row]] = (uint8_t)(position + 1);
        }
    }
    return classes;
}
