#include "api/errors.h"

#include <string.h>

/* The code follows the message's terminator, as released functions have room for nothing else. */
void give_error(char **error, enum nspan_code code, const char *message)
{
    if (!error)
        return;
    *error = g_malloc(strlen(message) + 2);
    g_stpcpy(*error, message)[1] = (char)code;
}

enum nspan_code nspan_error_code(const char *error)
{
    return error ? (enum nspan_code)error[strlen(error) + 1] : NSPAN_OK;
}

void nspan_free(char *error)
{
    g_free(error);
}

void pass_on(const GError *cause, char **error)
{
    if (cause)
        give_error(error,
                   cause->code == ERROR_USAGE       ? NSPAN_ERROR_USAGE
                   : cause->code == ERROR_UNDECODED ? NSPAN_ERROR_NOT_DECODED
                                                    : NSPAN_ERROR_INPUT,
                   cause->message);
}

bool refuse_null(const char *function, const char *argument, char **error)
{
    g_autofree char *message = g_strdup_printf("%s: %s is NULL", function, argument);
    give_error(error, NSPAN_ERROR_USAGE, message);
    return false;
}
