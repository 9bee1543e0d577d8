#include "cli/export_flags.h"

#include "cli/switches.h"

#include <string.h>

static char *name_beside(const char *input)
{
    const char *dot = strrchr(input, '.');
    g_autofree char *stem =
        g_strndup(input, dot && !strchr(dot, '/') ? (size_t)(dot - input) : strlen(input));
    return g_strconcat(stem, ".sqlite", NULL);
}

char *choose_export(const struct invocation *invocation, const char **target, GError **error)
{
    const char *given = flag_value(invocation, "output"), *input = invocation->operands->pdata[0];
    *target = flag_value(invocation, "to") ?: flag_value(invocation, "type");
    if (!*target && (!given || g_str_has_suffix(given, ".sqlite")))
        *target = "sqlite";
    bool has_default = g_strcmp0(*target, "sqlite") == 0 && !g_str_has_suffix(input, ".sqlite") &&
                       !g_file_test(input, G_FILE_TEST_IS_DIR);
    if (!*target || (!given && !has_default)) {
        error_set(error, ERROR_USAGE, "export needs --to perfetto|folded|sqlite|html and -o FILE");
        return NULL;
    }
    g_autofree char *output = given ? g_strdup(given) : name_beside(input);
    bool may_replace = given ? !flag_is_false(invocation, "force-overwrite")
                             : flag_value(invocation, "force-overwrite") != NULL;
    if (may_replace || !g_file_test(output, G_FILE_TEST_IS_REGULAR))
        return g_steal_pointer(&output);
    error_set(error, ERROR_OUTPUT, "%s exists; add --force-overwrite to replace it", output);
    return NULL;
}
