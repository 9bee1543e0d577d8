/* What changed from one side to the other: by name, by class and on the critical path. */
#pragma once

#include "analysis/path/labels.h"
#include "reports/diff/side.h"
#include "reports/diff/totals.h"

/** Empty cells stand for what a side lacks. */
struct amounts {
    struct cell count[SIDES], total[SIDES];
};

struct name_change {
    struct amounts amounts;
    const char *name; /* may be NULL */
    const char *class;
    const struct likes *likes[SIDES];
    size_t likes_count[SIDES];
    struct name_change *twin; /* the same kernel under its other name; or NULL */

    /* With a twin, these describe the pair. */
    struct contrast contrast;
    bool count_differs, duration_differs;
    bool is_cut_off; /* a side has no instance that lies whole in its window */
};

struct class_change {
    struct amounts amounts;
    const char *name;
    double beyond_noise; /* the part of its change that comes from kernels that clearly changed */
};

struct path_change {
    struct amounts amounts; /* without counts */
    enum cause cause;
    enum name_source source;
    const char *name; /* a renamed kernel's new one */
};

struct changes {
    struct side *sides[SIDES];
    struct strings *texts;
    struct keys names[DIFF_SECTIONS]; /* of struct name_change; empty unless both sides have it */
    struct likes *likes[SIDES];
    struct keys classes; /* of struct class_change */
    struct keys path;    /* of struct path_change; empty unless both sides have one */
    struct amounts causes[CAUSES];
    int64_t path_ranks[SIDES]; /* whose paths those are; NO_VALUE for an only file */
};

/** Borrows the sides. */
struct changes *changes_create(struct side *const sides[SIDES]);
void changes_destroy(struct changes *changes);
DEFINE_GUARD(changes, changes_destroy)

/** Or NULL. */
const struct name_change *find_name_change(const struct changes *changes, size_t section,
                                           const char *name);

/** Its own amounts, and its twin's. */
struct amounts joint_amounts(const struct name_change *change);

/** Whether its total changed, and not by noise. */
bool has_clearly_changed(const struct name_change *change);

static inline double change_in(struct amounts amounts)
{
    return cell_number(amounts.total[AFTER]) - cell_number(amounts.total[BEFORE]);
}

static inline bool is_on_side(const struct name_change *change, size_t side)
{
    return change->amounts.count[side].type != CELL_NULL;
}

static inline bool has_section(const struct side *side, size_t section)
{
    return side_count(side, "kinds") & BIT(section);
}
