#pragma once

/**
 * Loads the CUPTI that fits the program: the one in NSPAN_CUPTI, else one that it has loaded, else
 * one of its CUDA runtime's major version, else the newest that the driver supports. NULL if none.
 * `driver` is from dlopen(), or NULL.
 */
void *open_cupti(void *driver);

enum { OLDEST_CUDA = 12, NEWEST_CUDA = 13 };
