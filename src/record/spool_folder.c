#include "record/spool_folder.h"

#include "base/numbers.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

int64_t monotonic_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static bool create_control(struct spool *spool)
{
    struct spool_control first = {SPOOL_MAGIC, .start_ns = NEVER, .stop_ns = NEVER};
    g_autofree char *path = g_build_filename(spool->folder, SPOOL_CONTROL, NULL);
    spool->lock = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (spool->lock < 0 || flock(spool->lock, LOCK_EX) != 0 ||
        write(spool->lock, &first, sizeof first) != sizeof first)
        return false;
    void *mapped = mmap(NULL, sizeof first, PROT_READ | PROT_WRITE, MAP_SHARED, spool->lock, 0);
    return mapped != MAP_FAILED && (spool->control = mapped);
}

struct spool *spool_create(GError **error)
{
    enum { LONGEST_FOLDER = 400 };
    owned(spool) spool = g_new0(struct spool, 1);
    *spool = (struct spool){.lock = -1, .own = g_byte_array_new()};
    g_autofree char *parent = g_canonicalize_filename(g_get_tmp_dir(), NULL);
    g_autofree char *folder = g_build_filename(parent, "nspan-record-XXXXXX", NULL);
    errno = ENAMETOOLONG;
    if (strlen(folder) < LONGEST_FOLDER && g_mkdtemp(folder))
        spool->folder = g_steal_pointer(&folder);
    if (spool->folder && create_control(spool))
        return g_steal_pointer(&spool);
    error_set(error, ERROR_OUTPUT, "cannot keep events in %s: %s; set TMPDIR to another folder",
              parent, g_strerror(errno));
    return NULL;
}

void spool_destroy(struct spool *spool)
{
    if (!spool)
        return;
    if (spool->control) {
        fail_recording(spool->control, monotonic_ns(), ESRCH); /* so that no chunk is added */
        munmap(spool->control, sizeof *spool->control);
    }
    if (spool->lock >= 0)
        close(spool->lock);
    g_autoptr(GDir) files = spool->folder ? g_dir_open(spool->folder, 0, NULL) : NULL;
    for (const char *name; files && (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(spool->folder, name, NULL);
        unlink(path);
    }
    if (spool->folder)
        rmdir(spool->folder);
    g_byte_array_unref(spool->own);
    g_free(spool->folder);
    g_free(spool);
}

static char *chunk_path(const struct spool *spool, int64_t number)
{
    return g_strdup_printf("%s/%" PRId64, spool->folder, number);
}

void spool_flush(struct spool *spool)
{
    GByteArray *own = spool->own;
    if (!own->len)
        return;
    struct spool_chunk *chunk = (void *)own->data;
    chunk->used = own->len;
    g_autofree char *path = chunk_path(spool, (int64_t)++spool->control->last_number);
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file >= 0)
        errno = ENOSPC; /* for a short write */
    struct statvfs disk;
    if (file < 0 || write(file, own->data, own->len) != own->len) {
        fail_recording(spool->control, chunk->seen_ns, errno);
        unlink(path);
    } else if (fstatvfs(file, &disk) == 0 && disk.f_blocks &&
               !claim_disk(spool->control, own->len, disk.f_bavail * disk.f_frsize)) {
        fail_recording(spool->control, monotonic_ns(), ENOSPC);
    }
    if (file >= 0)
        close(file);
    g_byte_array_set_size(own, 0);
}

void spool_add(struct spool *spool, const struct spool_entry *fields, size_t size, const void *tail,
               size_t tail_size)
{
    GByteArray *own = spool->own;
    size_t whole = entry_size(size + tail_size);
    if (own->len + whole > LARGEST_CHUNK)
        spool_flush(spool);
    if (!own->len)
        g_byte_array_append(own,
                            (void *)&(struct spool_chunk){SPOOL_MAGIC, .seen_ns = fields->time},
                            sizeof(struct spool_chunk));
    size_t start = own->len;
    g_byte_array_append(own, (const void *)fields, size);
    if (tail_size)
        g_byte_array_append(own, tail, tail_size);
    g_byte_array_append(own, (uint8_t[8]){0}, whole - size - tail_size);
    ((struct spool_entry *)(own->data + start))->size = whole;
}

enum tail { NO_TAIL, TEXT_TAIL, STACK_TAIL };

