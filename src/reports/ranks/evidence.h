/*
 * What each file tells about its communication. It travels in tables of the report's result, so it
 * merges across files and MPI processes like any other, and no two files need be open at once.
 */
#pragma once

#include "analysis/ranks/lateness.h"
#include "reports/report.h"

enum evidence_use {
    FOR_ALIGNING,   /* the operations alone */
    FOR_OVERVIEW,   /* those that touch the window, with how each rank spent its time */
    FOR_STRAGGLERS, /* all that pass the flags, and each kernel's time too */
};

void need_evidence(struct needs *needs, enum evidence_use use);

/** False, with nothing added, if the file has no communication. */
bool add_evidence(struct run *run, enum evidence_use use);

/**
 * The matched roster of a merged result; NULL if that has no evidence. The axis is the clock of the
 * file with rank `first`, if there is one. It borrows texts from the result.
 */
struct inquiry *read_evidence(const struct result *result, int64_t first, bool by_starts);

/** Reads and judges an overview's evidence, and takes it out of the result. May be NULL. */
struct inquiry *take_evidence(struct result *result);

/** Keeps an overview's memory bounded: past a limit, it drops the evidence and says so. */
void limit_evidence(struct result *result);
