#include "record/inject/cuda/finder.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct loaded_search {
    const char *prefix; /* of the file's name */
    char path[PATH_MAX];
};

static int match_loaded(struct dl_phdr_info *info, size_t size __attribute__((unused)), void *data)
{
    struct loaded_search *search = data;
    const char *slash = strrchr(info->dlpi_name, '/');
    return slash && strncmp(slash + 1, search->prefix, strlen(search->prefix)) == 0 &&
           snprintf(search->path, sizeof search->path, "%s", info->dlpi_name) > 0;
}

static void *open_in(const char *root, const char *folder, int major)
{
    char path[PATH_MAX];
    return root && snprintf(path, sizeof path, "%s%slibcupti.so.%d", root, folder, major) < PATH_MAX
               ? dlopen(path, RTLD_NOW)
               : NULL;
}

static void *open_major(const char *runtime_folder, int major)
{
    /* As in a conda environment, in Python's wheels, and in the toolkit. */
    static const char *const near_runtime[] = {"/", "/../../cuda_cupti/lib/",
                                               "/../extras/CUPTI/lib64/"};
    static const char *const under_root[] = {"/lib64/", "/lib/", "/extras/CUPTI/lib64/"};
    const char *roots[] = {getenv("CONDA_PREFIX"), getenv("CUDA_HOME"), getenv("CUDA_PATH"),
                           "/usr/local/cuda", "/opt/cuda"};
    void *library = NULL;
    for (size_t i = 0; i < sizeof near_runtime / sizeof *near_runtime && !library; i++)
        library = open_in(runtime_folder, near_runtime[i], major);
    library = library ?: open_in("", "", major);
    for (size_t root = 0; root < sizeof roots / sizeof *roots; root++)
        for (size_t i = 0; i < sizeof under_root / sizeof *under_root && !library; i++)
            library = open_in(roots[root], under_root[i], major);
    return library;
}

static void *open_for_driver(void *driver, const char *folder)
{
    int (*get_version)(int *) = driver ? dlsym(driver, "cuDriverGetVersion") : NULL;
    int version, major = NEWEST_CUDA;
    if (get_version && get_version(&version) == 0 && version / 1000 < major)
        major = version / 1000;
    void *library = NULL;
    for (; major >= OLDEST_CUDA && !library; major--)
        library = folder ? open_in(folder, "/", major) : open_major(NULL, major);
    return library;
}

void *open_cupti(void *driver)
{
    const char *named = getenv("NSPAN_CUPTI");
    if (named && *named)
        return dlopen(named, RTLD_NOW) ?: open_for_driver(driver, named);
    struct loaded_search search = {"libcupti.so"};
    if (dl_iterate_phdr(match_loaded, &search))
        return dlopen(search.path, RTLD_NOW);
    search.prefix = "libcudart.so.";
    if (dl_iterate_phdr(match_loaded, &search)) {
        char *slash = strrchr(search.path, '/');
        *slash = 0;
        void *library = open_major(search.path, atoi(slash + 1 + strlen(search.prefix)));
        if (library)
            return library;
    }
    return open_for_driver(driver, NULL);
}
