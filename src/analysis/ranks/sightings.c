#include "analysis/ranks/sightings.h"

#include "analysis/gpu/classes.h"
#include "base/kernel_names.h"
#include "model/order.h"

#include <string.h>

struct known_name {
    bool is_known;
    enum role role;
    const char *title;
};

static struct known_name name_call(const char *name)
{
    static const struct {
        const char *pattern;
        enum role role;
    } roles[] = {
        {"^MPI_(Barrier|Allreduce|Allgatherv?|Alltoall[vw]?|Reduce_scatter(_block)?)$",
         ROLE_COLLECTIVE},
        {"^MPI_(Init|Init_thread|Finalize)$", ROLE_WORLD},
        {"^MPI_(I?[Ss]endrecv|Wait|Test|Start)", ROLE_EXCHANGE},
        {"^MPI_(?i)I?[BSR]?send$", ROLE_SEND},
        {"^MPI_(?i)I?M?recv$", ROLE_RECEIVE},
        {"^MPI_(I[a-z]|M?[Pp]robe)", ROLE_EXCHANGE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++)
        if (g_regex_match_simple(roles[i].pattern, name, G_REGEX_RAW, 0))
            return (struct known_name){true, roles[i].role, name};
    return (struct known_name){true, ROLE_SHARED, name};
}

static struct known_name name_kernel(struct trace *trace, const char *name)
{
    static const enum role roles[] = {[EXCHANGE_ALL] = ROLE_COLLECTIVE,
                                      [EXCHANGE_PAIRS] = ROLE_PAIRS,
                                      [EXCHANGE_LOOSE] = ROLE_LOOSE};
    enum role role = roles[kernel_exchange(name)];
    if (!role)
        return (struct known_name){true};
    /* NCCL's template arguments tell operations apart; those of the others are tuning. */
    g_autofree char *title =
        strstr(name, "nccl") ? g_strndup(name, strcspn(name, "(")) : kernel_identity(name);
    return (struct known_name){true, role, trace_text(trace, strings_add(trace->strings, title))};
}

void spotter_deinit(struct spotter *spotter)
{
    g_free(spotter->names[0]);
    g_free(spotter->names[1]);
}

static const struct known_name *look_up(struct spotter *spotter, size_t kind, uint32_t name)
{
    struct known_name **names = &spotter->names[kind == KIND_MPI];
    if (!*names)
        *names = g_new0(struct known_name, strings_count(spotter->trace->strings));
    if (!(*names)[name].is_known)
        (*names)[name] = kind == KIND_MPI
                             ? name_call(trace_text(spotter->trace, name))
                             : name_kernel(spotter->trace, trace_text(spotter->trace, name));
    return &(*names)[name];
}

bool spot(struct spotter *spotter, size_t kind, uint32_t row, struct sighting *sighting)
{
    const struct spans *spans = trace_kind(spotter->trace, kind);
    const struct known_name *name = look_up(spotter, kind, spans->name[row]);
    if (!name->role)
        return false;
    const struct track *track = span_track(spotter->trace, spans, row);
    *sighting = (struct sighting){track->pid,           kind == KIND_MPI ? NO_VALUE : track->gpu,
                                  track->stream,        name->title,
                                  name->role,           span_interval(spans, row),
                                  {NO_VALUE, NO_VALUE}, NO_VALUE};
    if (kind != KIND_MPI)
        return true;
    sighting->channel = spans->attribute[ATTR_COMMUNICATOR][row];
    sighting->tag = spans->attribute[ATTR_TAG][row];
    /* A negative rank stands for any source, or for nobody. */
    size_t count = span_part_count(spans, row);
    for (size_t part = 0; count <= 2 && part < count; part++)
        if (span_part(spans, row, part, ATTR_PEER) >= 0)
            sighting->peers[sighting->peers[0] != NO_VALUE] =
                span_part(spans, row, part, ATTR_PEER);
    return true;
}

GArray *find_sightings(struct trace *trace)
{
    static const size_t kinds[] = {KIND_KERNEL, KIND_MPI};
    GArray *found = g_array_new(FALSE, FALSE, sizeof(struct sighting));
    local(spotter) spotter = {trace};
    for (size_t k = 0; k < G_N_ELEMENTS(kinds); k++) {
        const struct spans *spans = trace_spans(trace, kinds[k]);
        const uint32_t *order = order_by_start(trace, kinds[k]);
        struct sighting sighting;
        for (size_t i = 0; i < spans->count; i++)
            if (look_up(&spotter, kinds[k], spans->name[row_at(order, i)])->role &&
                spot(&spotter, kinds[k], row_at(order, i), &sighting))
                g_array_append_val(found, sighting);
    }
    return found;
}

void need_sightings(struct needs *needs, bool whole)
{
    void (*need)(struct needs *, uint64_t, uint64_t) = whole ? need_whole : need_spans;
    need(needs, BIT(KIND_KERNEL), 0);
    need(needs, BIT(KIND_MPI), BIT(ATTR_PEER) | BIT(ATTR_TAG) | BIT(ATTR_COMMUNICATOR));
    need_part(needs, PART_SESSION);
}

int64_t wall_clock_of(const struct trace *trace)
{
    int64_t utc = trace_session(trace)->utc_ns;
    return utc >= 0 && utc < MAX_TIME ? utc - trace->shift_ns : NO_VALUE;
}
