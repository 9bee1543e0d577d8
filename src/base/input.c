#include "base/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

const char *advice_for_errno(int cause)
{
    if (cause == EMFILE)
        return "raise `ulimit -n`, or give fewer captures at once";
    if (cause == ENFILE)
        return "the system has no descriptors left, so try again later";
    return cause == ENOMEM ? "allow more memory" : NULL;
}

static bool open_regular_file(struct input *input, GError **error)
{
    /* O_NONBLOCK, or opening a pipe would wait for a writer. */
    input->descriptor = open(input->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (input->descriptor < 0 && errno == ENOENT)
        return fail(error, ERROR_INPUT, "no such file; check the path");
    if (input->descriptor < 0 || fstat(input->descriptor, &status) != 0) {
        int cause = errno;
        return fail(error, ERROR_INPUT, "cannot open it: %s; %s", g_strerror(cause),
                    advice_for_errno(cause) ?: "check the path and its permissions");
    }
    if (S_ISDIR(status.st_mode))
        return fail(error, ERROR_INPUT, "is a folder (directory); name one capture inside it");
    if (!S_ISREG(status.st_mode))
        return fail(error, ERROR_INPUT, "is a pipe or a device; save the capture to a file first");
    if (status.st_size == 0)
        return fail(error, ERROR_INPUT, "the file is empty; copy or export it again");
    input->size = status.st_size;
    return true;
}

struct input *input_open(const char *path, struct progress *progress, GError **error)
{
    owned(input) input = g_new0(struct input, 1);
    input->path = g_strdup(path);
    input->progress = progress ? progress : &input->own_progress;
    return open_regular_file(input, error) ? g_steal_pointer(&input) : NULL;
}

void input_close(struct input *input)
{
    if (!input)
        return;
    if (input->descriptor >= 0)
        close(input->descriptor);
    g_free(input->path);
    g_free(input);
}

bool input_read(const struct input *input, uint64_t offset, void *buffer, size_t size,
                GError **error)
{
    if (input->progress->is_cancelled)
        return fail(error, ERROR_INPUT, "reading was cancelled");
    if (offset > input->size || size > input->size - offset)
        return fail(error, ERROR_INPUT, "the file is cut short (truncated); copy it again");
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(input->descriptor, (char *)buffer + done, size - done, offset + done);
        if (got == 0)
            return fail(error, ERROR_INPUT,
                        "the file was cut short while it was being read; wait until it is written");
        if (got < 0 && errno != EINTR)
            return fail(error, ERROR_INPUT, "cannot read it: %s", g_strerror(errno));
        done += MAX(got, 0);
    }
    return true;
}
