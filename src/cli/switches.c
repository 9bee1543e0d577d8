#include "cli/switches.h"

#include <string.h>

static bool mentions(const char *word, const struct flag *flag)
{
    if (word[0] != '-' || word[1] != '-')
        return word[0] == '-' && flag->letter && strchr(word, flag->letter);
    size_t length = strcspn(word + 2, "=");
    return length == strlen(flag->name) && strncmp(word + 2, flag->name, length) == 0;
}

/** Of letters that are run together, as in -qf, only one that takes a value matters here. */
static const struct flag *find_flag(const GArray *groups, const char *word)
{
    bool is_one_flag = g_str_has_prefix(word, "--") || strlen(word) == 2;
    for (size_t group = 0; group < groups->len; group++) {
        const GArray *flags = g_array_index(groups, struct flag_group, group).flags;
        for (size_t i = 0; i < flags->len; i++) {
            const struct flag *flag = &g_array_index(flags, struct flag, i);
            if (mentions(word, flag) && (is_one_flag || flag->value))
                return flag;
        }
    }
    return NULL;
}

static bool is_truth(const char *word)
{
    return word &&
           (g_ascii_strcasecmp(word, "true") == 0 || g_ascii_strcasecmp(word, "false") == 0);
}

/** A switch, and the word that it left among those that are kept. */
struct mention {
    const char *name;
    char *word;
};

static void set_switch(GPtrArray *kept, GArray *mentions, const struct flag *flag, bool is_on)
{
    for (size_t i = mentions->len; i-- > 0;) {
        if (g_array_index(mentions, struct mention, i).name == flag->name) {
            g_ptr_array_remove(kept, g_array_index(mentions, struct mention, i).word);
            g_array_remove_index(mentions, i);
        }
    }
    if (!is_on && flag->form != FLAG_BOOLEAN)
        return;
    const char *value = flag->form != FLAG_BOOLEAN ? "" : is_on ? "=true" : "=false";
    struct mention mention = {flag->name, g_strconcat("--", flag->name, value, NULL)};
    g_ptr_array_add(kept, mention.word);
    g_array_append_val(mentions, mention);
}

GStrv settle_switches(const struct command *command, char **words, GError **error)
{
    g_autoptr(GArray) groups = command_flag_groups(command);
    g_autoptr(GArray) mentions = g_array_new(FALSE, FALSE, sizeof(struct mention));
    g_autoptr(GPtrArray) kept = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(kept, g_strdup(*words++)); /* the command or the program */
    for (bool has_flags = true; *words; words++) {
        if (has_flags && command->runs_program && **words != '-') {
            g_ptr_array_add(kept, g_strdup("--"));
            has_flags = false;
        }
        has_flags &= strcmp(*words, "--") != 0;
        const struct flag *flag = has_flags ? find_flag(groups, *words) : NULL;
        const char *equals = strchr(*words, '=');
        /* In nsys, --help takes a topic. */
        if (!flag || flag->value || strcmp(flag->name, "help") == 0) {
            g_ptr_array_add(kept, g_strdup(*words));
            if (flag && flag->value && flag->form == FLAG_PLAIN && !equals && words[1])
                g_ptr_array_add(kept, g_strdup(*++words));
            continue;
        }
        const char *value = equals ? equals + 1 : is_truth(words[1]) ? *++words : "true";
        if (!is_truth(value)) {
            error_set(error, ERROR_USAGE, "--%s: '%s' is neither true nor false", flag->name,
                      value);
            return NULL;
        }
        set_switch(kept, mentions, flag, g_ascii_strcasecmp(value, "true") == 0);
    }
    g_ptr_array_add(kept, NULL);
    return (GStrv)g_ptr_array_free(g_steal_pointer(&kept), FALSE);
}

bool flag_is_false(const struct invocation *invocation, const char *name)
{
    return !flag_value(invocation, name) &&
           g_ptr_array_find_with_equal_func(invocation->names, name, g_str_equal, NULL);
}
