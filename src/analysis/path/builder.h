/* What the files that build a graph share. */
#pragma once

#include "analysis/health/health.h"
#include "analysis/host/calls.h"
#include "analysis/path/graph.h"

enum {
    USUAL_LATENCY_NS = 20000, /* a longer lag or launch call asks for an explanation */
    LONG_CALL_NS = 50000,     /* any call this long may have waited for the GPU */
    WAKING_NS = 100000,       /* the most that a step lags behind what it is inferred to wait for */
    MAX_LATENCY_NS = 1000000, /* a longer one is not the cost of launching or waking */
    MAX_SEARCHED_STREAMS = 256,
};

uint32_t add_step(struct graph *graph, struct step step);
void reserve_steps(struct graph *graph, size_t more);

/** The later of two steps, of which either may be NO_STEP. */
uint32_t join_steps(struct graph *graph, uint32_t known, uint32_t other, bool is_inferred);

/** Makes `step` also wait for `awaited`, unless that is NO_STEP. */
void add_wait(struct graph *graph, uint32_t step, uint32_t awaited, bool is_inferred);

static inline int64_t time_of(const struct graph *graph, uint32_t step)
{
    return graph->steps[step].time;
}

static inline struct interval shifted(struct interval time, int64_t by)
{
    return (struct interval){time.start + by, time.end + by};
}

/* Collectives. */

/** One participant's communication kernel or MPI call. */
struct attendance {
    uint32_t file, kind, row;
    uint32_t arrival, departure;
};

/** Sets the files' offsets, so that the ends of their collectives coincide. */
void align_by_collectives(struct graph *graph);

/** Makes each departure wait for all arrivals at the same collective, or for its peer. */
void join_collectives(struct graph *graph, const GArray *attendances);

/* One file. */

struct stream_state {
    uint32_t last_work;           /* a step, or the origin */
    int64_t busy;                 /* the sum of its work */
    int64_t queued_at;            /* of the latest work, while all work is being ordered */
    uint32_t awaited, awaited_by; /* its tail when a thread last waited for it, and that thread */
    size_t finished;              /* how much of its work had ended at the last long launch */
    uint32_t wait_limit; /* unless 0, its next work waits for an unknown event before this step */
    uint32_t null_lane;  /* the default stream that it takes turns with; or NO_KEY */
    uint32_t less_recent, more_recent; /* in its process's list of streams; or NO_KEY */
    int just_launched; /* how many of its latest operations started soon after their launch */
    bool is_null;
};

/** A thread that resumes after other threads of its process have been at work. */
struct resumption {
    uint32_t step, source;
    size_t position;   /* of the step among its thread's */
    size_t missed;     /* steps of the process during the silence */
    bool took_turn;    /* the source's thread was at work, and then kept still */
    bool follows_lead; /* it is a helper, and the source is the main thread */
};

struct thread_state {
    uint32_t call, call_step; /* the last call that launched or arrived, and its step */
    uint32_t last_stream;     /* that it launched on; or NO_KEY */
    uint32_t copy;            /* what `call`'s blocking copies make it wait for; or NO_STEP */
    uint32_t arrival;         /* at its latest MPI collective */
    int64_t last_activity;    /* the end of its last call or range, within the window */
    struct {
        struct interval time;
        uint32_t count, last;
    } polls;
    size_t process_steps; /* its process's count at its last step */
    int64_t last_call_end;
    uint32_t fell_silent; /* the step at which its present silence began, or NO_STEP */
    bool is_in_mpi;
};

struct lane_state {
    uint32_t tail;    /* what its next step waits for */
    uint32_t process; /* see `processes` */
    GArray
        *steps; /* uint32_t, in time order: a thread's steps, or those that end a stream's work */
    struct stream_state stream;
    struct thread_state thread;
};

struct process_state {
    uint32_t recent_stream; /* the head of the list; or NO_KEY */
    uint32_t last_thread_step;
    size_t thread_steps;
};

/** A step that may wait for GPU work that is older than `limit`, which only timing can tell. */
struct open_wait {
    uint32_t step, limit;
    bool is_certain; /* that it waits for some work, though not for which */
};

struct file_builder {
    struct graph *graph;
    uint32_t origin;
    struct graph_file *file;
    struct trace *trace;
    const struct spans *calls;
    const struct call_nature *natures;
    const struct health *health;
    int64_t first_launch; /* of the program, if the window starts with it; otherwise INT64_MIN */

