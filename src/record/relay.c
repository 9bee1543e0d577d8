#include "record/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

enum { BLOCK = 64 << 10, LARGEST_PIPE_BLOCKS = 64 };

struct relay {
    int outlet, target, stop;
    GThread *thread;
    GMutex lock;
    GString *kept;
    bool is_cut;
    _Atomic int failure;
};

/** Behind a pipe, a program would buffer its lines and drop its colours. */
static bool open_terminal(int like, int ends[2])
{
    struct termios mode;
    struct winsize size;
    if (tcgetattr(like, &mode) != 0 || (ends[0] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0)
        return false;
    if (unlockpt(ends[0]) != 0 ||
        (ends[1] = open(ptsname(ends[0]), O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0) {
        close(ends[0]);
        return false;
    }
    mode.c_oflag &= ~OPOST; /* the real terminal does that */
    tcsetattr(ends[1], TCSANOW, &mode);
    if (ioctl(like, TIOCGWINSZ, &size) == 0)
        ioctl(ends[1], TIOCSWINSZ, &size);
    return true;
}

static bool write_fully(int file, const char *bytes, size_t length)
{
    while (length) {
        ssize_t written = write(file, bytes, length);
        if (written < 0 && errno == EAGAIN)
            poll(&(struct pollfd){file, POLLOUT}, 1, -1);
        else if (written < 0 && errno != EINTR)
            return false;
        bytes += MAX(written, 0);
        length -= MAX(written, 0);
    }
    return true;
}

/** False if there was nothing. If the target has closed, the program's writes now fail too. */
static bool pass_block(struct relay *relay)
{
    char block[BLOCK];
    ssize_t length = read(relay->outlet, block, sizeof block);
    if (length < 0 && (errno == EAGAIN || errno == EINTR))
        return false;
    if (length > 0) {
        g_mutex_lock(&relay->lock);
        ssize_t room = KEPT_OUTPUT_BYTES - (ssize_t)relay->kept->len;
        g_string_append_len(relay->kept, block, MIN(length, room));
        relay->is_cut |= length > room;
        g_mutex_unlock(&relay->lock);
    }
    if (length > 0 && write_fully(relay->target, block, length))
        return true;
    if (length > 0 && errno != EPIPE) {
        relay->failure = errno;
        return true;
    }
    close(relay->outlet);
    relay->outlet = -1;
    return false;
}

static void *pass_all(void *pointer)
{
    struct relay *relay = pointer;
    struct pollfd watched[] = {{relay->outlet, POLLIN}, {relay->stop, POLLIN}};
    while (relay->outlet >= 0 && !watched[1].revents)
        if (poll(watched, 2, -1) > 0)
            pass_block(relay);
    /* A process that is left behind may never pause. */
    for (int i = 0; i < LARGEST_PIPE_BLOCKS && relay->outlet >= 0 && pass_block(relay); i++)
        ;
    return NULL;
}

struct relay *relay_create(int target, int *inlet)
{
    int ends[2];
    if (fcntl(target, F_GETFD) != 0 ||
        (!open_terminal(target, ends) && pipe2(ends, O_CLOEXEC) != 0))
        return NULL;
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    *inlet = ends[1];
    struct relay *relay = g_new0(struct relay, 1);
    *relay = (struct relay){ends[0], target, eventfd(0, EFD_CLOEXEC), .kept = g_string_new(NULL)};
    g_mutex_init(&relay->lock);
    relay->thread = g_thread_new("relay", pass_all, relay);
    return relay;
}

static void release_signals(void *unused G_GNUC_UNUSED)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

void relay_finish(struct relay *relay)
{
    if (!relay || !relay->thread)
        return;
    eventfd_write(relay->stop, 1);
    g_thread_join(g_steal_pointer(&relay->thread));
    if (relay->outlet < 0)
        return;
    /* Without a reader, a process that outlives the program would die of SIGPIPE. */
    fcntl(relay->outlet, F_SETFL, 0);
    int target = dup(relay->target); /* GLib would close the original in the child */
    g_spawn_async_with_fds(NULL, (char *[]){"cat", NULL}, NULL,
                           G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, release_signals, NULL,
                           NULL, relay->outlet, target, -1, NULL);
    close(target);
    close(relay->outlet);
}

GString *relay_text(struct relay *relay, bool *is_cut)
{
    g_mutex_lock(&relay->lock);
    *is_cut = relay->is_cut;
    GString *copy = g_string_new_len(relay->kept->str, (gssize)relay->kept->len);
    g_mutex_unlock(&relay->lock);
    return copy;
}

int relay_failure(const struct relay *relay)
{
    return relay ? relay->failure : 0;
}

void relay_destroy(struct relay *relay)
{
    if (!relay)
        return;
    relay_finish(relay);
    close(relay->stop);
    g_mutex_clear(&relay->lock);
    g_string_free(relay->kept, TRUE);
    g_free(relay);
}
