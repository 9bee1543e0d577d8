/* Spans: things with a kind, a name, a track, a start and an end. */
#pragma once

#include "base/error.h"
#include "base/keys.h"
#include "base/numbers.h"
#include "base/sort.h"

/** Kinds that every trace has, if only empty. A trace numbers its other kinds after these. */
enum {
    KIND_KERNEL,
    KIND_MEMCPY,
    KIND_MEMSET,
    KIND_GRAPH,
    GPU_KINDS, /* those above are `gpu` */
    KIND_SYNC = GPU_KINDS,
    KIND_API,
    KIND_NVTX,
    KIND_OSRT,
    KIND_CPU,
    KIND_OVERHEAD,
    KIND_MPI,
    KIND_CUBLAS,
    KIND_CUDNN,
    KIND_OPENMP,
    KIND_OPENACC,
    KIND_SYSCALL,
    KIND_DX12,
    KIND_DX12_GPU,
    KIND_DX11_PIX,
    KIND_DX12_PIX,
    KIND_VULKAN,
    KIND_VULKAN_GPU,
    KIND_VULKAN_MARKER,
    KIND_OPENGL,
    KIND_OPENGL_GPU,
    KIND_OPENGL_MARKER,
    KIND_OPENGL_GPU_MARKER,
    KIND_NVVIDEO,
    KIND_NVMEDIA,
    KIND_SLI,
    KIND_GPU_CONTEXT,
    KIND_DLA,
    KIND_PVA,
    KIND_ENGINE,
    BUILTIN_KINDS,
    OTHER_KINDS = BUILTIN_KINDS, /* in a set of kinds: all those that the trace adds */
    KIND_SLOTS,
};

struct kind_description {
    const char *name;
    const char *what; /* "CUDA kernels" */
};

extern const struct kind_description builtin_kinds[BUILTIN_KINDS];

/**
 * The arguments of spans that analyses know. Each is a column, with NO_VALUE where a span has none.
 * Any other is a struct argument.
 */
enum attribute {
    ATTR_CORRELATION,
    ATTR_ROW, /* position in the file's table, from 1; a kind's later tables count from higher */
    ATTR_ID,
    ATTR_SHORT_NAME,   /* a string */
    ATTR_MANGLED_NAME, /* a string */
    ATTR_TEXT,         /* a string: a graphics marker's own text */
    ATTR_FILE,         /* a string */
    ATTR_LINE,
    ATTR_STACK, /* see stacks_find() */
    ATTR_RESULT,
    ATTR_CLASS,
    ATTR_CONTEXT,
    ATTR_EVENT, /* the CUDA event that a synchronisation waits for */
    ATTR_GREEN_CONTEXT,
    ATTR_GRID_X,
    ATTR_GRID_Y,
    ATTR_GRID_Z,
    ATTR_BLOCK_X,
    ATTR_BLOCK_Y,
    ATTR_BLOCK_Z,
    ATTR_REGISTERS,
    ATTR_STATIC_SHARED,
    ATTR_DYNAMIC_SHARED,
    ATTR_BYTES,
    ATTR_RECEIVED_BYTES,
    ATTR_OPERATIONS,         /* in a batch of copies; see span_operations() */
    ATTR_DIRECTION,          /* enum copy_direction */
    ATTR_SOURCE_MEMORY,      /* enum memory_kind */
    ATTR_DESTINATION_MEMORY, /* enum memory_kind */
    ATTR_ADDRESS,
    ATTR_GRAPH_NODE, /* the node of a CUDA graph that the work replays */
    ATTR_TAG,
    ATTR_PEER,
    ATTR_ROOT,
    ATTR_COMMUNICATOR, /* an MPI handle, which means nothing to other processes */
    ATTR_FRAME,
    ATTR_SOURCE_GPU,
    ATTR_DESTINATION_GPU,
    ATTR_SKIPPED,
    ATTRIBUTES,
};

/** Makes a set of attributes, or of kinds or styles, with `|`. */
#define BIT(number) (UINT64_C(1) << (number))
#define GPU_KIND_BITS (BIT(GPU_KINDS) - 1)
#define LAUNCH_KIND_BITS (GPU_KIND_BITS | BIT(KIND_API)) /* those with correlation ids */
#define ALL_KIND_BITS (BIT(KIND_SLOTS) - 1)
#define CALL_KIND_BITS                                                                     \
    (BIT(KIND_API) | BIT(KIND_OSRT) | BIT(KIND_MPI) | BIT(KIND_CUBLAS) | BIT(KIND_CUDNN) | \
     BIT(KIND_SYSCALL) | BIT(KIND_DX12) | BIT(KIND_VULKAN) | BIT(KIND_OPENGL) |            \
     BIT(KIND_NVVIDEO) | BIT(KIND_NVMEDIA))
#define OTHER_ARGUMENTS BIT(ATTRIBUTES) /* in a set of attributes: the struct arguments */
#define GEOMETRY_BITS (BIT(ATTR_BLOCK_Z + 1) - BIT(ATTR_GRID_X))

static inline size_t kind_slot(size_t kind)
{
    return MIN(kind, OTHER_KINDS);
}

static inline bool has_kind(uint64_t kinds, size_t kind)
{
    return kinds & BIT(kind_slot(kind));
}

