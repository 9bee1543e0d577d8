#include "reports/diff/changes.h"

#include "reports/diff/renames.h"

#include <string.h>

/** Integers stay exact. */
static void add_to(struct cell *sum, struct cell more)
{
    if (sum->type == CELL_NULL)
        *sum = more;
    else if (sum->type == CELL_INTEGER && more.type == CELL_INTEGER)
        sum->integer = add_saturating(sum->integer, more.integer);
    else if (more.type != CELL_NULL)
        *sum = real_cell(cell_number(*sum) + cell_number(more));
}

/** 0 for no text. */
static int64_t string_of(const struct changes *changes, struct cell text)
{
    return text.type == CELL_TEXT ? strings_add(changes->texts, text.text) : 0;
}

/* Names. */

static struct name_change *name_at(const struct changes *changes, size_t section, struct cell name)
{
    return keys_lookup(&changes->names[section], KEY(string_of(changes, name)));
}

const struct name_change *find_name_change(const struct changes *changes, size_t section,
                                           const char *name)
{
    return name_at(changes, section, text_cell(name));
}

static void read_names(struct changes *changes, size_t index)
{
    const struct side *side = changes->sides[index];
    bool is_compared[DIFF_SECTIONS];
    for (size_t section = 0; section < DIFF_SECTIONS; section++)
        is_compared[section] = has_section(changes->sides[BEFORE], section) &&
                               has_section(changes->sides[AFTER], section);
    for (size_t row = 0; row < side->names->row_count; row++) {
        struct cell cells[5];
        table_read_row(side->names, row, cells);
        size_t section = cells[0].integer;
        struct cell name = cells[1], class = cells[2], count = side_amount(side, cells[3]),
                    total = side_amount(side, cells[4]);
        if (!is_compared[section])
            continue;
        struct name_change *own = keys_at(&changes->names[section], KEY(string_of(changes, name)));
        own->name = name.type == CELL_TEXT ? name.text : NULL;
        add_to(&own->amounts.count[index], count);
        add_to(&own->amounts.total[index], total);
        if (class.type != CELL_TEXT)
            continue;
        struct class_change *sum = keys_at(&changes->classes, KEY(string_of(changes, class)));
        own->class = sum->name = class.text;
        add_to(&sum->amounts.count[index], count);
        add_to(&sum->amounts.total[index], total);
    }
}

/** The table is in the order of its keys, so each name's rows are together. */
static void read_likes(struct changes *changes, size_t index, bool has_common_loop)
{
    const struct table *table = changes->sides[index]->likes;
    struct likes *all = changes->likes[index] = g_new(struct likes, table->row_count);
    for (size_t row = 0; row < table->row_count; row++) {
        struct cell cells[8];
        table_read_row(table, row, cells);
        all[row] = (struct likes){cells[2].integer, cells[3].integer, cells[4].integer,
                                  cells[5].real,    cells[6].real,    cells[7].real};
        if (!has_common_loop && all[row].place != PLACE_FIRST)
            all[row].place = PLACE_BEFORE_LOOP;
        struct name_change *own = name_at(changes, cells[0].integer, cells[1]);
        if (own && !own->likes_count[index]++)
            own->likes[index] = &all[row];
    }
}

static void find_twins(struct changes *changes)
{
    const struct keys *kernels = &changes->names[SECTION_KERNELS];
    g_autoptr(GPtrArray) vanished = g_ptr_array_new(), fresh = g_ptr_array_new();
    for (uint32_t i = 0; i < kernels->count; i++) {
        const struct name_change *own = keys_value(kernels, i);
        if (own->name && is_on_side(own, BEFORE) != is_on_side(own, AFTER))
            g_ptr_array_add(is_on_side(own, BEFORE) ? vanished : fresh, (void *)own->name);
    }
    g_autoptr(GHashTable) renames = match_renamed((const GPtrArray *[]){vanished, fresh});
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, renames);
    for (void *old, *new; g_hash_table_iter_next(&iterator, &old, &new);) {
        struct name_change *first = name_at(changes, SECTION_KERNELS, text_cell(old)),
                           *second = name_at(changes, SECTION_KERNELS, text_cell(new));
        first->twin = second;
        second->twin = first;
    }
}

struct amounts joint_amounts(const struct name_change *change)
{
    struct amounts sum = change->amounts;
    for (size_t side = 0; change->twin && side < SIDES; side++) {
        add_to(&sum.count[side], change->twin->amounts.count[side]);
        add_to(&sum.total[side], change->twin->amounts.total[side]);
    }
    return sum;
}

/** Threads and other GPUs are not in step with the loop, so its edges cut some instances off. */
static double count_tolerance(struct side *const sides[SIDES], double count)
{
    if (!sides[BEFORE]->is_steady)
        return 1e-9 * count;
    return (1 + count / 2) / MIN(sides[BEFORE]->loop.steady, sides[AFTER]->loop.steady);
}

