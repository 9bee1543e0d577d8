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
