#include "record/child.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define LIBRARY "libnspan-record.so"

enum { CANNOT_RUN = 126, NOT_FOUND = 127, SIGNALLED = 128 };

/** It lies beside nspan in a build and in the wheel, and with the libraries once installed. */
static char *find_library(GError **error)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(program ? program : "/");
    static const char *const places[] = {LIBRARY, NSPAN_BIN_TO_LIB "/" LIBRARY};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_canonicalize_filename(places[i], folder);
        if (access(path, R_OK) == 0)
            return g_steal_pointer(&path);
    }
    error_set(error, ERROR_INPUT,
              "recording needs " LIBRARY ", which is neither in %s nor in %s/%s", folder, folder,
              NSPAN_BIN_TO_LIB);
    return NULL;
}

static char *preloadable_library(const char *spool_folder, GError **error)
{
    static const char separators[] = " :"; /* of LD_PRELOAD, which has no quoting */
    g_autofree char *library = find_library(error);
    if (!library || !strpbrk(library, separators))
        return g_steal_pointer(&library);
    g_autofree char *link = g_build_filename(spool_folder, LIBRARY, NULL);
    if (!strpbrk(link, separators) && symlink(library, link) == 0)
        return g_steal_pointer(&link);
    error_set(error, ERROR_INPUT,
              "%s cannot be preloaded; set TMPDIR to a path without a space or colon", library);
    return NULL;
}

static GStrv extend_list(GStrv environment, const char *variable, const char *item)
{
    const char *before = g_environ_getenv(environment, variable);
    g_autofree char *list = g_strconcat(before ?: "", before && *before ? ":" : "", item, NULL);
    return g_environ_setenv(environment, variable, list, TRUE);
}

GStrv recording_environment(const struct record_request *request, const char *spool_folder,
                            GError **error)
{
    g_autofree char *library = preloadable_library(spool_folder, error);
    if (!library)
        return NULL;
    GStrv environment = g_environ_setenv(g_get_environ(), SPOOL_VARIABLE, spool_folder, TRUE);
    environment = extend_list(environment, "LD_PRELOAD", library);
    /* A program with GCC's AddressSanitizer would refuse to start behind a preloaded library. */
    environment = extend_list(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
    if (request->traced & TRACE_NVTX)
        environment = g_environ_setenv(environment, "NVTX_INJECTION64_PATH", library, TRUE);
    if (request->traced & TRACE_CUDA)
        environment = g_environ_setenv(environment, "CUDA_INJECTION64_PATH", library, TRUE);
    return environment;
}

static G_GNUC_NORETURN void become_program(int gate, const struct record_request *request,
                                           char **environment, const int streams[2],
                                           const sigset_t *mask)
{
    char go;
    if (read(gate, &go, 1) != 1)
        _exit(CANNOT_RUN);
    for (int i = 0; i < 2; i++)
        if (streams[i] >= 0)
            dup2(streams[i], STDOUT_FILENO + i);
    request->prepare_child();
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvpe(request->command[0], request->command, environment);
    int cause = errno;
    send(gate, &cause, sizeof cause, MSG_NOSIGNAL);
    _exit(cause == ENOENT ? NOT_FOUND : CANNOT_RUN);
}

bool child_create(struct child *child, const struct record_request *request, char **environment,
                  const int streams[2], const sigset_t *mask, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail(error, ERROR_INPUT, "cannot start a process: %s", g_strerror(errno));
    int pid = fork(), cause = errno;
    close(ends[pid == 0 ? 0 : 1]);
    if (pid == 0)
        become_program(ends[1], request, environment, streams, mask);
    *child = (struct child){MAX(pid, 0), ends[0]};
    return pid > 0 || fail(error, ERROR_INPUT, "cannot start a process: %s", g_strerror(cause));
}

bool child_start(struct child *child, const struct record_request *request, GError **error)
{
    int cause;
    send(child->gate, "", 1, MSG_NOSIGNAL);
    if (recv(child->gate, &cause, sizeof cause, MSG_WAITALL) != sizeof cause)
        return true;
    child_reap(child, true);
    return fail(error, ERROR_INPUT, "cannot run %s: %s", request->command[0], g_strerror(cause));
}

bool child_reap(struct child *child, bool waits)
{
    int status;
    if (child->pid && waitpid(child->pid, &status, waits ? 0 : WNOHANG) == child->pid) {
        child->status = WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED + WTERMSIG(status);
        child->pid = 0;
    }
    return !child->pid;
}

void child_deinit(struct child *child)
{
    if (child->gate >= 0)
        close(child->gate);
    child_reap(child, true);
}
