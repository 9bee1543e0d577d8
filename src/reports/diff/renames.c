#include "reports/diff/renames.h"

#include "base/kernel_names.h"

#include <string.h>

enum { MOST_CANDIDATES = 64 }; /* on one side of a family; all pairs of them are tried */

struct kernel_family {
    GPtrArray *names[SIDES];
};

static void family_destroy(void *pointer)
{
    struct kernel_family *family = pointer;
    g_ptr_array_unref(family->names[BEFORE]);
    g_ptr_array_unref(family->names[AFTER]);
    g_free(family);
}

/** In how many of the parts between commas they differ. */
static size_t distance(const char *first, const char *second)
{
    size_t differing = 0;
    while (*first || *second) {
        size_t one = strcspn(first, ",("), other = strcspn(second, ",(");
        differing += one != other || strncmp(first, second, one) != 0;
        first += one + (first[one] != '\0');
        second += other + (second[other] != '\0');
    }
    return differing;
}

/** NULL if several are nearest. */
static char *nearest(const char *name, const GPtrArray *candidates)
{
    char *best = NULL;
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < candidates->len; i++) {
        size_t own = distance(name, candidates->pdata[i]);
        best = own < least ? candidates->pdata[i] : own == least ? NULL : best;
        least = MIN(least, own);
    }
    return best;
}

static void match_family(void *key G_GNUC_UNUSED, void *pointer, void *renames)
{
    const struct kernel_family *family = pointer;
    const GPtrArray *old = family->names[BEFORE], *new = family->names[AFTER];
    for (size_t i = 0; MAX(old->len, new->len) <= MOST_CANDIDATES && i < old->len; i++) {
        char *partner = nearest(old->pdata[i], new);
        if (partner && nearest(partner, old) == old->pdata[i])
            g_hash_table_insert(renames, old->pdata[i], partner);
    }
}

GHashTable *match_renamed(const GPtrArray *const alone[SIDES])
{
    g_autoptr(GHashTable) families =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, family_destroy);
    for (size_t side = 0; side < SIDES; side++) {
        for (size_t i = 0; i < alone[side]->len; i++) {
            g_autofree char *key = kernel_family(alone[side]->pdata[i]);
            if (!key)
                continue;
            struct kernel_family *family = g_hash_table_lookup(families, key);
            if (!family) {
                family = g_new(struct kernel_family, 1);
                *family = (struct kernel_family){{g_ptr_array_new(), g_ptr_array_new()}};
                g_hash_table_insert(families, g_steal_pointer(&key), family);
            }
            g_ptr_array_add(family->names[side], alone[side]->pdata[i]);
        }
    }
    GHashTable *renames = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_foreach(families, match_family, renames);
    return renames;
}
