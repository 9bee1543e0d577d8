#include "record/inject/stack.h"

#include "record/inject/writer.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { PAGE = 4096 };

/** Reads into the chunk, as the thread's own stack may be small. NULL at the file's end. */
static struct spool_entry *read_piece(int file, int64_t time)
{
    struct spool_entry *entry = entry_begin(ENTRY_MAPS_TEXT, 0, time, sizeof *entry + PAGE + 1);
    if (!entry)
        return NULL;
    long length = read_untimed(file, entry + 1, PAGE);
    entry->size = length > 0 ? entry_size(sizeof *entry + length + 1) : 0;
    if (length > 0)
        return entry;
    entry_commit(entry);
    return NULL;
}

/** The kilobytes of libraries' code, plus 1. The kernel tells that far faster than the mappings. */
static uint64_t code_size(int64_t time)
{
    int file = open_untimed("/proc/self/status", O_RDONLY);
    if (file < 0)
        return 0;
    struct spool_entry *entry = read_piece(file, time);
    close_untimed(file);
    if (!entry)
        return 0;
    uint64_t size = 0;
    for (const char *at = strstr((char *)(entry + 1), "VmLib:"); at && *at && *at != '\n'; at++)
        if (*at >= '0' && *at <= '9')
            size = 10 * size + (*at - '0');
    memset(entry, 0, entry->size);
    entry_commit(entry);
    return size + 1;
}

void write_changed_mappings(int64_t time)
{
    uint64_t size = code_size(time);
    if (!size || atomic_exchange(known_code_size(), size) == size)
        return;
    int file = open_untimed("/proc/self/maps", O_RDONLY);
    if (file < 0)
        return;
    for (struct spool_entry *entry; (entry = read_piece(file, time));)
        entry_commit(entry);
    close_untimed(file);
}

void copy_stack(void *const *frame __attribute__((unused)),
                struct stack_copy *copy __attribute__((unused)))
{
#ifdef __x86_64__
    *copy = (struct stack_copy){(uintptr_t)frame[1], (uintptr_t)(frame + 2), (uintptr_t)frame[0]};
    /* A thread's descriptor lies just above its stack. */
    uintptr_t end = copy->sp + STACK_COPY_BYTES, top = pthread_self();
    if (top > copy->sp && top < end)
        end = top;
    /* The stack may be a coroutine's, of unknown size. The kernel stops at a page that is not. */
    struct iovec pages[STACK_COPY_BYTES / PAGE + 1], target = {copy + 1, end - copy->sp};
    size_t count = 0;
    for (uintptr_t at = copy->sp, next; at < end; at = next) {
        next = (at / PAGE + 1) * PAGE;
        pages[count++] = (struct iovec){(void *)at, (next < end ? next : end) - at};
    }
    ssize_t length = process_vm_readv(getpid(), &target, 1, pages, count, 0);
    copy->length = length > 0 ? length : 0;
#endif
}
