/* Errors as the public functions give them: a message that also carries a code. */
#pragma once

#include "base/error.h"
#include "nspan.h"

/** Does nothing if `error` is NULL. */
void give_error(char **error, enum nspan_code code, const char *message);

/** The same for `cause`; nothing if that is NULL. */
void pass_on(const GError *cause, char **error);

/** Gives the usage error for an argument that is NULL, and returns false. */
bool refuse_null(const char *function, const char *argument, char **error);

/** For a public function, which has its `error`. */
#define IS_GIVEN(argument) ((argument) || fail_after(refuse_null(__func__, #argument, error)))
