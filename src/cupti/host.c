/* The argument blocks here have the layout that CUPTI's API reference gives for each function. */
#include "cupti/host.h"

#include "cupti/library.h"

void *open_host(const char *chip, const void *availability)
{
    enum { PROFILER_PM_SAMPLING = 1 };
    struct {
        struct cupti_head head;
        int profiler;
        const char *chip;
        const void *availability;
        void *host;
    } block = {.profiler = PROFILER_PM_SAMPLING, chip, availability};
    return CUPTI_CALL(CUPTI_OPEN_HOST, block, host) ? block.host : NULL;
}

void *configure_host(void *host, const char *const *names, size_t count, size_t *size)
{
    struct {
        struct cupti_head head;
        void *host;
        const char *const *names;
        size_t count;
    } metrics = {.host = host, names, count};
    struct {
        struct cupti_head head;
        void *host;
        size_t size;
        void *image;
    } block = {.host = host};
    if (!CUPTI_CALL(CUPTI_ADD_METRICS, metrics, count) ||
        !CUPTI_CALL(CUPTI_MEASURE_IMAGE, block, size))
        return NULL;
    g_autofree void *image = g_malloc0(*size = block.size);
    block.image = image;
    return CUPTI_CALL(CUPTI_FILL_IMAGE, block, image) ? g_steal_pointer(&image) : NULL;
}
