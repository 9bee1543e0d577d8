/* A kernel's three names, for formats that store only one. */
#pragma once

#include "model/builder.h"

/** Each is a string. `mangled` is NO_VALUE unless that is the name that the file has. */
struct kernel_naming {
    int64_t full, base, mangled;
};

/** `stored` is a string. `known` starts as KERNEL_NAMINGS, and keeps the answers. */
struct kernel_naming name_kernel_from(struct trace *trace, struct keys *known, uint32_t stored);

#define KERNEL_NAMINGS ((struct keys){1, sizeof(struct kernel_naming)})
