#include "analysis/ranges/work_paths.h"

#include "analysis/ranges/owners.h"
#include "model/ranges.h"

struct work_paths {
    struct trace *trace;
    const struct origins *origins;
    struct nesting *ranges;
    const uint32_t *names;
    GArray *owners;     /* of the work at hand */
    struct keys longer; /* (path, name, domain) to the uint32_t path that ends with that range */
};

static void work_paths_destroy(void *pointer)
{
    struct work_paths *paths = pointer;
    g_array_unref(paths->owners);
    keys_deinit(&paths->longer);
    g_free(paths);
}

struct work_paths *work_paths_of(struct selection *selection)
{
    struct work_paths *paths = g_datalist_get_data(&selection->derived, "work paths");
    if (paths)
        return paths;
    struct trace *trace = selection->trace;
    paths = g_new(struct work_paths, 1);
    *paths = (struct work_paths){trace,
                                 origins_of(selection, false),
                                 nesting_of(trace, KIND_NVTX, BIT(STYLE_PUSH_POP)),
                                 range_names(trace, selection->selector->fold_names),
                                 g_array_new(FALSE, FALSE, sizeof(struct owner)),
                                 {3, sizeof(uint32_t)}};
    g_datalist_set_data_full(&selection->derived, "work paths", paths, work_paths_destroy);
    return paths;
}

static uint32_t extend(struct work_paths *paths, uint32_t path, uint32_t row)
{
    struct trace *trace = paths->trace;
    int64_t domain = span_track(trace, paths->ranges->spans, row)->domain;
    uint32_t *longer = keys_at(&paths->longer, KEY(path, paths->names[row], domain));
    if (!*longer) {
        g_autofree char *text =
            g_strconcat(trace_text(trace, path), path ? "/" : "",
                        trace_text(trace, range_title(trace, paths->names[row], domain)), NULL);
        *longer = strings_add(trace->strings, text);
    }
    return *longer;
}

uint32_t work_path(struct work_paths *paths, struct work work, uint64_t *links)
{
    struct work_origin found[MAX_ORIGINS];
    find_owners(paths->trace, paths->ranges, found, work_origins(paths->origins, work, found),
                paths->owners);
    drop_repeated_owners(paths->ranges, paths->names, paths->owners);
    uint32_t path = 0;
    uint64_t used = 0;
    for (size_t i = 0; i < paths->owners->len; i++) {
        struct owner owner = g_array_index(paths->owners, struct owner, i);
        path = extend(paths, path, paths->ranges->row[owner.position]);
        used |= BIT(owner.link);
    }
    if (links)
        *links = used;
    return path;
}
