#pragma once

#include "base/input.h"
#include "model/trace.h"

/** Lets the profile's code read the modules when it is asked for a place. Owns `input`. */
void keep_for_source_lines(struct trace *trace, struct input *input);
