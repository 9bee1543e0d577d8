/*
 * The slow twin, in tests/cli/test_gpu_memory.py, adds up what is alive at each moment. Here one
 * walk keeps running totals. A free of something unseen proves that it was there from the start, so
 * the walk counts from zero and raises all levels afterwards.
 */
#include "analysis/gpu/memory_use.h"

struct memory_pool {
    bool is_counted; /* it has stated its use */
    __int128_t used, reserved;
};

/** Wide enough for any sum of sizes. */
struct memory_totals {
    __int128_t used, reserved;
};

/** An account while the events are walked. */
struct memory_ledger {
    struct memory_account account;
    struct memory_totals now, earlier;
    GArray *history; /* of struct memory_totals, by level: `now`, less `earlier` */
    GArray *below;   /* of uint32_t, by allocation: the live one that it hides at its place */
};

/** The latest live allocation at an address. */
struct memory_place {
    bool is_known;
    uint32_t ledger, allocation; /* the second is NO_ROW once it is freed */
};

struct memory_walk {
    int64_t *const *field;
    struct keys ledgers; /* (pid, gpu, kind) */
    struct keys places;  /* (pid, address), and without an address the ledger and the size too */
    struct keys pools;   /* (ledger, pool) */
};

static struct memory_ledger *ledger_at(const struct memory_walk *walk, uint32_t number)
{
    return keys_value(&walk->ledgers, number);
}

static void add_level(struct memory_ledger *ledger, int64_t time)
{
    struct memory_totals change = {ledger->now.used - ledger->earlier.used,
                                   ledger->now.reserved - ledger->earlier.reserved};
    g_array_append_vals(ledger->account.levels, &(struct use_level){time}, 1);
    g_array_append_val(ledger->history, change);
}

