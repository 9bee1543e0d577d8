#include "record/gpu_query.h"

#include <dlfcn.h>

/* Values of CUdevice_attribute. */
enum { MULTIPROCESSORS = 16, COMPUTE_MAJOR = 75, COMPUTE_MINOR = 76 };

bool query_gpu(void *driver, int ordinal, struct spool_gpu *gpu)
{
    int (*get_count)(int *) = dlsym(driver, "cuDeviceGetCount");
    int (*get)(int *, int) = dlsym(driver, "cuDeviceGet");
    int (*get_name)(char *, int, int) = dlsym(driver, "cuDeviceGetName");
    int (*get_bus)(char *, int, int) = dlsym(driver, "cuDeviceGetPCIBusId");
    int (*get_uuid)(uint8_t *, int) = dlsym(driver, "cuDeviceGetUuid");
    int (*get_memory)(uint64_t *, int) = dlsym(driver, "cuDeviceTotalMem_v2");
    int (*get_attribute)(int32_t *, int, int) = dlsym(driver, "cuDeviceGetAttribute");
    *gpu = (struct spool_gpu){{.type = ENTRY_GPU}, ordinal};
    int count, device;
    return get_count && get && get_name && get_bus && get_uuid && get_memory && get_attribute &&
           !get_count(&count) && ordinal < count && !get(&device, ordinal) &&
           !get_name(gpu->name, sizeof gpu->name - 1, device) &&
           !get_bus(gpu->bus, sizeof gpu->bus - 1, device) && !get_uuid(gpu->uuid, device) &&
           !get_memory(&gpu->memory_bytes, device) &&
           !get_attribute(&gpu->multiprocessors, MULTIPROCESSORS, device) &&
           !get_attribute(&gpu->major, COMPUTE_MAJOR, device) &&
           !get_attribute(&gpu->minor, COMPUTE_MINOR, device);
}
