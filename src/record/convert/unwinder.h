/* Turns copies of stacks into rows of frames. */
#pragma once

#include "record/convert/tables.h"
#include "record/spool.h"

/** As a table of call chains has it. */
struct frame_row {
    int64_t symbol, module, is_kernel, is_unresolved, is_special, ip;
};

struct unwinder;

/** `utc_offset_ns` turns the spool's times into those of files. */
struct unwinder *unwinder_create(struct export_file *file, int64_t utc_offset_ns);
void unwinder_destroy(struct unwinder *unwinder);

/* All mappings and forks come, in any order, before the first stack. */
void unwinder_add_mapping(struct unwinder *unwinder, const struct spool_mapping *mapping,
                          const char *path);
void unwinder_add_maps_line(struct unwinder *unwinder, int pid, int64_t time, const char *line);
void unwinder_add_fork(struct unwinder *unwinder, int pid, int parent, int64_t time);

/** Appends struct frame_rows, innermost first. `ip_is_return` if the innermost is in a call. */
void unwind(struct unwinder *unwinder, int pid, int64_t time, const struct stack_copy *stack,
            bool ip_is_return, GArray *frames);