static const struct {
    size_t size;
    enum tail tail;
} layouts[ENTRY_TYPES] = {
    [ENTRY_EXEC] = {sizeof(struct spool_entry)},
    [ENTRY_TEXT] = {sizeof(struct spool_text), TEXT_TAIL},
    [ENTRY_THREAD_NAME] = {sizeof(struct spool_task), TEXT_TAIL},
    [ENTRY_PUSH] = {sizeof(struct spool_entry), TEXT_TAIL},
    [ENTRY_POP] = {sizeof(struct spool_entry)},
    [ENTRY_NVTX] = {sizeof(struct spool_nvtx), TEXT_TAIL},
    [ENTRY_OS_CALL] = {sizeof(struct spool_call), STACK_TAIL},
    [ENTRY_MAPS_TEXT] = {sizeof(struct spool_entry), TEXT_TAIL},
    [ENTRY_MAPPING] = {sizeof(struct spool_mapping), TEXT_TAIL},
    [ENTRY_SAMPLE] = {sizeof(struct spool_sample), STACK_TAIL},
    [ENTRY_SWITCH] = {sizeof(struct spool_task)},
    [ENTRY_FORK] = {sizeof(struct spool_task)},
    [ENTRY_EXIT] = {sizeof(struct spool_task)},
    [ENTRY_LACK] = {sizeof(struct spool_entry), TEXT_TAIL},
    [ENTRY_CUDA] = {offsetof(struct spool_cuda, more)},
    [ENTRY_CUDA_STATE] = {sizeof(struct spool_count)},
    [ENTRY_METRIC] = {sizeof(struct spool_metric)},
    [ENTRY_GPU] = {sizeof(struct spool_gpu)},
};

static bool is_whole(const struct spool_entry *entry, size_t room)
{
    if (room < sizeof *entry || entry->size > room || entry->size % 8 ||
        entry->type >= ENTRY_TYPES || entry->size < layouts[entry->type].size || entry->time < 0)
        return false;
    if (entry->type == ENTRY_CUDA)
        return entry->detail < CUDA_SORTS && entry->size == cuda_entry_size(entry->detail);
    const char *tail = (const char *)entry + layouts[entry->type].size;
    size_t tail_size = entry->size - layouts[entry->type].size;
    if (layouts[entry->type].tail == STACK_TAIL)
        return ((const struct stack_copy *)tail - 1)->length <= tail_size;
    return layouts[entry->type].tail == NO_TAIL || (tail_size && !tail[tail_size - 1]);
}

/** False if it is damaged. Its entries up to the damage are still taken. */
static bool read_chunk(int file, struct spool_chunk *chunk, const struct spool_reader *reader)
{
    /* The header comes first and alone, as a thread may still be adding to the rest. */
    ssize_t length = pread(file, chunk, sizeof *chunk, 0);
    if (length == 0 || (length == sizeof *chunk && !chunk->magic))
        return true; /* its thread never came to use it */
    size_t used = chunk->used, at = sizeof *chunk;
    if (length != sizeof *chunk || chunk->magic != SPOOL_MAGIC || used < at || used > LARGEST_CHUNK)
        return false;
    chunk->thread_name[sizeof chunk->thread_name - 1] = 0;
    chunk->last_name[sizeof chunk->last_name - 1] = 0;
    chunk->program[sizeof chunk->program - 1] = 0;
    length = pread(file, chunk + 1, used - at, (off_t)at);
    reader->begin_chunk(reader->context, chunk);
    for (size_t end = at + MAX(length, 0); at < used;) {
        const struct spool_entry *entry = (void *)((char *)chunk + at);
        if (!is_whole(entry, end - at))
            return false;
        reader->take_entry(reader->context, entry);
        at += entry->size;
    }
    return true;
}

static int compare_numbers(const void *a, const void *b)
{
    return compare_integers(*(const int64_t *)a, *(const int64_t *)b);
}

size_t spool_read(const struct spool *spool, const struct spool_reader *reader)
{
    g_autoptr(GDir) files = g_dir_open(spool->folder, 0, NULL);
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(int64_t));
    gint64 number;
    for (const char *name; files && (name = g_dir_read_name(files));)
        if (g_ascii_string_to_signed(name, 10, 1, INT64_MAX, &number, NULL))
            g_array_append_val(numbers, number);
    g_array_sort(numbers, compare_numbers);

    size_t damaged = !files;
    g_autofree struct spool_chunk *chunk = g_malloc0(LARGEST_CHUNK);
    for (size_t i = 0; i < numbers->len; i++) {
        g_autofree char *path = chunk_path(spool, g_array_index(numbers, int64_t, i));
        int file = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
        damaged += file < 0 || !read_chunk(file, chunk, reader);
        if (file >= 0)
            close(file);
    }
    return damaged;
}
