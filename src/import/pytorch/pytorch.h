/* The traces of PyTorch's profiler, and as plain ranges any other Trace Event file. */
#pragma once

#include "base/input.h"
#include "model/trace.h"

/** Reads everything at once, and closes `input`, which may be compressed. */
bool pytorch_import(struct trace *trace, struct input *input, GError **error);
