#include "base/derived.h"

#include <pthread.h>

/* GLib's own lock would do, but TSan cannot see it, and would then hide real races among false. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void *derived_find(GData **list, const char *name)
{
    pthread_mutex_lock(&lock);
    void *data = g_datalist_get_data(list, name);
    pthread_mutex_unlock(&lock);
    return data;
}

void derived_keep(GData **list, const char *name, void *data, GDestroyNotify destroy)
{
    pthread_mutex_lock(&lock);
    g_datalist_set_data_full(list, name, data, destroy);
    pthread_mutex_unlock(&lock);
}
