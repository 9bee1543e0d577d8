#include "cli/limits.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "cli/command.h"
#include "output/destination.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

static struct rlimit inherited_files;

/** `view` and `why` hold every capture open, and the soft limit is often only 1,024. */
static void allow_more_files(void)
{
    enum { ENOUGH_FILES = 1 << 16 };
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= ENOUGH_FILES)
        return;
    inherited_files = limit;
    limit.rlim_cur = MIN(limit.rlim_max, ENOUGH_FILES);
    setrlimit(RLIMIT_NOFILE, &limit);
}

/**
 * glibc reserves 64 MiB of addresses for the arena of each thread that allocates while another
 * runs, so timing would decide whether `ulimit -v` leaves room for the events.
 */
static void limit_arenas(void)
{
#ifdef __GLIBC__
    const rlim_t room_for_an_arena = (rlim_t)2 << 30;
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur / room_for_an_arena < MAX_WORKERS)
        mallopt(M_ARENA_MAX, 1 + (int)(limit.rlim_cur / room_for_an_arena));
#endif
}

/** GLib aborts without a call to its log handler if it cannot allocate a node, lock or message. */
static void on_abort(int number)
{
    static const char message[] = "nspan: " OUT_OF_MEMORY "\n";
    bool is_out_of_memory = errno == ENOMEM; /* NOLINT(bugprone-signal-handler) */
    destinations_abandon();                  /* NOLINT(bugprone-signal-handler): it only unlinks */
    if (is_out_of_memory) {
        G_GNUC_UNUSED ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
        _exit(EXIT_BAD_INPUT);
    }
    signal(number, SIG_DFL);
    raise(number);
}

void fit_process_to_limits(void)
{
    allow_more_files();
    limit_arenas();
    signal(SIGABRT, on_abort);
}

void restore_process_limits(void)
{
    if (inherited_files.rlim_cur)
        setrlimit(RLIMIT_NOFILE, &inherited_files);
}
