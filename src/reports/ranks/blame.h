/* Late ranks in words. The caller frees each text with g_free(). */
#pragma once

#include "analysis/ranks/lateness.h"

/** Calls parties by whatever tells them all apart: their ranks, else their GPUs, else more. */
struct namer {
    const struct inquiry *inquiry;
    enum { BY_RANKS, BY_GPUS, BY_PROCESSES, BY_EVERYTHING } scheme;
};

struct namer namer_init(const struct inquiry *inquiry);

/** "rank 3", or "ranks 0-3, 8". Sorts the numbers of the parties. */
char *name_parties(const struct namer *namer, uint32_t *parties, size_t count);

/** NULL unless the party is a straggler. */
const char *cause_name(const struct party *party);

/** The stragglers' numbers (uint32_t), the latest first. */
GArray *find_stragglers(const struct inquiry *inquiry);

/** How late a straggler is, and why. */
char *describe_straggler(const struct namer *namer, uint32_t party);

struct ruling {
    const char *outcome; /* steady, one_off, none or unknown */
    uint32_t party;      /* or NO_KEY */
    char *text;
};

/** `is_complete` if every file had communication to compare. */
struct ruling rule_on_lateness(const struct namer *namer, bool is_complete);
