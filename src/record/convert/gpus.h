/* The GPUs, and which of them each process means by an ordinal. */
#pragma once

#include "record/convert/conversion.h"

struct gpu_book *gpu_book_create(void);
void gpu_book_destroy(struct gpu_book *book);

void survey_gpu(struct conversion *conversion, const struct spool_gpu *gpu);

/** Between the two passes. */
void write_gpus(struct conversion *conversion);

void write_metric(struct conversion *conversion, const struct spool_metric *metric);
