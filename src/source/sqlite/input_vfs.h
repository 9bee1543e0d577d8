/*
 * Lets libsqlite3 read a file that is already open. An export then takes one descriptor instead of
 * two, and one that was unpacked needs no name.
 */
#pragma once

#include "base/input.h"

/** A URI for sqlite3_open_v2(). The input must outlive the connection. */
char *input_vfs_uri(const struct input *input);