static uint32_t find_ledger(struct memory_walk *walk, uint32_t row)
{
    int64_t key[] = {walk->field[USAGE_PID][row], walk->field[USAGE_GPU][row],
                     walk->field[USAGE_KIND][row]};
    uint32_t number = keys_add(&walk->ledgers, key);
    struct memory_ledger *ledger = ledger_at(walk, number);
    if (!ledger->history) {
        *ledger = (struct memory_ledger){
            {key[0], key[1], key[2], g_array_new(FALSE, FALSE, sizeof(struct use_level)),
             g_array_new(FALSE, FALSE, sizeof(struct allocation))},
            .history = g_array_new(FALSE, FALSE, sizeof(struct memory_totals)),
            .below = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
        add_level(ledger, INT64_MIN);
    }
    return number;
}

static struct memory_pool *find_pool(struct memory_walk *walk, uint32_t ledger, uint32_t row)
{
    int64_t pool = walk->field[USAGE_POOL][row];
    return pool == NO_VALUE ? NULL : keys_at(&walk->pools, KEY(ledger, pool));
}

/** `pool` is NULL for memory that comes straight from the driver. */
static void change_use(struct memory_ledger *ledger, struct memory_pool *pool, __int128_t bytes)
{
    ledger->now.used += bytes;
    if (pool)
        pool->used += bytes;
    else
        ledger->now.reserved += bytes;
}

static void add_earlier_use(struct memory_ledger *ledger, struct memory_pool *pool,
                            __int128_t bytes)
{
    change_use(ledger, pool, bytes);
    ledger->earlier.used += bytes;
    ledger->earlier.reserved += pool ? 0 : bytes;
}

static void add_allocation(struct memory_ledger *ledger, struct allocation allocation,
                           uint32_t below)
{
    g_array_append_val(ledger->account.allocations, allocation);
    g_array_append_val(ledger->below, below);
}

/** Takes effect with the next level of the place's ledger. */
static void release(struct memory_walk *walk, struct memory_place *place, bool is_free_lost)
{
    struct memory_ledger *ledger = ledger_at(walk, place->ledger);
    struct allocation *allocation =
        &g_array_index(ledger->account.allocations, struct allocation, place->allocation);
    allocation->end = ledger->account.levels->len;
    allocation->is_free_lost = is_free_lost;
    ledger->account.lost_events += is_free_lost;
    change_use(ledger, find_pool(walk, place->ledger, allocation->event), -allocation->bytes);
    place->allocation = g_array_index(ledger->below, uint32_t, place->allocation);
}

static void free_unseen(struct memory_ledger *ledger, struct memory_pool *pool,
                        struct allocation freed, bool is_counted)
{
    if (!pool || !pool->is_counted)
        add_earlier_use(ledger, pool, freed.bytes);
    ledger->account.has_early_frees |= !is_counted;
    change_use(ledger, pool, -freed.bytes);
    add_allocation(ledger, freed, NO_ROW);
}

/** Returns the ledger that changed: a free goes to that of its allocation. */
static uint32_t apply_event(struct memory_walk *walk, uint32_t row)
{
    int64_t bytes = walk->field[USAGE_BYTES][row], address = walk->field[USAGE_ADDRESS][row];
    uint32_t number = find_ledger(walk, row);
    if (!bytes || bytes == NO_VALUE)
        return number;
    bool has_address = address && address != NO_VALUE;
    struct memory_place *place =
        keys_at(&walk->places, KEY(walk->field[USAGE_PID][row], has_address ? address : 0,
                                   has_address ? 0 : number, has_address ? 0 : ABS(bytes)));
    bool was_known = place->is_known, is_live = was_known && place->allocation != NO_ROW;
    if (!was_known)
        *place = (struct memory_place){true, number, NO_ROW};
    if (is_live && (bytes < 0 || has_address)) {
        release(walk, place, bytes > 0);
        if (bytes < 0)
            return place->ledger;
        if (place->ledger != number)
            add_level(ledger_at(walk, place->ledger), walk->field[USAGE_TIME][row]);
    }
    struct memory_ledger *ledger = ledger_at(walk, number);
    struct memory_pool *pool = find_pool(walk, number, row);
    uint32_t level = ledger->account.levels->len;
    if (bytes > 0) {
        add_allocation(ledger, (struct allocation){bytes, address, row, level, NEVER_FREED},
                       place->allocation);
        *place = (struct memory_place){true, number, ledger->account.allocations->len - 1};
        change_use(ledger, pool, bytes);
    } else if (was_known && has_address) {
        ledger->account.lost_events++;
    } else {
        free_unseen(ledger, pool, (struct allocation){-bytes, address, NO_ROW, 0, level},
                    pool && (pool->is_counted || walk->field[USAGE_POOL_USED][row] >= 0));
    }
    return number;
}

/** A pool's own totals overrule the sum of its events. The first tell what preceded the capture. */
static void take_totals(struct memory_walk *walk, uint32_t number, uint32_t row)
{
    struct memory_ledger *ledger = ledger_at(walk, number);
    struct memory_pool *pool = find_pool(walk, number, row);
    int64_t used = walk->field[USAGE_POOL_USED][row];
    int64_t reserved = walk->field[USAGE_POOL_RESERVED][row];
    if (!pool)
        return;
    ledger->account.has_framework_pool |= walk->field[USAGE_POOL][row] == FRAMEWORK_POOL;
    if (used >= 0) {
        bool is_earlier = !pool->is_counted && used > pool->used;
        (is_earlier ? add_earlier_use : change_use)(ledger, pool, used - pool->used);
        pool->is_counted = true;
    }
    ledger->account.has_pools |= reserved >= 0;
    __int128_t held = MAX(reserved >= 0 ? reserved : pool->reserved, pool->used);
    ledger->now.reserved += held - pool->reserved;
    pool->reserved = held;
}

static int64_t narrow(__int128_t bytes)
{
    return (int64_t)CLAMP(bytes, 0, INT64_MAX);
}

static struct memory_account close_ledger(struct memory_ledger *ledger)
{
    for (size_t i = 0; i < ledger->history->len; i++) {
        struct memory_totals change = g_array_index(ledger->history, struct memory_totals, i);
        struct use_level *level = &g_array_index(ledger->account.levels, struct use_level, i);
        level->used = narrow(change.used + ledger->earlier.used);
        level->reserved = MAX(narrow(change.reserved + ledger->earlier.reserved), level->used);
    }
    g_array_unref(ledger->history);
    g_array_unref(ledger->below);
    return ledger->account;
}

static void account_deinit(void *pointer)
{
    struct memory_account *account = pointer;
    g_array_unref(account->levels);
    g_array_unref(account->allocations);
}

static int compare_accounts(const void *first, const void *second)
{
    const struct memory_account *a = first, *b = second;
    return compare_integers(a->pid, b->pid)
               ?: compare_integers(a->gpu, b->gpu) ?: compare_integers(a->kind, b->kind);
}

const GArray *memory_accounts(struct trace *trace)
{
    const struct records *events = trace_records(trace, RECORDS_GPU_MEMORY);
    GArray *accounts = trace_derived(trace, "memory accounts");
    if (accounts)
        return accounts;
    struct memory_walk walk = {events->field,
                               {3, sizeof(struct memory_ledger)},
                               {4, sizeof(struct memory_place)},
                               {2, sizeof(struct memory_pool)}};
    g_autofree uint32_t *order = sorted_rows(events->count, events->field[USAGE_TIME], NULL);
    for (size_t i = 0; i < events->count; i++) {
        uint32_t ledger = apply_event(&walk, order[i]);
        take_totals(&walk, ledger, order[i]);
        add_level(ledger_at(&walk, ledger), events->field[USAGE_TIME][order[i]]);
    }
    accounts = g_array_new(FALSE, FALSE, sizeof(struct memory_account));
    g_array_set_clear_func(accounts, account_deinit);
    for (uint32_t i = 0; i < walk.ledgers.count; i++) {
        struct memory_account account = close_ledger(ledger_at(&walk, i));
        if (account.levels->len > 1)
            g_array_append_val(accounts, account);
        else
            account_deinit(&account);
    }
    g_array_sort(accounts, compare_accounts);
    keys_deinit(&walk.ledgers);
    keys_deinit(&walk.places);
    keys_deinit(&walk.pools);
    return trace_set_derived(trace, "memory accounts", accounts, (GDestroyNotify)g_array_unref);
}

struct memory_peak memory_peak_in(const struct memory_account *account,
                                  const struct intervals *window)
{
    const struct interval all = {INT64_MIN, INT64_MAX};
    const struct interval *part = window ? window->items : &all;
    const struct interval *end = part + (window ? window->count : 1);
    struct memory_peak peak = {NO_ROW};
    for (uint32_t i = 0, count = account->levels->len; i < count; i++) {
        const struct use_level *level = level_at(account, i);
        while (part < end && part->end <= level->time)
            part++;
        if (part == end)
            break;
        if (level->time < part->start && i + 1 < count && level[1].time <= part->start)
            continue;
        if (peak.level == NO_ROW || level->used > level_at(account, peak.level)->used) {
            peak.level = i;
            peak.time = MAX(level->time, part->start);
        }
        peak.most_reserved = MAX(peak.most_reserved, level->reserved);
        peak.last_level = i;
    }
    return peak;
}
