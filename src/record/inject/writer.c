/*
 * A chunk is a mapped file, so the kernel keeps what was written however the program ends. Its
 * blocks are allocated beforehand, because a full disk would otherwise raise SIGBUS.
 */
#include "record/inject/writer.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <gnu/lib-names.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { FIRST_CHUNK = 4096, PATH_BYTES = 512, NAME_BYTES = 24, LANES = 3 };

struct spool_control *control;
int (*read_clock)(clockid_t, struct timespec *) = clock_gettime;

/** In a page that the kernel wipes in a child, also after a fork that bypasses the C library. */
static struct {
    _Atomic uint64_t image, code_size;
    _Atomic int pid;
} * process;

/** A signal handler that interrupts the thread's writing takes the next lane. */
PER_THREAD struct writing_lane {
    struct spool_chunk *chunk;
    uint64_t image; /* differs from the process's if the chunk is the parent's */
    uint32_t capacity;
    bool has_lost;
} lanes[LANES];
PER_THREAD unsigned busy_lanes;

static char folder[PATH_BYTES - NAME_BYTES];
static pthread_key_t exit_key;

int open_untimed(const char *path, int flags)
{
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, 0600);
}

long read_untimed(int file, void *buffer, size_t size)
{
    return syscall(SYS_read, file, buffer, size);
}

void close_untimed(int file)
{
    syscall(SYS_close, file);
}

_Atomic uint64_t *known_code_size(void)
{
    return &process->code_size;
}

static int open_in_spool(const char *name, int flags)
{
    char path[PATH_BYTES];
    stpcpy(stpcpy(stpcpy(path, folder), "/"), name);
    return open_untimed(path, flags);
}

/** nspan holds a lock on the control file for as long as it lives. */
static bool is_orphaned(void)
{
    int file = open_in_spool(SPOOL_CONTROL, O_RDONLY);
    if (file < 0)
        return false;
    bool is_free = syscall(SYS_flock, file, LOCK_SH | LOCK_NB) == 0;
    close_untimed(file);
    return is_free;
}

/** Returns an errno. */
static int allocate_blocks(int file, size_t size)
{
    struct rlimit limit;
    struct statfs disk;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size)
        return EFBIG; /* trying would raise SIGXFSZ */
    if (fstatfs(file, &disk) == 0 && disk.f_blocks &&
        !claim_disk(control, size, disk.f_bavail * disk.f_bsize))
        return ENOSPC;
    int cause;
    while ((cause = posix_fallocate(file, 0, (off_t)size)) == EINTR)
        ;
    return cause;
}

static struct spool_chunk *map_new_chunk(size_t size)
{
    char digits[NAME_BYTES] = {0}, *name = digits + NAME_BYTES - 1;
    for (uint64_t number = ++control->last_number; number; number /= 10)
        *--name = (char)('0' + number % 10);
    int file = open_in_spool(name, O_RDWR | O_CREAT | O_EXCL);
    int cause = file < 0 ? errno : allocate_blocks(file, size);
    void *chunk =
        cause ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (file >= 0)
        close_untimed(file);
    if (cause == ENOSPC || cause == EDQUOT)
        fail_recording(control, now_ns(), cause);
    return chunk == MAP_FAILED ? NULL : chunk;
}

static inline struct spool_chunk *own_chunk(const struct writing_lane *lane)
{
    return lane->image == atomic_load_explicit(&process->image, memory_order_relaxed) ? lane->chunk
                                                                                      : NULL;
}

/** False in the child of a vfork, which only borrows its parent's memory. */
static bool settle_image(void)
{
    int pid = getpid(), no_pid = 0;
    uint64_t no_image = 0;
    atomic_compare_exchange_strong(&process->pid, &no_pid, pid);
    if (!process->image)
        atomic_compare_exchange_strong(&process->image, &no_image, ++control->last_number);
    return process->pid == pid;
}

static struct spool_chunk *replace_chunk(struct writing_lane *lane, size_t room)
{
    int64_t asked = now_ns();
    struct spool_chunk *old = own_chunk(lane);
    size_t size = old ? lane->capacity << (lane->capacity < LARGEST_CHUNK) : FIRST_CHUNK;
    while (size < sizeof *old + room)
        size *= 2;
    if (size == LARGEST_CHUNK && is_orphaned())
        fail_recording(control, asked, ESRCH);
    struct spool_chunk *chunk = !control->failure && settle_image() ? map_new_chunk(size) : NULL;
    if (!chunk)
        return NULL;
    *chunk = (struct spool_chunk){.used = sizeof *chunk,
                                  .pid = process->pid,
                                  .tid = (int32_t)syscall(SYS_gettid),
                                  .image = process->image,
                                  .asked_ns = asked,
                                  .lane = lane - lanes,
                                  .follows_loss = lane->has_lost};
    strncpy(chunk->program, program_invocation_short_name, sizeof chunk->program - 1);
    if (old) {
        chunk->call = old->call;
        chunk->call_started_ns = old->call_started_ns;
        old->call_started_ns = 0;
    }
    if (lane->chunk)
        munmap(lane->chunk, lane->capacity);
    *lane = (struct writing_lane){chunk, chunk->image, size};
    pthread_setspecific(exit_key, chunk);
    prctl(PR_GET_NAME, chunk->thread_name);
    chunk->opened_ns = chunk->seen_ns = now_ns();
    atomic_thread_fence(memory_order_release);
    chunk->magic = SPOOL_MAGIC;
    return chunk;
}

static __attribute__((noinline)) struct spool_chunk *next_chunk(struct writing_lane *lane,
                                                                size_t room)
{
    int saved = errno, cancelling;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
    struct spool_chunk *chunk = replace_chunk(lane, room);
    pthread_setcancelstate(cancelling, NULL);
    errno = saved;
    return chunk;
}

