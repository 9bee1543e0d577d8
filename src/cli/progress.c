#include "cli/progress.h"

#include "base/text.h"

#include <pthread.h>
#include <stdio.h>
#include <time.h>

enum { DELAY_MS = 500, STEP_MS = 100, BAR_WIDTH = 30 };

static struct {
    struct progress progress;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stopped;
    bool is_running;
} bar = {.lock = PTHREAD_MUTEX_INITIALIZER, .stopped = PTHREAD_COND_INITIALIZER};

static void *draw(void *unused G_GNUC_UNUSED)
{
    bool has_drawn = false;
    pthread_mutex_lock(&bar.lock);
    for (int wait_ms = DELAY_MS; bar.is_running; wait_ms = STEP_MS) {
        int64_t until_us = g_get_real_time() + wait_ms * 1000;
        pthread_cond_timedwait(&bar.stopped, &bar.lock,
                               &(struct timespec){until_us / 1000000, until_us % 1000000 * 1000});
        if (!bar.is_running)
            break;
        uint64_t total = bar.progress.total, done = bar.progress.done;
        int filled = done < total ? (int)(BAR_WIDTH * done / total) : BAR_WIDTH;
        fprintf(stderr, "\r%s [%-*.*s]", done < total ? "reading  " : "computing", BAR_WIDTH,
                filled, "##############################");
        has_drawn = true;
    }
    pthread_mutex_unlock(&bar.lock);
    if (has_drawn)
        fprintf(stderr, "\r%*s\r", BAR_WIDTH + 12, "");
    return NULL;
}

struct progress *progress_start(void)
{
    if (!bar.is_running && is_terminal(stderr)) {
        bar.is_running = true;
        if (pthread_create(&bar.thread, NULL, draw, NULL) != 0)
            bar.is_running = false;
    }
    return bar.is_running ? &bar.progress : NULL;
}

void progress_stop(void)
{
    if (!bar.is_running)
        return;
    pthread_mutex_lock(&bar.lock);
    bar.is_running = false;
    pthread_cond_signal(&bar.stopped);
    pthread_mutex_unlock(&bar.lock);
    pthread_join(bar.thread, NULL);
}
