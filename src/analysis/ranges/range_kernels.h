/* Kernels by the NVTX ranges around their launch, on the launching thread. */
#pragma once

#include "select/selected.h"

/** A kernel, and the ranges around its launch that have one name, domain and style. */
struct range_kernel {
    uint32_t kernel;
    uint32_t range;  /* the row of one of those; NO_ROW if the kernel is in no range at all */
    uint32_t ranges; /* how many they are */
    uint32_t firsts; /* in how many of them it is the first kernel of its name */
};

typedef void range_kernel_visitor(void *context, const struct range_kernel *found);

struct range_kernel_search {
    struct trace *trace;
    const struct selected *kernels;
    const uint32_t *kernel_names, *range_names; /* by row */
    uint64_t styles;
};

/** The kernels in no range come last. */
void visit_range_kernels(const struct range_kernel_search *search, range_kernel_visitor *visit,
                         void *context);
