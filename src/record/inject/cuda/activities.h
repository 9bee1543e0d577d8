/* Turns CUPTI's activity records into entries. */
#pragma once

#include <cupti.h>
#include <stdatomic.h>

struct activity_context {
    uint32_t cupti_version;
    __typeof__(cuptiGetCallbackName) *get_call_name;
    _Atomic uint32_t own_thread;  /* whose calls are nspan's */
    _Atomic int64_t last_call_ns; /* the latest end of a call that CUPTI has delivered */
};

void write_activity(struct activity_context *context, const CUpti_Activity *record);
