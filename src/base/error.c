#include "base/error.h"

GQuark error_domain(void)
{
    return g_quark_from_static_string("nspan");
}

void error_set(GError **error, enum error_code code, const char *format, ...)
{
    if (!error || *error)
        return;
    va_list arguments;
    va_start(arguments, format);
    *error = g_error_new_valist(NSPAN_ERROR, code, format, arguments);
    va_end(arguments);
}
