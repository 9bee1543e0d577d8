/* How a test program drives the double of CUPTI. */
#pragma once

#include <cupti.h>

/** Queues a record, if its kind is enabled. */
void double_add(const void *record, size_t size);

/** Calls the subscriber, if it asked for that. */
void double_call(CUpti_CallbackDomain domain, CUpti_CallbackId id);

/** As CUPTI documents them: CLOCK_REALTIME and pthread_self(), unless the client chose others. */
uint64_t double_time(void);
uint32_t double_thread(void);

void double_drop(size_t count);

/** Returns once the client has fetched all records. */
void double_await_flush(void);
