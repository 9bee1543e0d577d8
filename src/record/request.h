/* What `nspan record` is asked to do. */
#pragma once

#include "base/error.h"
#include "record/spool.h"

#define BUILT_WITHOUT_CUDA \
    "this nspan was built without the headers of CUPTI, so it cannot record CUDA"

struct record_request {
    char **command; /* ends with NULL */
    unsigned traced;
    bool traces_graph_nodes;
    int64_t sample_hz; /* 0 for no samples */
    int64_t os_threshold_ns, delay_ns, duration_ns;
    const GPtrArray *gpu_metrics; /* the words of that flag; none for no sampling */
    int64_t metric_interval_ns;
    enum trigger trigger;
    const char *trigger_name;
    void (*prepare_child)(void); /* undoes what nspan changed in its own process */
};

/** Adds one word of --trace. */
bool request_trace(struct record_request *request, const char *word, GError **error);

/** All that this build can trace. */
unsigned default_traced(void);

/** As --trace takes it. */
char *traced_words(unsigned traced);

bool request_capture_range(struct record_request *request, const char *text, GError **error);

/** Replaces %p, %h, %q{VAR} and %%. NULL on error. */
char *expand_output_name(const char *pattern, int pid, GError **error);
