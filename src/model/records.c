#include "model/records.h"

#include <glib.h>

void records_deinit(struct records *records)
{
    for (size_t i = 0; i < MAX_RECORD_FIELDS; i++)
        g_free(records->field[i]);
    *records = (struct records){0};
}
