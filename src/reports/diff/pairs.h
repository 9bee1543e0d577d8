/* Which profiled kernel of one side is which of the other. */
#pragma once

#include "reports/diff/side.h"

/** Its rows in a side's table "profiled". */
struct profiled_kernel {
    const struct table *table;
    size_t first, end;
    const char *name, *geometry;
    bool is_paired;
};

struct kernel_pair {
    const struct profiled_kernel *kernels[SIDES];
    const char *reason; /* --pair, name, template or elimination */
};

struct kernel_pairs {
    GArray *kernels[SIDES]; /* of struct profiled_kernel, the longest of each file first */
    GArray *pairs;          /* of struct kernel_pair, in the order of the first side */
};

/** `wishes` are the values of --pair, BEFORE=AFTER. NULL if one cannot be met. */
struct kernel_pairs *kernel_pairs_create(struct side *const sides[SIDES], const GPtrArray *wishes,
                                         GError **error);
void kernel_pairs_destroy(struct kernel_pairs *pairs);
DEFINE_GUARD(kernel_pairs, kernel_pairs_destroy)

/** NaN if the kernel lacks that figure. */
double profiled_figure(const struct profiled_kernel *kernel, const char *key);

/** How many kernels of a side have no partner. */
size_t count_unpaired(const struct kernel_pairs *pairs, size_t side);

/** The sum of the durations of a side's kernels without a partner. NaN if one has none. */
double unpaired_time(const struct kernel_pairs *pairs, size_t side);

/** Then the pairs say little about the programs. */
bool is_mostly_unpaired(const struct kernel_pairs *pairs);