static void test_change(const struct changes *changes, struct name_change *own)
{
    const struct name_change *before = is_on_side(own, BEFORE) ? own : own->twin,
                             *after = is_on_side(own, AFTER) ? own : own->twin;
    own->contrast.alike = NO_ESTIMATE;
    own->count_differs = true;
    if (!before || !after)
        return;
    struct amounts amounts = joint_amounts(own);
    double count = cell_number(amounts.count[BEFORE]);
    own->count_differs =
        fabs(cell_number(amounts.count[AFTER]) - count) > count_tolerance(changes->sides, count);
    struct contrast contrast =
        contrast_of((const struct likes *[]){before->likes[BEFORE], after->likes[AFTER]},
                    (size_t[]){before->likes_count[BEFORE], after->likes_count[AFTER]});
    contrast.mix_differs &= !own->count_differs;
    bool is_tested = !isnan(contrast.alike.margin);
    own->contrast = contrast;
    own->is_cut_off = !before->likes_count[BEFORE] || !after->likes_count[AFTER];
    own->duration_differs = is_beyond_noise(contrast.alike) || contrast.first_differs ||
                            contrast.mix_differs ||
                            (!is_tested && !own->count_differs && change_in(amounts));
}

bool has_clearly_changed(const struct name_change *change)
{
    return change->count_differs || change->duration_differs;
}

static void test_changes(struct changes *changes)
{
    for (size_t section = 0; section < DIFF_SECTIONS; section++) {
        for (uint32_t i = 0; i < changes->names[section].count; i++) {
            struct name_change *own = keys_value(&changes->names[section], i);
            test_change(changes, own);
            if (!own->class || !has_clearly_changed(own))
                continue;
            struct class_change *class =
                keys_at(&changes->classes, KEY(string_of(changes, text_cell(own->class))));
            class->beyond_noise += change_in(own->amounts);
        }
    }
}

/* The critical path. */

/**
 * The rank with the most time outside communication. The others wait for it, so their paths would
 * blame the kernels that they wait in.
 */
static int64_t pacing_rank(const struct table *path)
{
    int64_t best = NO_VALUE;
    double most = -1;
    for (size_t row = 0; row < path->row_count;) {
        int64_t rank = rank_of_row(path, row);
        double own = 0;
        for (; row < path->row_count && rank_of_row(path, row) == rank; row++)
            if (table_get(path, row, "cause").integer != CAUSE_COMMUNICATION)
                own += cell_number(table_get(path, row, "time"));
        best = own > most ? rank : best;
        most = MAX(most, own);
    }
    return best;
}

static bool has_rank(const struct table *path, int64_t rank)
{
    for (size_t row = 0; row < path->row_count; row++)
        if (rank_of_row(path, row) == rank)
            return true;
    return false;
}

static void read_path(struct changes *changes, size_t index)
{
    const struct side *side = changes->sides[index];
    for (size_t row = 0; row < side->path->row_count; row++) {
        if (rank_of_row(side->path, row) != changes->path_ranks[index])
            continue;
        enum cause cause = table_get(side->path, row, "cause").integer;
        enum name_source source = table_get(side->path, row, "source").integer;
        struct cell name = table_get(side->path, row, "name"),
                    time = side_amount(side, table_get(side->path, row, "time"));
        const struct name_change *kernel =
            source == FROM_WORK && index == BEFORE ? name_at(changes, SECTION_KERNELS, name) : NULL;
        if (kernel && kernel->twin)
            name = text_cell(kernel->twin->name);
        struct path_change *own = keys_at(&changes->path, KEY(cause, string_of(changes, name)));
        *own = (struct path_change){own->amounts, cause, source, name.text};
        add_to(&own->amounts.total[index], time);
        add_to(&changes->causes[cause].total[index], time);
    }
}

/** Ranks may do different things, so the one that paces the slower side is compared with itself. */
static void compare_paths(struct changes *changes)
{
    struct side *const *sides = changes->sides;
    if (!sides[BEFORE]->path->row_count || !sides[AFTER]->path->row_count)
        return;
    size_t slower =
        cell_number(side_time(sides[AFTER], "wall")) > cell_number(side_time(sides[BEFORE], "wall"))
            ? AFTER
            : BEFORE;
    int64_t rank = pacing_rank(sides[slower]->path);
    for (size_t i = 0; i < SIDES; i++) {
        changes->path_ranks[i] =
            has_rank(sides[i]->path, rank) ? rank : pacing_rank(sides[i]->path);
        read_path(changes, i);
    }
}

struct changes *changes_create(struct side *const sides[SIDES])
{
    struct changes *changes = g_new(struct changes, 1);
    *changes = (struct changes){{sides[BEFORE], sides[AFTER]},
                                strings_create(),
                                .classes = {1, sizeof(struct class_change)},
                                .path = {2, sizeof(struct path_change)},
                                .path_ranks = {NO_VALUE, NO_VALUE}};
    for (size_t section = 0; section < DIFF_SECTIONS; section++)
        changes->names[section] = (struct keys){1, sizeof(struct name_change)};
    g_autofree char *loop_obstacle = why_loops_differ(sides);
    for (size_t i = 0; i < SIDES; i++) {
        read_names(changes, i);
        read_likes(changes, i, !loop_obstacle);
    }
    find_twins(changes);
    test_changes(changes);
    compare_paths(changes);
    return changes;
}

void changes_destroy(struct changes *changes)
{
    if (!changes)
        return;
    strings_destroy(changes->texts);
    for (size_t section = 0; section < DIFF_SECTIONS; section++)
        keys_deinit(&changes->names[section]);
    g_free(changes->likes[BEFORE]);
    g_free(changes->likes[AFTER]);
    keys_deinit(&changes->classes);
    keys_deinit(&changes->path);
    g_free(changes);
}