/** Something that a span says about itself under a name that the capture chose. */
struct argument {
    uint32_t row;
    uint32_t name; /* a string */
    enum { ARGUMENT_INTEGER, ARGUMENT_REAL, ARGUMENT_TEXT } type;
    union {
        int64_t integer;
        double real;
        uint32_t text; /* a string */
    };
};

/* The numbers are CUPTI's. */
enum copy_direction {
    COPY_TO_DEVICE = 1,
    COPY_TO_HOST = 2,
    COPY_ARRAY_TO_ARRAY = 5,
    COPY_WITHIN_DEVICE = 8,
    COPY_WITHIN_HOST = 9,
    COPY_BETWEEN_DEVICES = 10,
    COPY_UNIFIED_TO_DEVICE = 11,
    COPY_UNIFIED_TO_HOST = 12,
};
enum memory_kind { MEMORY_PAGEABLE, MEMORY_PINNED, MEMORY_DEVICE, MEMORY_MANAGED = 4 };

/** NULL for NO_VALUE. */
const char *memory_kind_name(int64_t kind);

enum range_style {
    STYLE_NONE,
    STYLE_PUSH_POP,
    STYLE_START_END,
    STYLE_ACROSS_THREADS, /* a start/end range that ends on another thread */
    STYLE_MARK,
};

/** Where spans run. A number is NO_VALUE where it does not apply. */
struct track {
    int64_t pid, tid;
    int64_t gpu;     /* the physical GPU, or else the ordinal */
    int64_t ordinal; /* the process's CUDA device number */
    int64_t context, stream;
    int64_t core;
    int64_t domain; /* a string: the NVTX domain, or a family within the kind; 0 if none */
    int64_t style;  /* enum range_style */
};

#define BLANK_TRACK \
    ((struct track){NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE, 0, 0})

/** Rows of the file that could not be taken as they were. */
enum flaw { FLAW_NO_TIME, FLAW_REVERSED, FLAW_UNCLOSED, FLAW_UNNAMED, FLAWS };

/** What became of such rows: "skipped, as the end is before the start". */
extern const char *const flaw_descriptions[FLAWS];

/** What a pass over all of a kind's rows finds, whether or not it keeps them. */
struct census {
    size_t count;
    struct interval bounds; /* if count is not 0 */
    size_t flaws[FLAWS];
};

void census_add(struct census *census, const struct census *part);

/** The end of an unclosed range, until the end of the capture is known. */
#define OPEN_END INT64_MAX

#define MAX_SPANS (UINT32_MAX - 1)
#define NO_ROW UINT32_MAX

/** How much of a kind is known. Each includes those before it. */
enum depth {
    DEPTH_NONE,
    DEPTH_COUNT,  /* the census, but for FLAW_UNNAMED */
    DEPTH_TRACKS, /* the whole census, and the tracks */
    DEPTH_SPANS,
};

/** The file's rows, where several of them make one span: the requests or messages of an MPI call.
 */
struct span_parts {
    size_t count;
    uint32_t *first; /* by span, and one more: where its parts begin in `rows` */
    uint32_t *rows;
    int64_t *attribute[ATTRIBUTES]; /* by row */
};

/** The spans of one kind, in the file's order. start <= end. */
struct spans {
    size_t kind;
    struct kind_description about;
    size_t count;
    int64_t *start, *end;
    uint32_t *name;  /* strings */
    uint32_t *track; /* see trace_track() */
    int64_t *attribute[ATTRIBUTES];
    GArray *arguments;        /* of struct argument, by row; NULL unless they are loaded */
    struct span_parts *parts; /* NULL if each span is one row of the file */

    /* These describe the whole file. */
    GArray *tracks; /* the uint32_t tracks that the kind uses, in no order */
    struct census census;
    bool has_unmapped_gpu; /* some track's gpu is an ordinal */
    bool repeats_ranges;   /* each span is also an NVTX range, and must not count twice */
    const char *warning;   /* about the rows that the kind was derived from; or NULL */

    enum depth depth;
    bool is_partial; /* only some spans are loaded; otherwise the columns never move */

    size_t capacity;          /* for the builder */
    struct keys known_tracks; /* likewise */
};

/** Frees the columns and the arguments; what describes the whole file stays. */
void spans_unload(struct spans *spans);

/** The first of a span's `*count` arguments. */
const struct argument *span_arguments(const struct spans *spans, size_t row, size_t *count);

static inline struct interval span_interval(const struct spans *spans, size_t row)
{
    return (struct interval){spans->start[row], spans->end[row]};
}

static inline size_t span_part_count(const struct spans *spans, size_t row)
{
    return spans->parts ? spans->parts->first[row + 1] - spans->parts->first[row] : 1;
}

/** What one part of a span says for itself. */
static inline int64_t span_part(const struct spans *spans, size_t row, size_t part,
                                enum attribute attribute)
{
    const struct span_parts *parts = spans->parts;
    return parts ? parts->attribute[attribute][parts->rows[parts->first[row] + part]]
                 : spans->attribute[attribute][row];
}

/** How many copies the span stands for. Its bytes are those of all. Needs ATTR_OPERATIONS. */
static inline int64_t span_operations(const struct spans *copies, size_t row)
{
    return MAX(copies->attribute[ATTR_OPERATIONS][row], 1);
}

/** KIND_DLA or KIND_PVA if the name of a call, event or metric mentions one; else KIND_ENGINE. */
size_t kind_of_engine(const char *name);