    uint32_t first_lane;
    struct keys lanes;        /* (pid, tid, gpu, stream) to a struct lane_state */
    uint32_t *lane_of_track;  /* 1 + the lane, or 0 */
    struct keys processes;    /* pid to a struct process_state */
    struct keys streams;      /* (pid, context, stream) to 1 + a lane */
    struct keys stream_sorts; /* (pid, stream) to an enum stream_sort */
    struct keys null_streams; /* (pid, context) to the default stream's number */

    struct keys syncs;   /* (pid, correlation id) to a row of KIND_SYNC */
    struct keys records; /* the same to a row of RECORDS_EVENTS */
    struct keys events;  /* (pid, event) to the step that it was last recorded behind */

    GArray *open_waits, *resumptions, *attendances;
};

/** Adds the file's steps, and returns the one that ends its window. */
uint32_t build_file(struct graph *graph, uint32_t file, GArray *attendances);

/* lanes.c. Pointers to states last until a lane is added. */

void lanes_init(struct file_builder *builder);
void lanes_deinit(struct file_builder *builder);
uint32_t lane_of_span(struct file_builder *builder, const struct spans *spans, size_t row);
uint32_t lane_of_thread(struct file_builder *builder, int64_t pid, int64_t tid);
uint32_t lane_of_stream(struct file_builder *builder, int64_t pid, int64_t context, int64_t stream);

/** Moves it to the head of its process's list. */
void use_stream(struct file_builder *builder, uint32_t lane);

/** How many of the lane's `steps` are over by `time` and older than step `limit`. */
size_t count_steps_by(const struct file_builder *builder, uint32_t lane, int64_t time,
                      uint32_t limit);

/** The last work of the stream that ends by `time` and is older than step `limit`; or NO_STEP. */
uint32_t last_work_by(const struct file_builder *builder, uint32_t lane, int64_t time,
                      uint32_t limit);

/** The thread's next step, at a time of the file. `call` may be NO_ROW. */
uint32_t add_thread_step(struct file_builder *builder, uint32_t lane, int64_t time, uint32_t call);

static inline struct lane_state *state_of(const struct file_builder *builder, uint32_t lane)
{
    return keys_value(&builder->lanes, lane - builder->first_lane);
}

static inline struct process_state *process_of(const struct file_builder *builder, uint32_t lane)
{
    return keys_value(&builder->processes, state_of(builder, lane)->process);
}

static inline uint32_t end_of_lanes(const struct file_builder *builder)
{
    return builder->first_lane + builder->lanes.count;
}

/** From a time of the lane's spans to one within the file's window. */
static inline int64_t lane_time(const struct file_builder *builder, uint32_t lane, int64_t time)
{
    return CLAMP(time + graph_lane(builder->graph, lane)->shift, builder->file->hull.start,
                 builder->file->hull.end);
}

/** Whether work that the capture lacks may have run in the lane's process, at a time of the graph.
 */
static inline bool lacks_work_during(const struct file_builder *builder, uint32_t lane,
                                     struct interval time)
{
    return health_doubts(builder->health, graph_lane(builder->graph, lane)->pid,
                         shifted(time, -builder->file->offset));
}

/* work.c */

/** The GPU work in the window, in the order in which it was queued. */
struct queued_work {
    size_t count;
    struct work *items;
    int64_t *queued_at; /* by item; a time of the file */
    uint32_t *order;
};

struct queued_work queued_work_init(struct file_builder *builder);
void queued_work_deinit(struct queued_work *work);
void add_work(struct file_builder *builder, struct work work, bool is_collective);

/** The stream's last step, with what the default stream's order adds of the work that ends by
 * `start`. */
uint32_t stream_frontier(struct file_builder *builder, uint32_t lane, int64_t start);

/* waits.c */

void index_synchronisation(struct file_builder *builder);
void add_call(struct file_builder *builder, uint32_t row);

/** Turns the thread's latest run of queries into a wait, if it was long. */
void end_polling(struct file_builder *builder, uint32_t lane);

/* inference.c, handovers.c, ending.c */

/** The latest work, on the streams of `lane`'s process but its own, that ends by `time`. */
uint32_t last_work_of_process(const struct file_builder *builder, uint32_t lane, int64_t time,
                              uint32_t limit);

void infer_waits(struct file_builder *builder);

/** Told of each new step of a thread. */
void watch_for_handover(struct file_builder *builder, uint32_t lane, uint32_t step);
void infer_handovers(struct file_builder *builder);

/** Whether the track flags choose a thread or a stream of the file, which could then end the path.
 */
bool may_end_path(const struct selection *selection);

/** The steps that carry the last thread or stream to the window's end. Returns the last. */
uint32_t add_ending(struct file_builder *builder);
