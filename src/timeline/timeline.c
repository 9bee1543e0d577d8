#include "timeline/timeline.h"

#include "analysis/host/frames.h"
#include "timeline/lod_projection.h"

#include <string.h>

enum { KEPT_TALLIES = 6 };

struct kept_tally {
    char *flags;
    struct lod_tally *tally;
};

static void kept_tally_destroy(void *pointer)
{
    struct kept_tally *kept = pointer;
    g_free(kept->flags);
    lod_tally_destroy(kept->tally);
    g_free(kept);
}

void need_timeline(struct needs *needs)
{
    need_whole(needs, ALL_KIND_BITS, 0);
    need_frames(needs);
    need_projected_spans(needs);
    need_counters(needs, COUNTER_WHOLE);
    need_records(needs, RECORDS_GPU_MEMORY);
}

struct timeline *timeline_create(struct selection *everything)
{
    struct timeline *timeline = g_new0(struct timeline, 1);
    timeline->trace = everything->trace;
    timeline->lod = lod_create(everything);
    timeline->series = lod_series_create_all(timeline->trace, timeline->lod);
    pthread_mutex_init(&timeline->lock, NULL);
    timeline->tallies = g_ptr_array_new_with_free_func(kept_tally_destroy);
    return timeline;
}

void timeline_destroy(struct timeline *timeline)
{
    if (!timeline)
        return;
    g_ptr_array_unref(timeline->tallies);
    lod_names_destroy(timeline->folded);
    pthread_mutex_destroy(&timeline->lock);
    g_ptr_array_unref(timeline->series);
    lod_destroy(timeline->lod);
    g_free(timeline);
}

const struct lod_names *timeline_names(struct timeline *timeline, const struct selector *selector)
{
    if (selector->fold_names && !timeline->folded) {
        pthread_mutex_lock(&timeline->trace->lock);
        timeline->folded = lod_names_create(timeline->trace, true);
        pthread_mutex_unlock(&timeline->trace->lock);
    }
    return selector->fold_names ? timeline->folded : timeline->lod->names;
}

static char *flags_without_window(const struct selector *selector)
{
    GString *key = g_string_new(NULL);
    const struct selector_flag *flag = NULL;
    for (size_t i = 0; i < selector->words->len; i += flag->value ? 2 : 1) {
        for (flag = selector_flags; strcmp(flag->name, (char *)selector->words->pdata[i] + 2) != 0;)
            flag++;
        const char *value = flag->value ? selector->words->pdata[i + 1] : "";
        if (strcmp(flag->name, "time") != 0)
            g_string_append_printf(key, "%s %zu %s", flag->name, strlen(value), value);
    }
    return g_string_free(key, FALSE);
}

const GArray *timeline_sums(struct timeline *timeline, const struct selection *selection)
{
    g_autofree char *flags = flags_without_window(selection->selector);
    struct kept_tally *kept = NULL;
    for (size_t i = 0; !kept && i < timeline->tallies->len; i++)
        if (strcmp(((struct kept_tally *)timeline->tallies->pdata[i])->flags, flags) == 0)
            kept = g_ptr_array_steal_index(timeline->tallies, i);
    if (!kept) {
        kept = g_new(struct kept_tally, 1);
        kept->flags = g_steal_pointer(&flags);
        kept->tally = lod_tally_create(timeline->lod, timeline_names(timeline, selection->selector),
                                       selection);
    }
    if (timeline->tallies->len == KEPT_TALLIES)
        g_ptr_array_remove_index(timeline->tallies, 0);
    g_ptr_array_add(timeline->tallies, kept);
    return lod_tally_sums(kept->tally, selection);
}
