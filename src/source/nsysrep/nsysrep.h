#pragma once

#include "source/source.h"

/** A .nsys-rep or .qdrep file, seen as the tables of its export. `input` must outlive it. */
struct source *nsysrep_source_open(const struct input *input, GError **error);
