/* What was worked out from a trace or a selection, kept by name. Safe from several threads. */
#pragma once

#include <glib.h>

/** NULL if there is none. */
void *derived_find(GData **list, const char *name);

void derived_keep(GData **list, const char *name, void *data, GDestroyNotify destroy);
