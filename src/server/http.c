#include "server/http.h"

#include "server/assets.h"

#include <arpa/inet.h>
#include <errno.h>
#include <microhttpd.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

enum { TOKEN_BYTES = 16, PREFIX_LENGTH = 2 * TOKEN_BYTES + 2, STATUS_TOO_LARGE = 413 };

/*
 * libmicrohttpd reads into one half of this. The other holds a copy of the cookies, and 64 bytes
 * for each header and cookie: 17 times their size if each is as short as "a=b;".
 */
enum { CONNECTION_BYTES = 36 * HTTP_MAX_HEADER_BYTES };

struct http {
    struct MHD_Daemon *daemon;
    http_handler *handler;
    void *context;
    uint16_t port;
    char prefix[PREFIX_LENGTH + 1]; /* "/TOKEN/"; a cookie would also go to other local ports */
    char *address;
};

static const char *const headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
     "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "same-origin"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Cross-Origin-Opener-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

static const char plain_text[] = "text/plain; charset=utf-8";

/** `allow` is the value of that header, or NULL. libmicrohttpd leaves the body out for HEAD. */
static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status, const char *type,
                               const void *bytes, size_t size, const char *allow)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(size, (void *)bytes, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, "Content-Type", type);
    if (allow)
        MHD_add_response_header(response, "Allow", allow);
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++)
        MHD_add_response_header(response, headers[i][0], headers[i][1]);
    enum MHD_Result queued = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return queued;
}

static enum MHD_Result send_bytes(struct MHD_Connection *connection, const char *type,
                                  const void *bytes, size_t size)
{
    return respond(connection, MHD_HTTP_OK, type, bytes, size, NULL);
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status, const char *why)
{
    return respond(connection, status, plain_text, why, strlen(why), NULL);
}

static enum MHD_Result refuse_method(struct MHD_Connection *connection, const char *allowed)
{
    g_autofree char *why = g_strconcat("this address allows only ", allowed, NULL);
    return respond(connection, MHD_HTTP_METHOD_NOT_ALLOWED, plain_text, why, strlen(why), allowed);
}

static enum MHD_Result add_header_size(void *total, enum MHD_ValueKind kind G_GNUC_UNUSED,
                                       const char *name G_GNUC_UNUSED, size_t name_size,
                                       const char *value G_GNUC_UNUSED, size_t value_size)
{
    *(size_t *)total += name_size + strlen(": ") + value_size + strlen("\r\n");
    return MHD_YES;
}

