#include "import/kernel_naming.h"

#include "base/demangle.h"
#include "base/kernel_names.h"

#include <string.h>

/** Without namespaces, template arguments and parameters. */
static uint32_t base_name(struct trace *trace, const char *name)
{
    g_autofree char *identity = kernel_identity(name);
    if (strpbrk(name, "<("))
        identity[strcspn(identity, " ")] = '\0';
    const char *scope = g_strrstr(identity, "::");
    return strings_add(trace->strings, scope ? scope + 2 : identity);
}

struct kernel_naming name_kernel_from(struct trace *trace, struct keys *known, uint32_t stored)
{
    struct kernel_naming *naming = keys_at(known, KEY(stored));
    if (naming->full)
        return *naming;
    g_autofree char *readable = demangle(trace_text(trace, stored));
    uint32_t full = readable ? strings_add(trace->strings, readable) : stored;
    return *naming = (struct kernel_naming){full, base_name(trace, trace_text(trace, full)) ?: full,
                                            readable ? (int64_t)stored : NO_VALUE};
}
