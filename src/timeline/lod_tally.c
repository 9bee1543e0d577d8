#include "timeline/lod_tally.h"

#include "base/parallel.h"
#include "model/decompression.h"

enum { SLICES = 64, SAMPLES_PER_SLICE = 16 };

#define ANY_TIME ((struct interval){-MAX_TIME - 1, MAX_TIME + 1})

struct lod_tally {
    const struct lod *lod;
    const struct lod_names *names;
    uint8_t **passes; /* by kind, then by the trace's track; NULL if no track passes */

    struct lod_matcher matchers[MAX_WORKERS];
    size_t slice_count;
    int64_t edges[SLICES + 1];
    GArray *slices[SLICES]; /* of struct lod_sum, by kind; NULL until used */
    struct interval last_window;
    GArray *last_sums; /* a panel asks twice: by group, and for all */
};

struct name_sum {
    int64_t count, total, active;
    int64_t reached; /* the end of the union so far; spans come by start */
    bool is_used;
};

/** Sums by name, which cost only as much to empty as they have names. */
struct ledger {
    struct name_sum *cells;
    GArray *used;
};

static struct ledger ledger_init(const struct lod_names *names)
{
    return (struct ledger){g_new0(struct name_sum, names->count),
                           g_array_new(FALSE, FALSE, sizeof(uint32_t))};
}

static void ledger_deinit(struct ledger *ledger)
{
    g_free(ledger->cells);
    g_clear_pointer(&ledger->used, g_array_unref);
}

static inline struct name_sum *ledger_at(struct ledger *ledger, uint32_t name, int64_t from)
{
    struct name_sum *cell = &ledger->cells[name];
    if (G_UNLIKELY(!cell->is_used)) {
        *cell = (struct name_sum){.reached = from, .is_used = true};
        g_array_append_vals(ledger->used, &(uint32_t){name}, 1);
    }
    return cell;
}

/** Empties the ledger into `sums`, and adds the kind's own sum unless that would be empty. */
static struct lod_sum ledger_move(struct ledger *ledger, uint32_t kind, int64_t active,
                                  GArray *sums)
{
    struct lod_sum whole = {kind, EVERY, .active = active};
    size_t first = sums->len, count = ledger->used->len;
    g_array_set_size(sums, first + count);
    for (size_t i = 0; i < count; i++) {
        uint32_t name = g_array_index(ledger->used, uint32_t, i);
        struct name_sum *cell = &ledger->cells[name];
        g_array_index(sums, struct lod_sum, first + i) =
            (struct lod_sum){kind, name, cell->count, cell->total, cell->active};
        whole.count += cell->count;
        whole.total = add_saturating(whole.total, cell->total);
        cell->is_used = false;
    }
    if (count)
        g_array_append_val(sums, whole);
    g_array_set_size(ledger->used, 0);
    return whole;
}

static bool asks_for(const struct selector *selector, const char *name)
{
    for (size_t i = 0; i < selector->tracks->len; i++)
        if (g_str_equal(g_array_index(selector->tracks, struct track_pattern, i).kind, name))
            return true;
    return g_ptr_array_find_with_equal_func(selector->kinds, name, g_str_equal, NULL);
}

bool lod_tally_suits(const struct selector *selector)
{
    /* The index lacks MPI calls that are also NVTX ranges, and tells no copies apart by kind. */
    return !asks_for(selector, builtin_kinds[KIND_MPI].name) &&
           !asks_for(selector, DECOMPRESSION_KIND) && selector->times->len <= 1 &&
           !selector_has_ranges(selector) && !selector->has_iterations &&
           !selector->launched_in->len && !selector->exclude_overhead &&
           (selector->edges == EDGES_CLIP || !selector->times->len);
}

static void cut_slices(struct lod_tally *tally)
{
    size_t total = 0;
    for (size_t kind = 0; kind < tally->lod->kind_count; kind++)
        total += tally->passes[kind] ? tally->lod->kinds[kind].spans.count : 0;
    size_t stride = total / (SLICES * SAMPLES_PER_SLICE) + 1;
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (size_t number = 0; number < tally->lod->kind_count; number++) {
        const struct lod_kind *kind = &tally->lod->kinds[number];
        for (size_t i = 0; tally->passes[number] && i < kind->spans.count; i += stride)
            g_array_append_val(samples, kind->spans.start[kind->order[i]]);
    }
    sort_integers((int64_t *)samples->data, samples->len);
    tally->edges[0] = ANY_TIME.start;
    for (size_t i = 1; samples->len && i < SLICES; i++) {
        int64_t edge = g_array_index(samples, int64_t, i * samples->len / SLICES);
        if (edge > tally->edges[tally->slice_count])
            tally->edges[++tally->slice_count] = edge;
    }
    tally->edges[++tally->slice_count] = ANY_TIME.end;
}

