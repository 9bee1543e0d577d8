/* The searches behind the rules. */
#pragma once

#include "analysis/path/fix.h"
#include "select/selected.h"

/** One occurrence, or the sum of all those of one name. */
struct finding {
    int64_t gpu, pid;     /* either may be NO_VALUE, as in a sum over several */
    uint32_t name;        /* a string, or 0 */
    struct interval time; /* in a sum, of the worst occurrence */
    int64_t duration;     /* as measured */
    int64_t count;
    int64_t detail; /* a further number, which the rule's evidence explains */
};

struct rule_limits {
    int64_t gap;       /* gpu_gaps: the shortest idle time worth reporting */
    int64_t threshold; /* gpu_time_util: the percentage below which a chunk is underused */
    int64_t chunks;    /* gpu_time_util: how many pieces the GPU's working time is cut into */
    int64_t tiny;      /* tiny_kernels: kernels shorter than this */
    bool skips_costly; /* see struct rule */
};

/** A search runs once to list its findings, and again for each that is worth a replay. */
struct search {
    struct selection *selection;
    const struct path *path;
    struct rule_limits limits;

    bool sums;         /* findings of one name are one */
    struct keys names; /* if so, their numbers */
    uint32_t count;    /* if not, the next number */
    GArray *findings;  /* by number, of struct weighed_finding */

    struct keys next_launches; /* see find_next_launches(); from the first run, if it needs them */
    size_t on_path;            /* for intervals_covered_near() */

    struct fix *fix; /* NULL in the first run */
    uint32_t wanted; /* the number that it is for */
};

struct weighed_finding {
    struct finding finding;
    int64_t worst;     /* the longest duration in a sum */
    int64_t most_gain; /* what its fix removes from the path */
};

/** Returns a number for the functions below, which say what fixing it would remove. */
uint32_t search_found(struct search *search, const struct finding *finding);

void remove_thread_time(struct search *search, uint32_t finding, int64_t pid, int64_t tid,
                        struct interval time);
void remove_call(struct search *search, uint32_t finding, uint32_t row);
void remove_idle_time(struct search *search, uint32_t finding, const struct finding *idle);
void remove_work(struct search *search, uint32_t finding, struct work work, int64_t time);
void remove_item(struct search *search, uint32_t finding, const struct path_item *item);

/* host.c */
void search_pageable_async_copies(struct search *search);
void search_synchronous_copies(struct search *search);
void search_synchronous_memsets(struct search *search);
void search_synchronisations(struct search *search);
void search_dx12_memory(struct search *search);
void search_host_ranges(struct search *search);
void search_start_up(struct search *search);
void search_repeated_allocation(struct search *search);

/* idle.c */
void search_gaps(struct search *search);
void search_low_utilisation(struct search *search);
void search_launch_bound(struct search *search);
void search_idle_during_mpi(struct search *search);

/* work.c */
void search_tiny_kernels(struct search *search);
void search_small_grids(struct search *search);
void search_exposed_copies(struct search *search);
void search_exposed_communication(struct search *search);
