/* `view`: serves the timeline until it is interrupted. */
#include "cli/printer.h"

#include "base/text.h"
#include "base/units.h"
#include "cli/progress.h"
#include "server/loading.h"
#include "server/routes.h"

#include <signal.h>

#ifdef __APPLE__
#define OPENER "open"
#define HAS_DISPLAY (!g_getenv("SSH_CONNECTION"))
#else
#define OPENER "xdg-open"
#define HAS_DISPLAY (has_setting("DISPLAY") || has_setting("WAYLAND_DISPLAY"))
#endif

static bool has_setting(const char *name)
{
    return g_getenv(name) && *g_getenv(name);
}

static void open_browser(const struct http *http)
{
    if (!has_setting("BROWSER") && !HAS_DISPLAY) {
        tell("there is no display; on your own machine run `ssh -N -L %u:127.0.0.1:%u %s` and "
             "open the address there",
             http_port(http), http_port(http), g_get_host_name());
        return;
    }
    const char *words[] = {has_setting("BROWSER") ? g_getenv("BROWSER") : OPENER,
                           http_address(http), NULL};
    g_autoptr(GError) cause = NULL;
    if (!g_spawn_async(NULL, (char **)words, NULL,
                       G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL |
                           G_SPAWN_STDERR_TO_DEV_NULL,
                       NULL, NULL, NULL, &cause))
        tell("cannot start a browser (%s); open the address yourself", cause->message);
}

static bool serve(const struct invocation *invocation, struct viewer *viewer, uint16_t port,
                  GError **error)
{
    /* The server's threads inherit the mask, so that these signals reach only this thread. */
    sigset_t stops, usual;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stops, &usual);
    owned(http) http = http_start(port, viewer_answer, viewer, error);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    if (!http)
        return false;
    if (puts(http_address(http)) < 0 || fflush(stdout) != 0)
        return fail(error, ERROR_OUTPUT, "cannot write the address");
    if (!flag_value(invocation, "no-open"))
        open_browser(http);
    if (!viewer_load(viewer, error))
        return false;

    /* Until now an interrupt ended the program at once, as it does for every command. */
    pthread_sigmask(SIG_BLOCK, &stops, NULL);
    viewer_publish(viewer);
    tell_notes(invocation, viewer->job->notes);
    if (is_terminal(stderr) && !flag_value(invocation, "quiet"))
        tell("ready; press Ctrl-C to stop");
    int number;
    sigwait(&stops, &number);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return true;
}

static bool run_view(struct invocation *invocation, GError **error)
{
    int64_t port = 0;
    if (!expect_operands(invocation, 1, SIZE_MAX, error))
        return false;
    if (flag_value(invocation, "port") &&
        !parse_integer(flag_value(invocation, "port"), 0, UINT16_MAX, &port, error)) {
        g_prefix_error(error, "--port: ");
        return false;
    }
    owned(job) job = invocation_job(invocation, 0, invocation->operands->len, error);
    owned(viewer) viewer =
        job ? viewer_create(job, invocation->selector, invocation->operands, error) : NULL;
    progress_stop();
    return viewer && serve(invocation, viewer, (uint16_t)port, error);
}

const struct command view_command = {
    "view",
    "FILE...",
    "A timeline in the browser, with statistics that follow the selection",
    "Serves the viewer on 127.0.0.1, prints its address and opens it. Drag across the timeline to "
    "see the count, total and active time of what you chose; press ? there for the keys. Selection "
    "flags set the first selection. An .ncu-rep opens on a page for each kernel. Ctrl-C stops it.",
    "nspan view run.nsys-rep\nnspan view run.sqlite --nvtx step/3\nnspan view ranks/ --align "
    "collective --no-open --port 8800",
    (const struct flag[]){{"port", "N", "Listen on this port instead of any free one"},
                          {"no-open", NULL, "Only print the address"},
                          {0}},
    TAKES_SELECTION | TAKES_MANY_FILES,
    run_view};