struct lod_tally *lod_tally_create(const struct lod *lod, const struct lod_names *names,
                                   const struct selection *selection)
{
    struct lod_tally *tally = g_new(struct lod_tally, 1);
    *tally = (struct lod_tally){lod, names, g_new0(uint8_t *, lod->kind_count)};

    for (size_t kind = 0; kind < lod->kind_count; kind++) {
        if (!lod->kinds[kind].spans.count || !selection_has_kind(selection, kind))
            continue;

        for (size_t place = 0; place < lod->place_count; place++) {
            if (lod->kinds[kind].track_of[place] == NO_KEY ||
                !selection_has_track(selection, kind, &lod->places[place], SELECT_STRICT))
                continue;
            if (!tally->passes[kind])
                tally->passes[kind] = g_new0(uint8_t, lod->place_count);
            tally->passes[kind][place] = true;
        }
    }
    for (size_t worker = 0; worker < parallel_workers(); worker++)
        tally->matchers[worker] = lod_matcher_init(names, selection->selector->name);
    cut_slices(tally);
    return tally;
}

void lod_tally_destroy(struct lod_tally *tally)
{
    if (!tally)
        return;
    for (size_t kind = 0; kind < tally->lod->kind_count; kind++)
        g_free(tally->passes[kind]);
    for (size_t worker = 0; worker < MAX_WORKERS; worker++)
        lod_matcher_deinit(&tally->matchers[worker]);
    for (size_t slice = 0; slice < SLICES; slice++)
        g_clear_pointer(&tally->slices[slice], g_array_unref);
    g_clear_pointer(&tally->last_sums, g_array_unref);
    g_free(tally->passes);
    g_free(tally);
}

/** A part of the window that lies in one slice. A span counts in the piece where it starts. */
struct tally_piece {
    struct interval time;
    bool is_first; /* so it also counts the spans that reach into it */
    GArray **sums;
};

struct sweep {
    const struct lod_kind *kind;
    const uint32_t *name;
    const uint8_t *passes;
    struct lod_matcher *matcher;
    struct ledger *ledger;
    struct interval time;
    int64_t active_from; /* nothing is active before the capture */
    struct intervals *covered;
};

static inline void take_span(const struct sweep *sweep, uint32_t row, bool counts)
{
    const struct spans *spans = &sweep->kind->spans;
    if (!sweep->passes[spans->track[row]] || !lod_matches(sweep->matcher, sweep->name[row]))
        return;
    struct interval part = interval_clip(span_interval(spans, row), sweep->time);
    struct name_sum *cell = ledger_at(sweep->ledger, sweep->name[row], sweep->active_from);
    int64_t reached = MAX(cell->reached, part.end);
    cell->count += counts;
    cell->total = add_saturating(cell->total, part.end - part.start);
    cell->active += reached - MAX(cell->reached, part.start);
    cell->reached = reached;
    intervals_add(sweep->covered, (struct interval){MAX(part.start, sweep->active_from), part.end});
}

static void sweep_kind(const struct sweep sweep, bool is_first)
{
    const struct spans *spans = &sweep.kind->spans;
    const uint32_t *order = sweep.kind->order;
    size_t first = count_started_before(spans, order, spans->count, sweep.time.start),
           end = count_started_before(spans, order, spans->count, sweep.time.end);
    for (size_t block = 0; block < first; block += LOD_REACH_BLOCK) {
        if (sweep.kind->reach[block / LOD_REACH_BLOCK] <= sweep.time.start)
            continue;
        for (size_t i = block; i < MIN(block + LOD_REACH_BLOCK, first); i++)
            if (spans->end[order[i]] > sweep.time.start)
                take_span(&sweep, order[i], is_first);
    }
    for (size_t i = first; i < end; i++)
        take_span(&sweep, order[i], true);
}

struct measuring {
    struct lod_tally *tally;
    struct tally_piece *pieces;
    struct ledger ledgers[MAX_WORKERS];
};