static inline struct writing_lane *enter(void)
{
    if (busy_lanes == LANES)
        return NULL;
    struct writing_lane *lane = &lanes[busy_lanes++];
    atomic_signal_fence(memory_order_seq_cst);
    return lane;
}

static inline void leave(void)
{
    atomic_signal_fence(memory_order_seq_cst);
    busy_lanes--;
}

static __attribute__((noinline)) void *lose_entry(struct writing_lane *lane)
{
    /* After a failure the recording is over, and a vfork's child has no events of its own. */
    bool counts = !control->failure && process->pid == getpid();
    control->lost_events += counts;
    if (lane) {
        lane->has_lost |= counts;
        leave();
    }
    return NULL;
}

void *entry_begin(enum entry_type type, unsigned detail, int64_t time, size_t size)
{
    struct writing_lane *lane = enter();
    if (!lane)
        return lose_entry(NULL);
    size = entry_size(size);
    struct spool_chunk *chunk = own_chunk(lane);
    /* Only a new chunk can tell of a gap, across which no push may be paired with a pop. */
    if (!chunk || lane->has_lost || (size_t)chunk->used + size > lane->capacity)
        chunk = next_chunk(lane, size);
    if (!chunk)
        return lose_entry(lane);
    struct spool_entry *entry = (void *)((char *)chunk + chunk->used);
    *entry = (struct spool_entry){size, type, detail, time};
    return entry;
}

void entry_commit(struct spool_entry *entry)
{
    struct spool_chunk *chunk = lanes[busy_lanes - 1].chunk;
    size_t end = (char *)entry - (char *)chunk + entry->size;
    atomic_store_explicit(&chunk->used, end, memory_order_release);
    leave();
}

void entry_write(const struct spool_entry *fields, size_t size, const char *text)
{
    size_t length = text ? strnlen(text, LONGEST_TEXT) : 0;
    struct spool_entry *entry =
        entry_begin(fields->type, fields->detail, fields->time, size + (text ? length + 1 : 0));
    if (!entry)
        return;
    if (size > sizeof *entry)
        memcpy(entry + 1, fields + 1, size - sizeof *entry);
    if (text)
        memcpy((char *)entry + size, text, length);
    entry_commit(entry);
}

uint64_t write_text(const char *text)
{
    struct spool_text fields = {{.type = ENTRY_TEXT}, text_hash(text)};
    entry_write(&fields.entry, sizeof fields, text);
    return fields.hash;
}

int64_t note_call_start(unsigned call, int64_t time)
{
    struct writing_lane *lane = enter();
    if (!lane)
        return time;
    struct spool_chunk *chunk = own_chunk(lane);
    if (!chunk) {
        chunk = next_chunk(lane, 0);
        time = now_ns();
    }
    if (chunk) {
        chunk->call = call;
        chunk->call_started_ns = time;
    }
    leave();
    return time;
}

void note_call_end(int64_t time)
{
    struct writing_lane *lane = enter();
    if (!lane)
        return;
    struct spool_chunk *chunk = own_chunk(lane);
    if (chunk) {
        chunk->seen_ns = time;
        if (time < control->stop_ns)
            chunk->call_started_ns = 0;
    }
    leave();
}

/** As the thread ends. Whatever it does later starts another chunk. */
static void close_chunks(void *unused __attribute__((unused)))
{
    note_call_end(now_ns()); /* it may have been cancelled in a call */
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &usual);
    for (struct writing_lane *lane = lanes + busy_lanes; lane < lanes + LANES; lane++) {
        if (!lane->chunk)
            continue;
        if (own_chunk(lane))
            prctl(PR_GET_NAME, lane->chunk->last_name);
        munmap(lane->chunk, lane->capacity);
        lane->chunk = NULL;
    }
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
}

static void forget_parent(void)
{
    process->image = process->code_size = 0;
    process->pid = getpid();
}

static struct spool_control *map_control(void)
{
    const char *path = secure_getenv(SPOOL_VARIABLE);
    if (!path || strlen(path) >= sizeof folder)
        return NULL;
    stpcpy(folder, path);
    int file = open_in_spool(SPOOL_CONTROL, O_RDWR);
    if (file < 0)
        return NULL;
    struct spool_control *mapped =
        lseek(file, 0, SEEK_END) == sizeof *mapped
            ? mmap(NULL, sizeof *mapped, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
            : MAP_FAILED;
    close_untimed(file);
    return mapped != MAP_FAILED && mapped->magic == SPOOL_MAGIC ? mapped : NULL;
}

static void attach(void)
{
    struct spool_control *mapped = map_control();
    if (!mapped)
        return;
    process =
        mmap(NULL, sizeof *process, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (process == MAP_FAILED || pthread_key_create(&exit_key, close_chunks) != 0)
        return;
    madvise(process, sizeof *process, MADV_WIPEONFORK);
    pthread_atfork(NULL, NULL, forget_parent);
    forget_parent();
    void *libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
    read_clock = (libc ? dlsym(libc, "clock_gettime") : NULL) ?: (void *)clock_gettime;
    atomic_thread_fence(memory_order_release);
    control = mapped;
    struct spool_entry exec = {.type = ENTRY_EXEC, .time = now_ns()};
    if (exec.time < control->stop_ns)
        entry_write(&exec, sizeof exec, NULL);
    /* As overhead, the opening of this chunk could be a capture's only span, and so its window. */
    if (lanes->chunk)
        lanes->chunk->asked_ns = 0;
}

__attribute__((constructor)) void writer_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved = errno;
    pthread_once(&once, attach);
    errno = saved;
}

__attribute__((destructor)) static void writer_finish(void)
{
    if (control)
        close_chunks(NULL);
}
