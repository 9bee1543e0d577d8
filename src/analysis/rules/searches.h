/* The searches behind the rules. */
#pragma once

#include "select/selected.h"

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

struct search {
    struct selection *selection;
    struct rule_limits limits;
    void (*found)(struct search *search, const struct finding *finding);
};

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
