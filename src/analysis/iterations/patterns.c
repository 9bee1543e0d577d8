#include "analysis/iterations/patterns.h"

#include "base/kernel_names.h"

#include <stdbool.h>
#include <string.h>

enum { MOST_WORDS = 6 };

static bool has_in_order(const char *name, char *const *words)
{
    for (; name && *words; words++)
        if ((name = strstr(name, *words)))
            name += strlen(*words);
    return name;
}

/** The words of `text` with .* between them, if that tells the name from the others; or NULL. */
static char *pattern_of_words(const char *text, const char *name, const GPtrArray *names)
{
    g_autofree char *plain =
        g_strcanon(g_strdup(text), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_:", ' ');
    g_auto(GStrv) words = g_regex_split_simple(" +", g_strstrip(plain), 0, 0);
    bool is_telling = *plain && g_strv_length(words) <= MOST_WORDS && has_in_order(name, words);
    for (size_t i = 0; is_telling && i < names->len; i++)
        is_telling = !has_in_order(names->pdata[i], words) || strcmp(names->pdata[i], name) == 0;
    return is_telling ? g_strjoinv(".*", words) : NULL;
}

char *pattern_for_one(const char *name, const GPtrArray *names)
{
    g_autofree char *identity = kernel_identity(name), *brief = short_kernel_name(name),
                    *escaped = g_regex_escape_string(name, -1);
    return pattern_of_words(strrchr(identity, ' ') ?: identity, name, names)
               ?: pattern_of_words(brief, name, names) ?: g_strconcat("^", escaped, "$", NULL);
}
