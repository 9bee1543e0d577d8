/* The files of web/, which cmake/viewer.cmake embeds. */
#pragma once

#include <stddef.h>

struct asset {
    const char *name;
    const unsigned char *bytes;
    size_t size;
};

/** Ends with a NULL name. */
extern const struct asset assets[];
