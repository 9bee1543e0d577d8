#pragma once

/**
 * The C++ signature behind a mangled name. NULL for any other text, and for a signature of over
 * 64 KiB. Free it with g_free().
 */
char *demangle(const char *name);
