/* Pairs NVTX's pushes with pops and starts with ends. */
#pragma once

#include "record/convert/conversion.h"

struct nvtx_book *nvtx_book_create(void);
void nvtx_book_destroy(struct nvtx_book *book);

void begin_nvtx_chunk(struct conversion *conversion);

/** Takes an ENTRY_PUSH, ENTRY_POP or ENTRY_NVTX. */
void write_nvtx(struct conversion *conversion, const struct spool_entry *entry);

/** Writes the ranges that never ended. */
void finish_nvtx(struct conversion *conversion);
