#pragma once

#include "base/input.h"
#include "model/trace.h"

/** Fills the trace from a .ncu-rep or .ncu-repz. Owns `input`, even if it fails. */
bool ncu_import(struct trace *trace, struct input *input, GError **error);
