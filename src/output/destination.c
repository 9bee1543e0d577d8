#include "output/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static struct destination *volatile unfinished;

void destinations_abandon(void)
{
    for (const struct destination *destination = unfinished; destination;
         destination = destination->next)
        unlink(destination->partial_path);
}

static bool refuse(const struct destination *destination, int cause, GError **error)
{
    return fail(error, ERROR_OUTPUT, "cannot write %s: %s",
                destination->file == stdout ? "the output" : destination->name, g_strerror(cause));
}

static void restore_signals(void *unused G_GNUC_UNUSED)
{
    signal(SIGPIPE, SIG_DFL);
}

static bool open_command(struct destination *destination, GError **error)
{
    g_autofree char *line = g_strstrip(g_strdup(destination->name + 1));
    g_auto(GStrv) words = g_regex_split_simple("\\s+", line, G_REGEX_RAW, 0);
    g_autoptr(GError) cause = NULL;
    int input;
    if (!*line)
        return fail(error, ERROR_USAGE, "@ needs a command after it");
    if (!g_spawn_async_with_pipes(NULL, words, NULL,
                                  G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, restore_signals,
                                  NULL, &destination->child, &input, NULL, NULL, &cause))
        return fail(error, ERROR_OUTPUT, "cannot run %s: %s", words[0], cause->message);
    return (destination->file = fdopen(input, "w")) || refuse(destination, errno, error);
}

static bool open_file(struct destination *destination, GError **error)
{
    struct stat status;
    bool exists = stat(destination->name, &status) == 0;
    if (exists && (!S_ISREG(status.st_mode) || g_str_has_prefix(destination->name, "/dev/std")))
        return (destination->file = fopen(destination->name, "ae")) ||
               refuse(destination, errno, error);

    /* Replace what a symbolic link points to, not the link. */
    destination->path = exists ? realpath(destination->name, NULL) : g_strdup(destination->name);
    g_autofree char *folder =
        g_path_get_dirname(destination->path ? destination->path : destination->name);
    g_autofree char *partial = g_build_filename(folder, ".nspan-XXXXXX", NULL);
    int descriptor =
        g_mkstemp_full(partial, O_WRONLY | O_CLOEXEC, exists ? status.st_mode & 0777 : 0666);
    if (descriptor < 0)
        return refuse(destination, errno, error);
    destination->partial_path = g_steal_pointer(&partial);
    destination->next = unfinished;
    unfinished = destination;
    return (destination->file = fdopen(descriptor, "w")) || refuse(destination, errno, error);
}

struct destination *destination_open(const char *name, GError **error)
{
    owned(destination) destination = g_new0(struct destination, 1);
    destination->name = g_strdup(name);
    if (strcmp(name, "-") == 0)
        destination->file = stdout;
    else if (!(*name == '@' ? open_command : open_file)(destination, error))
        return NULL;
    return g_steal_pointer(&destination);
}

bool destination_finish(struct destination *destination, int failure, GError **error)
{
    if (!failure && (fflush(destination->file) != 0 || ferror(destination->file) ||
                     (destination->partial_path && fsync(fileno(destination->file)) != 0)))
        failure = errno ? errno : EIO;
    if (destination->file != stdout && fclose(g_steal_pointer(&destination->file)) != 0 && !failure)
        failure = errno;
    if (!failure && destination->partial_path &&
        g_rename(destination->partial_path, destination->path) != 0)
        failure = errno;
    if (failure && failure != EPIPE)
        return refuse(destination, failure, error);
    int status = 0;
    if (destination->child)
        waitpid(destination->child, &status, 0);
    destination->child = 0;
    return status == 0 || fail(error, ERROR_OUTPUT, "the command %s failed", destination->name + 1);
}

void destination_destroy(struct destination *destination)
{
    if (!destination)
        return;
    if (destination->file && destination->file != stdout)
        fclose(destination->file);
    if (destination->child)
        waitpid(destination->child, NULL, 0);
    if (destination->partial_path)
        unlink(destination->partial_path);
    struct destination *volatile *link = &unfinished;
    while (*link && *link != destination)
        link = &(*link)->next;
    if (*link)
        *link = destination->next;
    g_free(destination->partial_path);
    g_free(destination->path);
    g_free(destination->name);
    g_free(destination);
}
