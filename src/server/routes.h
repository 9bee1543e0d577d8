#pragma once

#include "server/http.h"

/** An http_handler whose context is a struct viewer. */
bool viewer_answer(void *viewer, const char *name, json_t *request, struct reply *reply,
                   GError **error);
