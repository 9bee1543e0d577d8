/* Asks NVIDIA's driver about a GPU. Both nspan and the injected library have this code. */
#pragma once

#include "record/spool.h"

#define DRIVER_LIBRARY "libcuda.so.1"

/** `driver` is from dlopen(), and initialised. False if there is no such ordinal. */
bool query_gpu(void *driver, int ordinal, struct spool_gpu *gpu);
