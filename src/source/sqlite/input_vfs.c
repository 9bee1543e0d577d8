#include "source/sqlite/input_vfs.h"

#include <inttypes.h>
#include <pthread.h>
#include <sqlite3.h>
#include <string.h>

#define VFS_NAME "nspan-input"

struct borrowed_file {
    sqlite3_file base;
    struct input input; /* only its descriptor and size */
};

static sqlite3_vfs *system_vfs;

static int close_nothing(sqlite3_file *file G_GNUC_UNUSED)
{
    return SQLITE_OK;
}

static int read_bytes(sqlite3_file *file, void *buffer, int wanted, sqlite3_int64 offset)
{
    const struct input *input = &((struct borrowed_file *)file)->input;
    size_t size = CLAMP((int64_t)input->size - offset, 0, wanted);
    if (size && !input_read(input, offset, buffer, size, NULL))
        return SQLITE_IOERR_READ;
    memset((char *)buffer + size, 0, wanted - size);
    return size < (size_t)wanted ? SQLITE_IOERR_SHORT_READ : SQLITE_OK;
}

static int tell_size(sqlite3_file *file, sqlite3_int64 *size)
{
    *size = (sqlite3_int64)((struct borrowed_file *)file)->input.size;
    return SQLITE_OK;
}

static int lock_nothing(sqlite3_file *file G_GNUC_UNUSED, int level G_GNUC_UNUSED)
{
    return SQLITE_OK;
}

static int control_nothing(sqlite3_file *file G_GNUC_UNUSED, int operation G_GNUC_UNUSED,
                           void *argument G_GNUC_UNUSED)
{
    return SQLITE_NOTFOUND;
}

static int describe_device(sqlite3_file *file G_GNUC_UNUSED)
{
    return SQLITE_IOCAP_IMMUTABLE;
}

static int open_file(sqlite3_vfs *vfs G_GNUC_UNUSED, const char *name, sqlite3_file *file,
                     int flags, int *granted)
{
    /* SQLite calls nothing that writes on an immutable file. */
    static const sqlite3_io_methods methods = {.iVersion = 1,
                                               .xClose = close_nothing,
                                               .xRead = read_bytes,
                                               .xFileSize = tell_size,
                                               .xLock = lock_nothing,
                                               .xUnlock = lock_nothing,
                                               .xFileControl = control_nothing,
                                               .xDeviceCharacteristics = describe_device};
    /* Temporary tables and sorting need files of their own. */
    if (!(flags & SQLITE_OPEN_MAIN_DB))
        return system_vfs->xOpen(system_vfs, name, file, flags, granted);
    struct borrowed_file *own = (struct borrowed_file *)file;
    *own = (struct borrowed_file){{&methods},
                                  {.progress = &own->input.own_progress,
                                   .descriptor = (int)sqlite3_uri_int64(name, "descriptor", -1),
                                   .size = sqlite3_uri_int64(name, "size", 0)}};
    if (granted)
        *granted = SQLITE_OPEN_READONLY;
    return SQLITE_OK;
}

static void register_vfs(void)
{
    static sqlite3_vfs vfs;
    system_vfs = sqlite3_vfs_find(NULL);
    vfs = *system_vfs;
    vfs.zName = VFS_NAME;
    vfs.szOsFile = MAX(vfs.szOsFile, (int)sizeof(struct borrowed_file));
    vfs.xOpen = open_file;
    sqlite3_vfs_register(&vfs, false);
}

char *input_vfs_uri(const struct input *input)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_vfs);
    return g_strdup_printf("file:/capture?mode=ro&immutable=1&vfs=" VFS_NAME
                           "&descriptor=%d&size=%" PRIu64,
                           input->descriptor, input->size);
}
