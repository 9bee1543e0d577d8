#include "model/counters.h"

#include <glib.h>

void counter_destroy(struct counter *counter)
{
    if (!counter)
        return;
    g_free(counter->time);
    g_free(counter->value);
    g_free(counter);
}

void counter_sort(struct counter *counter)
{
    g_autofree uint32_t *order = sorted_rows(counter->count, counter->time, NULL);
    g_autofree double *values = g_memdup2(counter->value, counter->count * sizeof *values);
    for (size_t i = 0; i < counter->count; i++)
        counter->value[i] = values[order[i]];
    sort_integers(counter->time, counter->count);
}
