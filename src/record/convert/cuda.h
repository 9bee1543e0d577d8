/* CUDA's calls and the GPU's work. */
#pragma once

#include "record/convert/conversion.h"

struct cuda_book *cuda_book_create(void);
void cuda_book_destroy(struct cuda_book *book);

void survey_cuda(struct conversion *conversion, const struct spool_cuda *event);
void write_cuda(struct conversion *conversion, const struct spool_cuda *event);

/** Takes an ENTRY_CUDA_STATE, once. */
void note_cuda_state(struct conversion *conversion, const struct spool_count *state);

/** Remarks on what is missing. */
void finish_cuda(struct conversion *conversion);
