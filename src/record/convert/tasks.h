/* Processes and threads: their names, lifetimes and time on a CPU. */
#pragma once

#include "record/convert/conversion.h"

struct task_book *task_book_create(void);
void task_book_destroy(struct task_book *book);

void survey_task_chunk(struct conversion *conversion);
void survey_task_entry(struct conversion *conversion, const struct spool_entry *entry);

/** After the survey: when the image ended, or the recording's stop if it lasted until then. */
int64_t image_end(const struct conversion *conversion, uint64_t image);

/** Writes names and scheduling, and remarks on programs that were not followed. */
void write_tasks(struct conversion *conversion);
