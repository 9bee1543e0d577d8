/* Frames: each runs between the ends of two consecutive present calls of one process. */
#pragma once

#include "select/selected.h"

#define FRAME_KIND_BITS (BIT(KIND_DX12) | BIT(KIND_VULKAN) | BIT(KIND_OPENGL))

struct graphics_frame {
    size_t kind; /* of the present call */
    int64_t pid;
    int64_t number; /* from 0, within the process and the API */
    struct interval time;
    bool is_stutter; /* over twice the median of the 21 frames around it */
};

/**
 * The selected struct frames by API, process and time. A cut frame would have a false duration, so
 * frames that cross the window's edge count only with --edges overlap.
 */
GArray *select_frames(struct selection *selection);
void need_frames(struct needs *needs);
