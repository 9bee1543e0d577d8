/*
 * Where in the source the instructions of profiled launches came from. The machine code is the
 * bulk of a capture, so the importer reads it only when a place is first asked for.
 */
#pragma once

#include "base/keys.h"

#define NO_PLACE NO_KEY

/** A line, as reached through one chain of inlined calls; or a function that has no lines. */
struct code_place {
    uint32_t file;      /* a string: the path when it was compiled; 0 if there is no line */
    uint32_t function;  /* a string; only where there is no line */
    int64_t line;       /* from 1 */
    int64_t file_size;  /* when it was compiled; 0 if unknown */
    uint32_t caller;    /* the place that it was inlined into, or NO_PLACE */
    uint32_t outermost; /* the end of that chain, which may be this place */
    uint32_t text;      /* a string, without indentation; 0 if there is none */
    enum { SOURCE_ABSENT, SOURCE_CHANGED, SOURCE_PRESENT } source;
};

struct instruction {
    int64_t address;
    int64_t executions; /* by warps; or NO_VALUE */
    uint32_t place;     /* or NO_PLACE */
};

struct launch_code {
    int64_t module;       /* the capture's id for it */
    int64_t address;      /* of the kernel; NO_VALUE if only the module tells */
    GArray *instructions; /* of struct instruction, by address; empty without PC samples */
    uint32_t lack;        /* a string: why none of them has a line, and what to do; or 0 */
    bool is_undecoded;    /* despite that lack, the capture may hold lines */
};

struct code_reader {
    /** Sets all places, or else the lack, of every launch that has instructions. */
    void (*read)(struct code_reader *reader);
    void (*destroy)(struct code_reader *reader);
};

struct code {
    GArray *launches;           /* of struct launch_code, in the profile's order */
    struct keys places;         /* the values are struct code_place */
    struct code_reader *reader; /* NULL once it has read */
    const char *source_advice;  /* how to capture the source's text */
};

struct code *code_create(void);
void code_destroy(struct code *code);

/** The pointer lasts until the next launch is added. */
struct launch_code *code_add_launch(struct code *code, int64_t module, int64_t address);

/** The number of an equal place, which is added if need be. Fills in `outermost`. */
uint32_t code_add_place(struct code *code, struct code_place place);

static inline struct code_place *code_place(const struct code *code, uint32_t place)
{
    return keys_value(&code->places, place);
}

/** Of the kernel's first instruction; or NO_VALUE. It may read the capture's machine code. */
int64_t code_kernel_address(struct code *code, size_t number);

/** With its places. The first call reads the capture's machine code. */
const struct launch_code *code_of_launch(struct code *code, size_t number);
