#include "engine/identity.h"

#include "analysis/gpu/collectives.h"
#include "import/open.h"
#include "model/load.h"
#include "select/needs.h"

#include <stdlib.h>
#include <string.h>

/* Every form of a run holds these alike; only an export may have some of the other kinds. */
#define COMPARED_KINDS \
    (BIT(KIND_KERNEL) | BIT(KIND_MEMCPY) | BIT(KIND_MEMSET) | BIT(KIND_API) | BIT(KIND_NVTX))

static char *stem_of(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    g_autofree char *real_folder = realpath(folder, NULL);
    name[capture_name_of(name).stem_length] = '\0';
    return g_build_filename(real_folder ?: folder, name, NULL);
}

struct identity *identity_create(const char *path, struct progress *progress)
{
    struct identity *identity = g_new(struct identity, 1);
    *identity = (struct identity){path, progress, .name = capture_name_of(path),
                                  .stem = stem_of(path), .event_count = NO_VALUE};
    struct needs needs = {0};
    need_part(&needs, PART_SESSION);
    need_mpi_rank(&needs);
    owned(trace) trace = trace_open(path, progress, &identity->failure);
    if (trace && trace_load(trace, &(struct load){.parts = needs.parts}, &identity->failure) &&
        trace_origin(trace, &identity->origin, &identity->failure)) {
        identity->host = g_strdup(trace_text(trace, trace_session(trace)->host));
        identity->mpi_rank = find_mpi_rank(trace, NO_VALUE);
    }
    return identity;
}

void identity_destroy(struct identity *identity)
{
    g_clear_error(&identity->failure);
    g_clear_pointer(&identity->event_hashes, g_array_unref);
    g_free(identity->stem);
    g_free(identity->host);
    g_free(identity);
}

static struct trace *load_events(struct identity *identity, uint64_t kinds, enum depth depth)
{
    struct load load = {0};
    for (size_t kind = 0; kind < KIND_SLOTS; kind++)
        load.kinds[kind].depth = has_kind(kinds, kind) ? depth : DEPTH_NONE;
    owned(trace) trace = trace_open(identity->path, identity->progress, &identity->failure);
    return trace && trace_load(trace, &load, &identity->failure) ? g_steal_pointer(&trace) : NULL;
}

int64_t identity_count_events(struct identity *identity)
{
    if (!identity->failure && identity->event_count == NO_VALUE) {
        owned(trace) trace = load_events(identity, ALL_KIND_BITS, DEPTH_COUNT);
        identity->event_count = trace ? (int64_t)trace_count(trace, ALL_KIND_BITS) : 0;
    }
    return identity->failure ? -1 : identity->event_count;
}

static uint64_t mix(uint64_t hash, int64_t value)
{
    hash = (hash ^ hash >> 32 ^ (uint64_t)value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

/** A hash of each event's kind, process and times, ascending; NULL on failure. */
static const GArray *hash_events(struct identity *identity)
{
    if (identity->event_hashes)
        return identity->event_hashes;
    owned(trace) trace = load_events(identity, COMPARED_KINDS, DEPTH_SPANS);
    if (!trace)
        return NULL;
    GArray *hashes = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (size_t kind = 0; kind < BUILTIN_KINDS; kind++) {
        const struct spans *spans = trace_kind(trace, kind);
        for (size_t row = 0; has_kind(COMPARED_KINDS, kind) && row < spans->count; row++) {
            uint64_t hash = mix(mix(0, (int64_t)kind), span_track(trace, spans, row)->pid);
            /* An unclosed range ends with the file, so sooner in one that was cut. */
            hash = mix(mix(hash, spans->start[row]), kind == KIND_NVTX ? 0 : spans->end[row]);
            g_array_append_val(hashes, hash);
        }
    }
    sort_integers((int64_t *)hashes->data, hashes->len);
    return identity->event_hashes = hashes;
}

static bool is_subset(const GArray *part, const GArray *whole)
{
    const int64_t *wanted = (int64_t *)part->data, *all = (int64_t *)whole->data;
    size_t found = 0;
    for (size_t i = 0; i < whole->len && found < part->len && all[i] <= wanted[found]; i++)
        found += all[i] == wanted[found];
    return found == part->len;
}

bool identities_share_stem(const struct identity *a, const struct identity *b)
{
    return (a->name.sort == NAMED_COMPUTE) == (b->name.sort == NAMED_COMPUTE) &&
           strcmp(a->stem, b->stem) == 0;
}

static bool are_both_known(int64_t a, int64_t b)
{
    return a != NO_VALUE && b != NO_VALUE;
}

static bool contradict(int64_t a, int64_t b)
{
    return a != b && are_both_known(a, b);
}

bool identities_share_run(struct identity *a, struct identity *b)
{
    if (a->failure || b->failure || contradict(a->origin.start_ns, b->origin.start_ns) ||
        contradict(a->origin.duration_ns, b->origin.duration_ns) ||
        contradict(a->mpi_rank, b->mpi_rank) ||
        (*a->host && *b->host && strcmp(a->host, b->host) != 0))
        return false;
    /* Ranks start within microseconds, so among hundreds two may share a start, but no more. */
    bool share_start = are_both_known(a->origin.start_ns, b->origin.start_ns);
    if (share_start && are_both_known(a->origin.duration_ns, b->origin.duration_ns))
        return true;
    bool share_stem = identities_share_stem(a, b);
    if (!share_start && !share_stem)
        return false;
    const GArray *of_a = hash_events(a), *of_b = of_a ? hash_events(b) : NULL;
    return of_b && (share_stem || (of_a->len && of_b->len)) &&
           (is_subset(of_a, of_b) || is_subset(of_b, of_a));
}
