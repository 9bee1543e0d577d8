/*
 * Threads that launch GPU work while another thread waits for them, as PyTorch's autograd thread
 * does during backward(). No capture records this, and few name that thread, so it is inferred.
 * docs/reports.md gives the rule.
 */
#pragma once

#include "model/trace.h"

/**
 * Maps each such helper's (pid, tid) to the int64_t tid that waits for it. It judges by the work
 * that touches `view` alone, and so reads only what a narrow load keeps: that work and its
 * launches, the NVTX ranges around those, and the names of threads.
 */
struct keys find_waiters(struct trace *trace, struct interval view);
