/* Threads, forks, sleeps and hot functions, with no NVTX. */
#include "scenario.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile unsigned sink;

KEPT void nap(long milliseconds)
{
    CHECK(nanosleep(&(struct timespec){0, milliseconds * 1000000}, NULL) == 0);
}

KEPT void outer(void)
{
    nap(2);
    sink++;
}

static void sleeps(long count)
{
    for (long i = 0; i < count; i++) {
        print_time("before");
        outer();
        print_time("after");
    }
    errno = EDOM;
    outer();
    CHECK(errno == EDOM);
    CHECK(read(-1, &errno, 1) == -1 && errno == EBADF);
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int waiting;

static void *wait_for_ever(void *unused)
{
    pthread_mutex_lock(&lock);
    waiting++;
    while (waiting)
        pthread_cond_wait(&changed, &lock);
    return unused;
}

/** Returns once the thread is inside its call. */
static pthread_t start_waiter(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, wait_for_ever, NULL) == 0);
    for (int seen = 0; !seen; pthread_mutex_unlock(&lock)) {
        sched_yield();
        pthread_mutex_lock(&lock);
        seen = waiting;
    }
    return thread;
}

static void *work(void *unused)
{
    pthread_setname_np(pthread_self(), "worker");
    nap(2);
    return unused;
}

static void threads(long count)
{
    pthread_t thread;
    for (long i = 0; i < count; i++)
        CHECK(pthread_create(&thread, NULL, work, NULL) == 0 && pthread_join(thread, NULL) == 0);
    pthread_setname_np(start_waiter(), "waiter");
    nap(2);
}

/** The second child bypasses the C library's fork handlers, and the third runs a new program. */
static void forks(long count __attribute__((unused)))
{
    nap(2);
    for (int child = 0, status; child < 3; child++) {
        long pid = child == 1 ? syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : fork();
        if (!pid && child == 2)
            execl("/proc/self/exe", "replaced", "sleeps", NULL);
        for (int i = 0; !pid && i < 2 + child; i++)
            outer();
        if (!pid)
            _exit(0);
        CHECK(waitpid(pid, &status, 0) == pid && status == 0);
        printf("child %ld\n", pid);
        fflush(stdout);
    }
}

static void dies(long signal)
{
    start_waiter();
    outer();
    raise((int)signal);
}

static void on_alarm(int number __attribute__((unused)))
{
    sink += write(-1, "", 1) < 0; /* its errno is the one that the loop expects */
}

/** Its handler interrupts the recorder. It prints how often that ran. */
static void signals(long count)
{
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    for (long i = 0; i < count; i++)
        CHECK(read(-1, &errno, 1) == -1 && errno == EBADF);
    signal(SIGALRM, SIG_IGN);
    printf("handled %u\n", sink);
}

static inline __attribute__((always_inline)) void spin(long milliseconds)
{
    int64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + milliseconds * 1000000;
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end)
        for (int i = 0; i < 100000; i++)
            sink += i;
}

KEPT void hot(long milliseconds)
{
    spin(3 * milliseconds);
}

KEPT void warm(long milliseconds)
{
    spin(milliseconds);
}

static void burns(long milliseconds)
{
    hot(milliseconds);
    print_time("before");
    nap(20);
    print_time("after");
    warm(milliseconds);
    printf("cpu %lld\n", (long long)clock_ns(CLOCK_PROCESS_CPUTIME_ID));
}

/** A fixed amount of work, whose time it prints. */
static void computes(long millions)
{
    int64_t start = clock_ns(CLOCK_MONOTONIC);
    uint64_t state = 1;
    for (long i = 0; i < millions * 1000000; i++)
        state = (state ^ state >> 29) * 0x9e3779b97f4a7c15;
    sink = state;
    printf("took %lld\n", (long long)(clock_ns(CLOCK_MONOTONIC) - start));
}

int main(int count __attribute__((unused)), char **words)
{
    static const struct scenario scenarios[] = {
        {"sleeps", sleeps},   {"threads", threads}, {"forks", forks},       {"dies", dies},
        {"signals", signals}, {"burns", burns},     {"computes", computes}, {0}};
    return run_scenario(scenarios, words);
}
