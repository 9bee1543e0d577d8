#pragma once

/* Scope guards for our own structs, as g_autoptr and g_auto are for GLib's typedefs. */

/** `owned(trace) t = ...` declares a `struct trace *` that is destroyed when it leaves scope. */
#define owned(name) __attribute__((cleanup(name##_guard))) struct name *
#define DEFINE_GUARD(name, destroy)                        \
    static inline void name##_guard(struct name **pointer) \
    {                                                      \
        if (*pointer)                                      \
            destroy(*pointer);                             \
    }

/** `local(intervals) set = {0}` declares a struct whose _deinit runs when it leaves scope. */
#define local(name) __attribute__((cleanup(name##_deinit))) struct name
