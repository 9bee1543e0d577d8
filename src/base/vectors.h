#pragma once

#include <limits.h>

/*
 * Compiles a function for recent x86 processors as well, and picks at start-up. That happens before
 * a sanitizer is ready, so sanitized builds have the plain version only.
 */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(NSPAN_SANITIZED)
#if __GNUC__ >= 12 && !defined(__clang__)
#define WITH_WIDE_VECTORS __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define WITH_WIDE_VECTORS __attribute__((target_clones("avx2", "default")))
#endif
#else
#define WITH_WIDE_VECTORS
#endif
