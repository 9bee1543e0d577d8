/* A process's time in MPI calls, and its rank. */
#pragma once

#include "base/intervals.h"
#include "select/needs.h"

/** When a process was in MPI calls. False if the capture has none at all. */
bool find_mpi_time(struct trace *trace, int64_t pid, struct intervals *time);
void need_mpi_time(struct needs *needs);

/** The rank that the file's MPI data gives a process, or any process if `pid` is NO_VALUE. */
int64_t find_mpi_rank(struct trace *trace, int64_t pid);
void need_mpi_rank(struct needs *needs);
