/* What to tell someone whose capture lacks something. */
#pragma once

#include "model/topics.h"

/** How to capture it with Nsight Systems. */
const char *nsys_advice(enum topic topic);

/** The same for a capture of another profiler, which cannot give the topic. */
const char *nsys_advice_for_others(enum topic topic);

/** Only a file from `nspan record` has this table, of names and values. */
#define RECORDING_TABLE "META_DATA_NSPAN_RECORDING"

/** The same for such a file. */
const char *recording_advice(enum topic topic);

/** The export's tables that hold a topic that is not a kind, "A|B"; or NULL. */
const char *nsys_topic_tables(enum topic topic);
