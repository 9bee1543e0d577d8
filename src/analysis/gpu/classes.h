/* Classes of GPU work: gemm, attention, communication and so on. Kernels are known by name. */
#pragma once

#include "model/trace.h"

/** The user's own classes, which go before the built-in ones. */
struct classes;

/** From lines of NAME=REGEX, or from NULL for none. Returns NULL with a usage error. */
struct classes *classes_create(const char *definitions, GError **error);
void classes_destroy(struct classes *classes);
DEFINE_GUARD(classes, classes_destroy)

/** The class of a span of a GPU kind. `classes` may be NULL; if not, the text may be theirs. */
const char *class_of(const struct classes *classes, size_t kind, const char *name);

/**
 * By the string of a name: the string of its class, for the names among `spans`. Adds the classes
 * to the trace's strings. Free it with g_free().
 */
uint32_t *find_classes(const struct classes *classes, struct trace *trace,
                       const struct spans *spans);

enum exchange {
    EXCHANGE_NONE,  /* the kernel is no communication */
    EXCHANGE_ALL,   /* a collective: every rank runs it, and none can finish before all have come */
    EXCHANGE_PAIRS, /* NCCL's sends and receives, whose partners differ from rank to rank */
    EXCHANGE_LOOSE, /* one-sided transfers, and exchanges that run in several phases */
};

enum exchange kernel_exchange(const char *name);

bool is_communication_kernel(const char *name);

/** By string: whether it names such a kernel. Free it with g_free(). */
bool *find_communication_kernels(const struct trace *trace, const struct spans *kernels);

/** The same, with the user's classes. */
bool *find_communication_class(const struct classes *classes, const struct trace *trace,
                               const struct spans *kernels);
