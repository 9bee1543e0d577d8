/* The parts of a kernel's demangled C++ name. Each result is freed with g_free(). */
#pragma once

/**
 * What the kernel is, without its template arguments and parameters: "vllm::rms_norm_kernel". A
 * launcher that only runs a functor is followed by a space and the functor's qualified name.
 */
char *kernel_identity(const char *name);

/**
 * For people: what tells the kernel apart, such as "elementwise_kernel<MulFunctor<float>>". Text
 * that is neither a C++ signature nor a generated cuBLAS or cuDNN name stays as it is.
 */
char *short_kernel_name(const char *name);

/**
 * What stays the same when only a kernel's numbers and data types change: its name, and the other
 * words among its template arguments. NULL if it has no such arguments.
 */
char *kernel_family(const char *name);
