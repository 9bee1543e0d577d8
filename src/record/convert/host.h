/* OS calls and CPU samples, with their stacks. */
#pragma once

#include "record/convert/conversion.h"

struct host_book *host_book_create(void);
void host_book_destroy(struct host_book *book);

/** Takes an ENTRY_MAPS_TEXT. */
void survey_maps_text(struct conversion *conversion, const struct spool_entry *entry);

/** Writes the call that the chunk's thread was still in, and the time that the chunk cost it. */
void begin_host_chunk(struct conversion *conversion);

void write_os_call(struct conversion *conversion, const struct spool_call *call);
void write_sample(struct conversion *conversion, const struct spool_sample *sample);