static bool measure_piece(void *context, unsigned worker, size_t index,
                          GError **error G_GNUC_UNUSED)
{
    struct measuring *measuring = context;
    struct lod_tally *tally = measuring->tally;
    const struct tally_piece *piece = &measuring->pieces[index];
    struct ledger *ledger = &measuring->ledgers[worker];
    if (!ledger->cells)
        *ledger = ledger_init(tally->names);
    GArray *sums = *piece->sums = g_array_new(FALSE, FALSE, sizeof(struct lod_sum));
    local(intervals) any = {0};
    for (uint32_t number = 0; number < tally->lod->kind_count; number++) {
        const struct lod_kind *kind = &tally->lod->kinds[number];
        if (!tally->passes[number])
            continue;
        local(intervals) covered = {0};
        sweep_kind(
            (struct sweep){kind, number == KIND_NVTX ? tally->names->ranges : kind->spans.name,
                           tally->passes[number], &tally->matchers[worker], ledger, piece->time,
                           MAX(piece->time.start, tally->lod->capture.start), &covered},
            piece->is_first);
        intervals_finish(&covered);
        ledger_move(ledger, number, intervals_length(&covered), sums);
        intervals_include(&any, &covered);
    }
    g_array_append_vals(sums, &(struct lod_sum){EVERY, EVERY, .active = intervals_length(&any)}, 1);
    return true;
}

/** Adds up the pieces' sums, each of which is by kind and ends with the one for EVERY kind. */
static GArray *add_up(const struct lod_tally *tally, const struct lod_sum **next, size_t count)
{
    GArray *sums = g_array_new(FALSE, FALSE, sizeof(struct lod_sum));
    local(ledger) ledger = ledger_init(tally->names);
    struct lod_sum all = {EVERY, EVERY};
    for (uint32_t kind = 0; kind < tally->lod->kind_count; kind++) {
        int64_t active = 0;
        for (size_t i = 0; i < count; i++) {
            const struct lod_sum *sum = next[i];
            for (; sum->kind == kind; sum++) {
                if (sum->name == EVERY) {
                    active += sum->active;
                    continue;
                }
                struct name_sum *cell = ledger_at(&ledger, sum->name, 0);
                cell->count += sum->count;
                cell->total = add_saturating(cell->total, sum->total);
                cell->active += sum->active;
            }
            next[i] = sum;
        }
        struct lod_sum whole = ledger_move(&ledger, kind, active, sums);
        all.count += whole.count;
        all.total = add_saturating(all.total, whole.total);
    }
    for (size_t i = 0; i < count; i++)
        all.active += next[i]->active;
    return g_array_append_val(sums, all);
}

static GArray *measure_window(struct lod_tally *tally, struct interval window)
{
    GArray *own[SLICES] = {0}, **sources[SLICES];
    struct tally_piece missing[SLICES];
    size_t count = 0, missing_count = 0;
    for (size_t slice = 0; slice < tally->slice_count; slice++) {
        struct interval whole = {tally->edges[slice], tally->edges[slice + 1]},
                        time = interval_clip(whole, window);
        if (time.end <= time.start)
            continue;
        bool is_kept = count > 0 && time.end == whole.end;
        sources[count] = is_kept ? &tally->slices[slice] : &own[slice];
        if (!*sources[count])
            missing[missing_count++] = (struct tally_piece){time, count == 0, sources[count]};
        count++;
    }
    struct measuring measuring = {tally, missing};
    parallel_for(missing_count, measure_piece, &measuring, NULL);
    for (size_t worker = 0; worker < MAX_WORKERS; worker++)
        ledger_deinit(&measuring.ledgers[worker]);

    const struct lod_sum *next[SLICES];
    for (size_t i = 0; i < count; i++)
        next[i] = (struct lod_sum *)(*sources[i])->data;
    GArray *sums = add_up(tally, next, count);
    for (size_t slice = 0; slice < SLICES; slice++)
        g_clear_pointer(&own[slice], g_array_unref);
    return sums;
}

const GArray *lod_tally_sums(struct lod_tally *tally, const struct selection *selection)
{
    struct interval window = selection->has_window ? selection->window.items[0] : ANY_TIME;
    window.end += selection->window.has_last_instant;
    if (!tally->last_sums || window.start != tally->last_window.start ||
        window.end != tally->last_window.end) {
        g_clear_pointer(&tally->last_sums, g_array_unref);
        tally->last_sums = measure_window(tally, tally->last_window = window);
    }
    return tally->last_sums;
}
