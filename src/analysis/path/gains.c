#include "analysis/path/gains.h"

#include "base/parallel.h"

#include <math.h>

/** Visits every step's own time within the window. Leaving the threads out is much faster. */
static void visit_steps(const struct path *path, struct labeller *labeller, bool with_threads,
                        piece_visitor *visit, void *context)
{
    const struct graph *graph = path->graph;
    for (const struct step *step = graph->steps; step < graph->steps + graph->count; step++)
        if (step->sort >= STEP_WORK || (with_threads && step->sort == STEP_THREAD))
            label_step(labeller, step, step_own_time(graph, step), visit, context);
}

struct saving {
    uint32_t step;
    int64_t time;
};

struct item_search {
    const struct path *path;
    const struct path_item *items;
    size_t count;
    GArray **savings; /* by item, of struct saving */
    unsigned *phases; /* by item: a bit for each phase in which it is removed */
    int64_t *gains;
};

static void save_part(void *context, const struct piece *piece)
{
    const struct item_search *search = context;
    struct saving saving = {piece->step - search->path->graph->steps, interval_length(piece->time)};
    for (size_t i = 0; i < search->count; i++) {
        const struct path_item *item = &search->items[i];
        GArray *savings = search->savings[i];
        if (item->activity.name != piece->activity.name ||
            item->activity.cause != piece->activity.cause ||
            !(search->phases[i] & BIT(path_phase(search->path, piece->time.start))))
            continue;
        struct saving *last =
            savings->len ? &g_array_index(savings, struct saving, savings->len - 1) : NULL;
        if (last && last->step == saving.step)
            last->time += saving.time;
        else
            g_array_append_val(savings, saving);
    }
}

static void save_piece(void *context, const struct piece *piece)
{
    const struct item_search *search = context;
    for (size_t i = 0; i < search->count; i++)
        if (search->items[i].activity.name == piece->activity.name)
            return path_split(search->path, piece, save_part, context);
}

/** An item of the steady part also stands for the other phases, unless those have their own. */
static unsigned phases_of(const struct path *path, const struct path_item *item)
{
    unsigned phases = item->phase == STEADY ? BIT(PHASES) - 1 : BIT(item->phase);
    for (size_t i = 0; i < path->items->len; i++) {
        const struct path_item *other = &g_array_index(path->items, struct path_item, i);
        if (other->phase != item->phase && other->activity.name == item->activity.name &&
            other->activity.cause == item->activity.cause)
            phases &= ~BIT(other->phase);
    }
    return phases;
}

static void find_savings(struct item_search *search)
{
    bool with_threads = false;
    search->savings = g_new(GArray *, search->count + 1);
    search->phases = g_new(unsigned, search->count + 1);
    for (size_t i = 0; i < search->count; i++) {
        struct activity activity = search->items[i].activity;
        search->savings[i] = g_array_new(FALSE, FALSE, sizeof(struct saving));
        search->phases[i] = phases_of(search->path, &search->items[i]);
        with_threads |= activity.source != FROM_WORK &&
                        (activity.source != FROM_NOTHING || activity.cause == CAUSE_HOST);
    }
    owned(labeller) labeller = labeller_create(search->path->graph, search->path->names,
                                               with_threads ? NULL : &(struct intervals){0});
    if (search->count)
        visit_steps(search->path, labeller, with_threads, save_piece, search);
}

static void item_search_deinit(struct item_search *search)
{
    for (size_t i = 0; i < search->count; i++)
        g_array_unref(search->savings[i]);
    g_free(search->savings);
    g_free(search->phases);
}

static void apply_savings(const GArray *savings, int64_t *changes)
{
    for (size_t i = 0; i < savings->len; i++)
        changes[g_array_index(savings, struct saving, i).step] -=
            g_array_index(savings, struct saving, i).time;
}

static bool replay_item(void *context, unsigned worker G_GNUC_UNUSED, size_t index,
                        GError **error G_GNUC_UNUSED)
{
    const struct item_search *search = context;
    g_autofree int64_t *changes = graph_changes(search->path->graph);
    apply_savings(search->savings[index], changes);
    search->gains[index] = graph_replay(search->path->graph, changes);
    return true;
}

void item_gains(const struct path *path, const struct path_item *items, size_t count,
                int64_t *gains)
{
    local(item_search) search = {path, items, count};
    search.gains = gains;
    find_savings(&search);
    parallel_for(count, replay_item, &search, NULL);
}

void remove_items(const struct path *path, const struct path_item *items, size_t count,
                  int64_t *changes)
{
    local(item_search) search = {path, items, count};
    find_savings(&search);
    for (size_t i = 0; i < count; i++)
        apply_savings(search.savings[i], changes);
}