static size_t size_of_headers(struct MHD_Connection *connection)
{
    size_t total = 0;
    MHD_get_connection_values_n(connection, MHD_HEADER_KIND, add_header_size, &total);
    return total;
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

/** Another name for this address is DNS rebinding. Any port will do, as SSH may forward another. */
static bool is_from_own_page(struct MHD_Connection *connection)
{
    const char *host = header(connection, "Host"), *origin = header(connection, "Origin");
    return host &&
           g_regex_match_simple("^(127\\.0\\.0\\.1|localhost|\\[::1\\])(:[0-9]+)?\\z", host,
                                G_REGEX_RAW, 0) &&
           (!origin ||
            (g_str_has_prefix(origin, "http://") && strcmp(origin + strlen("http://"), host) == 0));
}

/** Takes equally long wherever the first wrong character is. */
static bool has_token(const struct http *http, const char *path)
{
    if (strlen(path) < PREFIX_LENGTH)
        return false;
    volatile unsigned difference = 0;
    for (size_t i = 0; i < PREFIX_LENGTH; i++)
        difference |= (unsigned char)(path[i] ^ http->prefix[i]);
    return difference == 0;
}

static enum MHD_Result send_asset(struct MHD_Connection *connection, const char *name)
{
    const char *type = g_str_has_suffix(name, ".js")    ? "text/javascript; charset=utf-8"
                       : g_str_has_suffix(name, ".css") ? "text/css; charset=utf-8"
                       : g_str_has_suffix(name, ".svg") ? "image/svg+xml"
                                                        : "text/html; charset=utf-8";
    for (const struct asset *asset = assets; asset->name; asset++)
        if (strcmp(asset->name, *name ? name : "index.html") == 0)
            return send_bytes(connection, type, asset->bytes, asset->size);
    return refuse(connection, MHD_HTTP_NOT_FOUND, "there is no such file");
}

static enum MHD_Result send_answer(const struct http *http, struct MHD_Connection *connection,
                                   const char *name, const GString *body)
{
    json_auto_t *request = json_loadb(body->str, body->len, 0, NULL);
    if (!json_is_object(request))
        return refuse(connection, MHD_HTTP_BAD_REQUEST, "the request is not a JSON object");
    struct reply reply = {0};
    g_autoptr(GError) error = NULL;
    bool ok = http->handler(http->context, name, request, &reply, &error);
    json_auto_t *json = reply.json;
    g_autoptr(GByteArray) bytes = reply.bytes;
    if (!ok)
        return error ? refuse(connection, MHD_HTTP_BAD_REQUEST, error->message)
                     : refuse(connection, MHD_HTTP_NOT_FOUND, "there is no such request");
    if (bytes)
        return send_bytes(connection, "application/octet-stream", bytes->data, bytes->len);
    g_autofree char *text = json_dumps(json, JSON_COMPACT);
    return text ? send_bytes(connection, "application/json", text, strlen(text))
                : refuse(connection, MHD_HTTP_INTERNAL_SERVER_ERROR, "cannot encode the answer");
}

/** Refuses a request by its headers, or else gives it a place for its body. */
static enum MHD_Result admit(const struct http *http, struct MHD_Connection *connection,
                             const char *path, const char *method, void **body)
{
    if (size_of_headers(connection) > HTTP_MAX_HEADER_BYTES)
        return refuse(connection, MHD_HTTP_REQUEST_HEADER_FIELDS_TOO_LARGE,
                      "the request's headers are over the limit of 32 KiB; clear the browser's "
                      "cookies for this host");
    if (!is_from_own_page(connection))
        return refuse(connection, MHD_HTTP_FORBIDDEN, "only the viewer's own page may ask");
    if (!has_token(http, path))
        return refuse(connection, MHD_HTTP_FORBIDDEN,
                      "open the whole address that `nspan view` printed");
    bool is_api = g_str_has_prefix(path + PREFIX_LENGTH, "api/");
    if (is_api && strcmp(method, "POST") != 0)
        return refuse_method(connection, "POST");
    if (!is_api && strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return refuse_method(connection, "GET, HEAD");
    if (header(connection, "Transfer-Encoding"))
        return refuse(connection, MHD_HTTP_LENGTH_REQUIRED, "the request must state its length");
    if (g_ascii_strtoull(header(connection, "Content-Length") ?: "0", NULL, 10) >
        HTTP_MAX_BODY_BYTES)
        return refuse(connection, STATUS_TOO_LARGE, "the request is over the limit of 1 MiB");
    *body = g_string_new(NULL);
    return MHD_YES;
}

static enum MHD_Result on_request(void *http, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version G_GNUC_UNUSED,
                                  const char *upload, size_t *upload_size, void **body)
{
    if (!*body)
        return admit(http, connection, path, method, body);
    if (*upload_size) {
        g_string_append_len(*body, upload, (gssize)*upload_size);
        *upload_size = 0;
        return ((GString *)*body)->len <= HTTP_MAX_BODY_BYTES ? MHD_YES : MHD_NO;
    }
    const char *name = path + PREFIX_LENGTH;
    return g_str_has_prefix(name, "api/")
               ? send_answer(http, connection, name + strlen("api/"), *body)
               : send_asset(connection, name);
}

static void on_completed(void *unused G_GNUC_UNUSED,
                         struct MHD_Connection *connection G_GNUC_UNUSED, void **body,
                         enum MHD_RequestTerminationCode code G_GNUC_UNUSED)
{
    if (*body)
        g_string_free(g_steal_pointer(body), TRUE);
}

static bool make_token(struct http *http, GError **error)
{
    uint8_t secret[TOKEN_BYTES];
    if (getentropy(secret, sizeof secret) != 0)
        return fail(error, ERROR_OUTPUT, "cannot make a random token: %s", g_strerror(errno));
    http->prefix[0] = '/';
    for (size_t i = 0; i < TOKEN_BYTES; i++)
        g_snprintf(http->prefix + 1 + 2 * i, 4, "%02x/", secret[i]);
    return true;
}

struct http *http_start(uint16_t port, http_handler *handler, void *context, GError **error)
{
    owned(http) http = g_new(struct http, 1);
    *http = (struct http){.handler = handler, .context = context};
    if (!make_token(http, error))
        return NULL;
    json_object_seed(0); /* before there are threads */
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    http->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, port, NULL,
        NULL, on_request, http, MHD_OPTION_SOCK_ADDR, &address, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)HTTP_MAX_CONNECTIONS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
        (size_t)CONNECTION_BYTES, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)HTTP_IDLE_SECONDS,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL, MHD_OPTION_END);
    if (!http->daemon) {
        error_set(error, ERROR_OUTPUT,
                  "cannot listen on 127.0.0.1:%u: %s; give another --port, or none", port,
                  g_strerror(errno));
        return NULL;
    }
    http->port = MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
    http->address = g_strdup_printf("http://127.0.0.1:%u%s", http->port, http->prefix);
    return g_steal_pointer(&http);
}

void http_stop(struct http *http)
{
    if (!http)
        return;
    if (http->daemon)
        MHD_stop_daemon(http->daemon);
    g_free(http->address);
    g_free(http);
}

uint16_t http_port(const struct http *http)
{
    return http->port;
}

const char *http_address(const struct http *http)
{
    return http->address;
}
