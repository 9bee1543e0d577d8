/* Communication: kernels that exchange data, and MPI calls. */
#pragma once

#include "base/intervals.h"
#include "select/needs.h"

/** One participant's part in an operation that no participant can leave before all have come. */
struct collective {
    int64_t pid, gpu; /* the participant; gpu is NO_VALUE for MPI */
    uint32_t name;    /* a string, the same on every rank */
    int64_t index;    /* among the participant's of that name, from 0 */
    struct interval time;
};

/**
 * All of the capture's struct collectives, by start within each sort. NCCL's send and receive
 * kernels count only if there is nothing else, since their partners differ from rank to rank.
 */
GArray *find_collectives(struct trace *trace);
void need_collectives(struct needs *needs);

/** Whether no rank can leave that call before all have come. */
bool mpi_holds_everyone(const char *call);

/** When a process was in MPI calls. False if the capture has none at all. */
bool find_mpi_time(struct trace *trace, int64_t pid, struct intervals *time);
void need_mpi_time(struct needs *needs);

/** The rank that the file's MPI data gives a process, or any process if `pid` is NO_VALUE. */
int64_t find_mpi_rank(struct trace *trace, int64_t pid);
void need_mpi_rank(struct needs *needs);
