/* A program's main loop, as one GPU ran it. docs/iterations.md gives the method. */
#pragma once

#include "model/launches.h"
#include "select/selection.h"

struct iteration {
    struct interval time; /* to the next one's start; the last ends with its own work */
    struct work first;    /* its row is NO_ROW if the loop is timed on the CPU */
};

/** Something else that repeats. */
struct period {
    char *marker;
    size_t count;
    int64_t median;
    bool is_nested; /* it runs during the loop, and not before or after */
};

struct loop {
    char *marker;     /* as --on takes it */
    char *title;      /* the same for people: "the range 'step'" */
    char *range;      /* the marker's NVTX name, for find_ranges(); or NULL */
    bool is_folded;   /* that name */
    int64_t pid, gpu; /* gpu is NO_VALUE if the loop is timed on the CPU */
    size_t count;     /* at least 1 */
    struct iteration *iterations;
    struct work last; /* the work that ends the last one */
    GArray *others;   /* of struct period, the longest first; empty if the marker was given */
};

void need_loop(struct needs *needs);

/**
 * The loop that `marker` marks in the window, or that is found if it is NULL. Fails with
 * ERROR_NOT_CAPTURED if there is none.
 */
struct loop *loop_create(struct selection *selection, const char *marker, GError **error);
/** The same loop in another process, if a kernel or a graph marks it there; or NULL. */
struct loop *loop_in_process(struct selection *selection, const struct loop *loop, int64_t pid);
void loop_destroy(struct loop *loop);
DEFINE_GUARD(loop, loop_destroy)

/** That of the selection's --on, before --iteration narrowed it. Kept with the selection. */
const struct loop *loop_of(struct selection *selection, GError **error);

/** The part of a selection that its --iteration chooses. It takes `wider` over, even if it fails.
 */
struct selection *select_iterations(struct selection *wider, GError **error);
