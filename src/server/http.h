/* The HTTP side of the viewer: who may ask, how much, and the embedded files. */
#pragma once

#include "base/error.h"
#include "base/guard.h"

#include <jansson.h>
#include <stdint.h>

enum {
    HTTP_MAX_CONNECTIONS = 64,
    HTTP_MAX_HEADER_BYTES = 32 * 1024,
    HTTP_MAX_BODY_BYTES = 1024 * 1024,
    HTTP_IDLE_SECONDS = 60,
};

/** One of the two is set. */
struct reply {
    json_t *json;
    GByteArray *bytes;
};

/**
 * Answers POST /TOKEN/api/`name`, whose body was the object `request`. It is called from several
 * threads at once. Failing without an error means that there is no such name.
 */
typedef bool http_handler(void *context, const char *name, json_t *request, struct reply *reply,
                          GError **error);

/** Listens on 127.0.0.1, at any free port if `port` is 0. */
struct http *http_start(uint16_t port, http_handler *handler, void *context, GError **error);

/** Waits for the requests that are being answered. */
void http_stop(struct http *http);
DEFINE_GUARD(http, http_stop)

uint16_t http_port(const struct http *http);

/** The page's address, with the token. */
const char *http_address(const struct http *http);
