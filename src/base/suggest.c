#include "base/suggest.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { MAX_COMPARED = 100 };

void suggestion_deinit(struct suggestion *suggestion)
{
    g_clear_pointer(&suggestion->phrase, g_free);
}

static bool same_letter(char a, char b)
{
    return g_ascii_tolower(a) == g_ascii_tolower(b);
}

/** Insertions, deletions, replacements and swaps of neighbours, whatever the case. */
static size_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size)
{
    size_t rows[3][MAX_COMPARED + 1] = {{0}};
    for (size_t i = 0; i <= a_size; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= b_size; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            row[j] =
                MIN(MIN(above[j], row[j - 1]) + 1, above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                row[j] = MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_size % 3][b_size];
}

void suggestion_offer(struct suggestion *suggestion, const char *name)
{
    size_t typed_size = strlen(suggestion->typed), size = strlen(name);
    size_t allowed = MIN(1 + typed_size / 4, 4), distance = SIZE_MAX;
    if (MAX(typed_size, size) <= MIN(MAX_COMPARED, MIN(typed_size, size) + allowed))
        distance = edit_distance(suggestion->typed, typed_size, name, size);
    if (distance > allowed) {
        /* A name that contains the typed one is a weaker match than any near spelling. */
        if (typed_size < 3 || !strstr(name, suggestion->typed))
            return;
        distance = allowed + size;
    }
    if (!suggestion->best || distance < suggestion->distance ||
        (distance == suggestion->distance && strcmp(name, suggestion->best) < 0)) {
        suggestion->best = name;
        suggestion->distance = distance;
    }
}

const char *suggestion_phrase(struct suggestion *suggestion, const char *otherwise)
{
    g_free(suggestion->phrase);
    suggestion->phrase =
        suggestion->best ? g_strdup_printf("did you mean '%s'?", suggestion->best) : NULL;
    return suggestion->phrase ? suggestion->phrase : otherwise;
}
