#include "api/progress.h"

#include "api/errors.h"

#include <pthread.h>

enum { MAX_WATCHED = 2 };

struct nspan_progress {
    pthread_mutex_t lock;
    bool is_cancelled;
    struct progress *watched[MAX_WATCHED]; /* during a call; the sides of a diff have one each */
    double last_fraction;                  /* when the last call ended */
};

struct nspan_progress *nspan_progress_create(void)
{
    struct nspan_progress *progress = g_new0(struct nspan_progress, 1);
    pthread_mutex_init(&progress->lock, NULL);
    return progress;
}

void nspan_progress_free(struct nspan_progress *progress)
{
    if (progress)
        pthread_mutex_destroy(&progress->lock);
    g_free(progress);
}

static void tell_watched(const struct nspan_progress *progress, bool is_cancelled)
{
    for (size_t i = 0; i < MAX_WATCHED && progress->watched[i]; i++)
        progress->watched[i]->is_cancelled = is_cancelled;
}

static double fraction_of(const struct nspan_progress *progress)
{
    double sum = 0;
    size_t count = 0;
    for (; count < MAX_WATCHED && progress->watched[count]; count++) {
        uint64_t done = progress->watched[count]->done, total = progress->watched[count]->total;
        sum += total ? (double)MIN(done, total) / (double)total : 0;
    }
    return count ? sum / (double)count : progress->last_fraction;
}

double nspan_progress_fraction(struct nspan_progress *progress)
{
    if (!progress)
        return 0;
    pthread_mutex_lock(&progress->lock);
    double fraction = fraction_of(progress);
    pthread_mutex_unlock(&progress->lock);
    return fraction;
}

void nspan_cancel(struct nspan_progress *progress)
{
    if (!progress)
        return;
    pthread_mutex_lock(&progress->lock);
    tell_watched(progress, progress->is_cancelled = true);
    pthread_mutex_unlock(&progress->lock);
}

void progress_attach(struct nspan_progress *progress, struct progress *first,
                     struct progress *second)
{
    if (!progress)
        return;
    pthread_mutex_lock(&progress->lock);
    progress->watched[0] = first;
    progress->watched[1] = second;
    for (size_t i = 0; i < MAX_WATCHED && progress->watched[i]; i++)
        progress->watched[i]->done = 0;
    tell_watched(progress, progress->is_cancelled);
    pthread_mutex_unlock(&progress->lock);
}

bool progress_detach(struct nspan_progress *progress, char **error)
{
    if (!progress)
        return false;
    pthread_mutex_lock(&progress->lock);
    bool is_cancelled = progress->is_cancelled;
    progress->last_fraction = is_cancelled ? fraction_of(progress) : 1;
    tell_watched(progress, false);
    progress->watched[0] = progress->watched[1] = NULL;
    pthread_mutex_unlock(&progress->lock);
    if (is_cancelled)
        give_error(error, NSPAN_ERROR_CANCELLED, "the call was cancelled");
    return is_cancelled;
}
