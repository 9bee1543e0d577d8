/* Rules that look for known ways to lose time. */
#pragma once

#include "select/selection.h"

/** One occurrence, or the sum of all those about one subject. */
struct finding {
    int64_t gpu, pid;     /* with the name, the subject; either may be NO_VALUE */
    uint32_t name;        /* a string, or 0 */
    struct interval time; /* in a sum, of the worst occurrence */
    int64_t at_stake;
    int64_t count;
    int64_t detail; /* a further duration, which the rule's evidence explains */
};

struct rule_limits {
    int64_t gap;       /* gpu_gaps: the shortest idle time worth reporting */
    int64_t threshold; /* gpu_time_util: the percentage below which a chunk is underused */
    int64_t chunks;    /* gpu_time_util: how many pieces the GPU's working time is cut into */
    int64_t tiny;      /* tiny_kernels: kernels shorter than this */
};

extern const struct rule_limits default_rule_limits;

struct search {
    struct selection *selection;
    struct rule_limits limits;
    void (*found)(struct search *search, const struct finding *finding);
};

struct rule {
    const char *name;
    const char *summary;
    uint64_t needs; /* a set of kinds, one of which must have been captured */
    void (*search)(struct search *search);
    char *(*evidence)(const struct finding *finding, const char *name);
    const char *advice;
};

/** Ends with a rule whose name is NULL. */
extern const struct rule rules[];

/** Announces what the rules load. */
void rules_want(struct trace *trace);

/** Computes what the searches share. Those of rules on CUDA can then run at the same time. */
void rules_prepare(struct selection *selection);

/* The searches, for the list of rules. */
void search_pageable_async_copies(struct search *search);
void search_synchronous_copies(struct search *search);
void search_synchronous_memsets(struct search *search);
void search_synchronisations(struct search *search);
void search_dx12_memory(struct search *search);
void search_gaps(struct search *search);
void search_low_utilisation(struct search *search);
void search_launch_bound(struct search *search);
void search_tiny_kernels(struct search *search);
void search_exposed_communication(struct search *search);
