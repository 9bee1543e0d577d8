#include "support.h"

#include <glob.h>
#include <unistd.h>

GPtrArray *real_traces(const char *suffix)
{
    const char *folder = g_getenv("NSPAN_TRACES");
    char *pattern =
        g_strconcat(folder ? folder : SOURCE_ROOT "/../shared/traces", "/*/*", suffix, NULL);
    glob_t found;
    int status = glob(pattern, 0, NULL, &found);
    g_free(pattern);
    if (status != 0) {
        print_message("skipped: the real captures are absent; `make captures` gets them\n");
        skip();
    }
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < found.gl_pathc; i++)
        g_ptr_array_add(paths, g_strdup(found.gl_pathv[i]));
    globfree(&found);
    return paths;
}

char *temporary_file(void)
{
    char *path = NULL;
    int descriptor = g_file_open_tmp("nspan-test-XXXXXX", &path, NULL);
    assert_true(descriptor >= 0);
    close(descriptor);
    return path;
}