struct experiment {
    const struct path *path;
    struct labeller *labeller;
    struct what_if *changes;
    size_t count;
    struct keys factors; /* a name to its double factor */
    struct keys *ranges; /* by change, for piece_is_in_range() */
    int64_t *times;      /* by step */
    struct keys totals;  /* (cause, source, name) to int64_t, along the new path */
};

static void experiment_deinit(struct experiment *experiment)
{
    labeller_destroy(experiment->labeller);
    keys_deinit(&experiment->factors);
    keys_deinit(&experiment->totals);
    for (size_t i = 0; i < experiment->count; i++)
        keys_deinit(&experiment->ranges[i]);
    g_free(experiment->ranges);
    g_free(experiment->times);
}

static double factor_of_name(struct experiment *experiment, struct activity activity)
{
    uint32_t known = experiment->factors.count,
             number = keys_add(&experiment->factors, KEY(activity.name));
    double *factor = keys_value(&experiment->factors, number);
    if (number < known)
        return *factor;
    *factor = 1;
    for (struct what_if *change = experiment->changes;
         change < experiment->changes + experiment->count; change++) {
        if (g_regex_match(change->pattern, path_name(experiment->path, activity), 0, NULL)) {
            *factor *= change->factor;
            change->has_matched = true;
        }
    }
    return *factor;
}

/** How much longer the piece becomes. */
static int64_t growth_of(struct experiment *experiment, const struct piece *piece)
{
    enum name_source source = piece->activity.source;
    double factor = source == FROM_NOTHING || source == FROM_RANGES
                        ? 1
                        : factor_of_name(experiment, piece->activity);
    for (size_t i = 0; source == FROM_RANGES && i < experiment->count; i++) {
        if (piece_is_in_range(experiment->labeller, piece, experiment->changes[i].pattern,
                              &experiment->ranges[i])) {
            factor *= experiment->changes[i].factor;
            experiment->changes[i].has_matched = true;
        }
    }
    if (factor == 1)
        return 0;
    double length = (double)intervals_covered(&experiment->path->graph->window, piece->time);
    return llround(MIN(length * factor, (double)MAX_TIME / 2)) - (int64_t)length;
}

static void change_piece(void *context, const struct piece *piece)
{
    struct experiment *experiment = context;
    int64_t *change = &experiment->times[piece->step - experiment->path->graph->steps];
    *change = MIN(*change + growth_of(experiment, piece), MAX_TIME);
}

static void total_piece(void *context, const struct piece *piece)
{
    struct experiment *experiment = context;
    struct activity activity = piece->activity;
    int64_t *total =
        keys_at(&experiment->totals, KEY(activity.cause, activity.source, activity.name));
    *total =
        add_saturating(*total, intervals_covered(&experiment->path->graph->window, piece->time) +
                                   growth_of(experiment, piece));
}

static void total_new_path(struct experiment *experiment, struct prediction *prediction)
{
    const struct graph *graph = experiment->path->graph;
    const int64_t *times = experiment->times;
    for (const struct step *step = &graph->steps[graph->end]; step->sort != STEP_ORIGIN;
         step =
             &graph->steps[times[step->other] > times[step->before] ? step->other : step->before])
        label_step(experiment->labeller, step, step_own_time(graph, step), total_piece, experiment);
    int64_t longest = -1;
    for (uint32_t i = 0; i < experiment->totals.count; i++) {
        const int64_t *key = keys_key(&experiment->totals, i),
                      time = *(int64_t *)keys_value(&experiment->totals, i);
        prediction->time[key[0]] = add_saturating(prediction->time[key[0]], time);
        if (time > longest)
            prediction->leader = (struct activity){key[0], key[1], key[2]};
        longest = MAX(longest, time);
    }
}

struct prediction predict(const struct path *path, struct what_if *changes, size_t count)
{
    local(experiment) experiment = {path,
                                    labeller_create(path->graph, path->names, NULL),
                                    changes,
                                    count,
                                    {1, sizeof(double)},
                                    g_new(struct keys, count + 1),
                                    graph_changes(path->graph),
                                    {3, sizeof(int64_t)}};
    for (size_t i = 0; i < count; i++)
        experiment.ranges[i] = (struct keys){2, sizeof(int)};
    visit_steps(path, experiment.labeller, true, change_piece, &experiment);
    struct prediction prediction = {graph_replay(path->graph, experiment.times)};
    total_new_path(&experiment, &prediction);
    return prediction;
}
