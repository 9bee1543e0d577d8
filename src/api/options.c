#include "api/options.h"

#include "base/suggest.h"
#include "sql/user_reports.h"

#include <string.h>

struct flag_values flag_values_init(void)
{
    return (struct flag_values){g_ptr_array_new_with_free_func(g_free),
                                g_ptr_array_new_with_free_func(g_free)};
}

static void add_value(struct flag_values *flags, const char *name, const char *value)
{
    g_ptr_array_add(flags->names, g_strdup(name));
    g_ptr_array_add(flags->values, g_strdup(value ?: ""));
}

struct flag_values flag_values_copy(const struct flag_values *flags)
{
    struct flag_values copy = flag_values_init();
    for (size_t i = 0; i < flags->names->len; i++)
        add_value(&copy, flags->names->pdata[i], flags->values->pdata[i]);
    return copy;
}

void flag_values_deinit(struct flag_values *flags)
{
    g_ptr_array_unref(flags->names);
    g_ptr_array_unref(flags->values);
}

const char *flag_values_get(const struct flag_values *flags, const char *name)
{
    unsigned index;
    return g_ptr_array_find_with_equal_func(flags->names, name, g_str_equal, &index)
               ? flags->values->pdata[index]
               : NULL;
}

static void remove_values(struct flag_values *flags, const char *name)
{
    for (unsigned i; g_ptr_array_find_with_equal_func(flags->names, name, g_str_equal, &i);) {
        g_ptr_array_remove_index(flags->names, i);
        g_ptr_array_remove_index(flags->values, i);
    }
}

static bool set_switch(struct flag_values *flags, const char *name, const char *value,
                       GError **error)
{
    static const char *const on[] = {"", "true", "1", "yes", "on", NULL}, *const off[] = {
                                                                              "false", "0", "no",
                                                                              "off", NULL};
    g_autofree char *word = g_ascii_strdown(value ?: "", -1);
    if (!g_strv_contains(on, word) && !g_strv_contains(off, word))
        return fail(error, ERROR_USAGE, "%s: '%s' is neither true nor false", name, value);
    remove_values(flags, name);
    if (g_strv_contains(on, word))
        add_value(flags, name, NULL);
    return true;
}

static const struct selector_flag *find_selection_flag(const char *name)
{
    for (const struct selector_flag *flag = selector_flags; flag->name; flag++)
        if (strcmp(flag->name, name) == 0)
            return flag;
    return NULL;
}

bool add_selection_flag(struct flag_values *selection, const char *flag, const char *value,
                        GError **error)
{
    const struct selector_flag *known = find_selection_flag(flag);
    if (known && !known->value)
        return set_switch(selection, flag, value, error);
    add_value(selection, flag, value);
    return true;
}

struct selector *selector_of(const struct flag_values *selection, GError **error)
{
    owned(selector) selector = selector_create();
    for (size_t i = 0; i < selection->names->len; i++)
        if (!selector_set(selector, selection->names->pdata[i], selection->values->pdata[i], error))
            return NULL;
    return g_steal_pointer(&selector);
}

/** What follows the name in its declaration: "" for a switch, or "=N". NULL if there is none. */
static const char *find_form(char *const *declarations, const char *name)
{
    for (; *declarations; declarations++)
        if (g_str_has_prefix(*declarations, name) && strcspn(*declarations, "=") == strlen(name))
            return *declarations + strlen(name);
    return NULL;
}

/** A caller who passes a list means all of it, so the last one must not win in silence. */
static bool refuse_second(const struct flag_values *flags, const char *name, GError **error)
{
    return !flag_values_get(flags, name) ||
           fail(error, ERROR_USAGE, "%s takes one value, but was given several", name);
}

static bool add_own(struct flag_values *own, const char *name, const char *form, const char *value,
                    GError **error)
{
    if (!*form)
        return set_switch(own, name, value, error);
    if (!value)
        return fail(error, ERROR_USAGE, "%s needs a value, as in %s%s", name, name, form);
    const char *earlier = strcmp(form, "=LIST") == 0 ? flag_values_get(own, name) : NULL;
    g_autofree char *list = earlier ? g_strjoin(",", earlier, value, NULL) : NULL;
    if (list)
        remove_values(own, name);
    if (!strchr(form + 1, '=') && !g_str_has_suffix(form, "...") &&
        !refuse_second(own, name, error))
        return false;
    add_value(own, name, list ?: value);
    return true;
}

static bool add_given(struct flag_values *given, const struct selector_flag *flag,
                      const char *value, GError **error)
{
    static const char *const single[] = {"name", "edges", "on", NULL};
    if (flag->value && !value)
        return fail(error, ERROR_USAGE, "%s needs a value: %s", flag->name, flag->value);
    return (!g_strv_contains(single, flag->name) || refuse_second(given, flag->name, error)) &&
           add_selection_flag(given, flag->name, value, error);
}

static bool refuse_unknown(const char *name, const char *who, char *const *declarations,
                           bool selects, GError **error)
{
    local(suggestion) near = {name};
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) known = g_string_new("it takes");
    for (char *const *declaration = declarations; *declaration; declaration++) {
        char *own = g_strndup(*declaration, strcspn(*declaration, "="));
        g_string_append_printf(known, "%s %s", names->len ? "," : "", own);
        g_ptr_array_add(names, own);
        suggestion_offer(&near, own);
    }
    for (const struct selector_flag *flag = selector_flags; selects && flag->name; flag++)
        suggestion_offer(&near, flag->name);
    if (selects)
        g_string_append(known, names->len ? " and the selection flags" : " the selection flags");
    return fail(error, ERROR_USAGE, "%s has no option '%s'; %s", who, name,
                suggestion_phrase(&near, known->str));
}

bool sort_options(const struct nspan_option *options, const char *who, const char *declared,
                  struct flag_values *own, struct flag_values *selection, GError **error)
{
    g_auto(GStrv) declarations = g_strsplit(declared ?: "", " ", -1);
    local(flag_values) given = flag_values_init();
    for (const struct nspan_option *option = options; option && option->key; option++) {
        /* Most languages cannot have a dash in the name of an argument. */
        g_autofree char *dashed = g_strdelimit(g_strdup(option->key), "_", '-');
        const char *name = find_form(declarations, option->key) ? option->key : dashed,
                   *form = find_form(declarations, name);
        const struct selector_flag *flag = selection && !form ? find_selection_flag(name) : NULL;
        if (flag)
            remove_values(selection, name);
        bool ok = form   ? add_own(own, name, form, option->value, error)
                  : flag ? add_given(&given, flag, option->value, error)
                  : find_form(declarations, "*")
                      ? add_own(own, option->key, "=TEXT", option->value ?: "", error)
                      : refuse_unknown(option->key, who, declarations, selection, error);
        if (!ok)
            return false;
    }
    for (size_t i = 0; i < given.names->len; i++)
        add_value(selection, given.names->pdata[i], given.values->pdata[i]);
    return true;
}

GPtrArray *user_reports_of(const struct flag_values *own, GError **error)
{
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < own->names->len; i++)
        if (strcmp(own->names->pdata[i], "report-dir") == 0)
            g_ptr_array_add(folders, g_strdup(own->values->pdata[i]));
    add_report_path(folders);
    return find_user_reports(folders, error);
}
