/*
 * For python/ alone. A capsule's destructor must be C: one written with ctypes would swallow the
 * exception during which it runs. Python's functions are looked up, so nothing links to Python.
 */
#include "nspan.h"
#include "table/arrow_abi.h"

#include <dlfcn.h>
#include <glib.h>

static const char capsule_name[] = "arrow_array_stream";

static void destroy_capsule(void *capsule)
{
    void *(*get_pointer)(void *, const char *) = dlsym(RTLD_DEFAULT, "PyCapsule_GetPointer");
    struct ArrowArrayStream *stream = get_pointer(capsule, capsule_name);
    if (stream->release)
        stream->release(stream);
    g_free(stream);
}

/** The table's stream in a new PyCapsule, or NULL. Needs the GIL. */
NSPAN_API void *nspan_python_capsule(const struct nspan_table *table);

void *nspan_python_capsule(const struct nspan_table *table)
{
    void *(*create)(void *, const char *, void (*)(void *)) = dlsym(RTLD_DEFAULT, "PyCapsule_New");
    g_autofree struct ArrowArrayStream *stream = g_new(struct ArrowArrayStream, 1);
    if (!create || !nspan_table_arrow(table, stream, NULL))
        return NULL;
    void *capsule = create(stream, capsule_name, destroy_capsule);
    if (capsule)
        stream = NULL;
    else
        stream->release(stream);
    return capsule;
}
