/* Stands in for the C library's blocking functions, and times them. */
#include "record/inject/stack.h"
#include "record/inject/writer.h"
#include "record/os_calls.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <unistd.h>

/* Shorter calls are too many for a copy of the stack each. */
enum { STACK_THRESHOLD_NS = 1000000 };

#define CONDITION_VERSION "GLIBC_2.3.2"

/* On 64-bit Linux such arguments and results all travel in registers, whatever their C types. */
#define PARAMETERS long a, long b, long c, long d, long e, long f
typedef long os_function(PARAMETERS);

static os_function *_Atomic originals[OS_CALLS];

static os_function *find_original(enum os_call call)
{
    int saved = errno;
    void *found = NULL;
#ifdef __x86_64__
    if (call == OS_CALL_pthread_cond_wait || call == OS_CALL_pthread_cond_timedwait)
        found = dlvsym(RTLD_NEXT, os_call_names[call], CONDITION_VERSION);
#endif
    if (!found && !(found = dlsym(RTLD_NEXT, os_call_names[call])))
        dlerror();
    errno = saved;
    originals[call] = found;
    return found;
}

/** Now, because a signal handler may not look them up. */
__attribute__((constructor)) static void find_originals(void)
{
    for (enum os_call call = 0; call < OS_CALLS; call++)
        find_original(call);
}

static void write_call(enum os_call call, int64_t start, int64_t end, long result,
                       void *const *frame)
{
    int saved = errno;
    bool has_stack = end - start >= STACK_THRESHOLD_NS;
    if (has_stack)
        write_changed_mappings(end);
    struct spool_call *entry =
        entry_begin(ENTRY_OS_CALL, call, end, sizeof *entry + (has_stack ? STACK_COPY_BYTES : 0));
    if (entry) {
        entry->start_ns = start;
        entry->result = (int)result;
        if (has_stack)
            copy_stack(frame, &entry->stack);
        entry->entry.size = entry_size(sizeof *entry + entry->stack.length);
        entry_commit(&entry->entry);
    }
    errno = saved;
}

static long time_call(enum os_call call, void *const *frame, const long *with)
{
    os_function *original = originals[call] ?: find_original(call);
    if (!original) { /* this glibc is older than the function */
        errno = ENOSYS;
        return call == OS_CALL_pthread_cond_clockwait ? ENOSYS : -1;
    }
    int64_t start = control && control->traced & TRACE_OS_CALLS ? now_ns() : NEVER;
    if (start == NEVER || start >= control->stop_ns)
        return original(with[0], with[1], with[2], with[3], with[4], with[5]);
    start = note_call_start(call, start);
    long result = original(with[0], with[1], with[2], with[3], with[4], with[5]);
    int64_t end = now_ns();
    note_call_end(end);
    if (end - start >= control->os_threshold_ns && is_recorded(control, end))
        write_call(call, start, end, result, frame);
    return result;
}

#define TIMED(name) \
    time_call(OS_CALL_##name, __builtin_frame_address(0), (long[]){a, b, c, d, e, f})

#define WRAP_AS(name, symbol)                               \
    EXPORTED long timed_##name(PARAMETERS) __asm__(symbol); \
    long timed_##name(PARAMETERS)                           \
    {                                                       \
        return TIMED(name);                                 \
    }

#define WRAP(name) WRAP_AS(name, #name)

#define WRAP_LOCK(name, attempt)                           \
    EXPORTED long timed_##name(PARAMETERS) __asm__(#name); \
    long timed_##name(PARAMETERS)                          \
    {                                                      \
        int result = attempt((void *)a);                   \
        return result == EBUSY ? TIMED(name) : result;     \
    }

#ifdef __x86_64__
#define WRAP_VERSIONED(name)      \
    WRAP_AS(name, "timed_" #name) \
    __asm__(".symver timed_" #name ", " #name "@" CONDITION_VERSION);
#else
#define WRAP_VERSIONED WRAP
#endif

PLAIN_OS_CALLS(WRAP)
LOCKING_OS_CALLS(WRAP_LOCK)
VERSIONED_OS_CALLS(WRAP_VERSIONED)

EXPORTED int pthread_setname_np(pthread_t named, const char *name)
{
    int (*original)(pthread_t, const char *) = dlsym(RTLD_NEXT, "pthread_setname_np");
    int result = original(named, name);
    clockid_t clock;
    if (result || !control || pthread_getcpuclockid(named, &clock) != 0)
        return result;
    /* Linux makes a thread's clock from its id, which glibc tells in no other way. */
    struct spool_task task = {
        {0, ENTRY_THREAD_NAME, NAMED_BY_SYSTEM, now_ns()}, getpid(), ~(clock >> 3)};
    if (task.entry.time < control->stop_ns)
        entry_write(&task.entry, sizeof task, name);
    return 0;
}
