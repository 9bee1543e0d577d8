#include "analysis/ranges/work_paths.h"

#include "analysis/ranges/owners.h"
#include "model/ranges.h"

struct work_path {
    uint32_t range; /* a row */
    uint32_t text;  /* a string, once it has been asked for */
};

struct work_paths {
    struct trace *trace;
    const struct origins *origins;
    struct nesting *ranges;
    const uint32_t *names;
    GArray *owners;    /* of the work at hand */
    GArray *rows;      /* of the path at hand */
    struct keys tree;  /* (outer path, name, domain) to a struct work_path */
    uint32_t *path_at; /* by position: 1 + the number of its chain's path, once that is known */
};

static void work_paths_destroy(void *pointer)
{
    struct work_paths *paths = pointer;
    g_array_unref(paths->owners);
    g_array_unref(paths->rows);
    keys_deinit(&paths->tree);
    g_free(paths->path_at);
    g_free(paths);
}

struct work_paths *work_paths_of(struct selection *selection)
{
    struct work_paths *paths = derived_find(&selection->derived, "work paths");
    if (paths)
        return paths;
    struct trace *trace = selection->trace;
    paths = g_new(struct work_paths, 1);
    *paths = (struct work_paths){trace,
                                 origins_of(selection, false),
                                 nesting_of(trace, KIND_NVTX, BIT(STYLE_PUSH_POP)),
                                 range_names(trace, selection->selector->fold_names),
                                 g_array_new(FALSE, FALSE, sizeof(struct owner)),
                                 g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                                 {3, sizeof(struct work_path)}};
    paths->path_at = g_new0(uint32_t, paths->ranges->count + 1);
    derived_keep(&selection->derived, "work paths", paths, work_paths_destroy);
    return paths;
}

static uint32_t extend(struct work_paths *paths, uint32_t path, uint32_t position)
{
    uint32_t row = paths->ranges->row[position];
    int64_t domain = span_track(paths->trace, paths->ranges->spans, row)->domain;
    uint32_t longer = keys_add(&paths->tree, KEY(path, paths->names[row], domain));
    ((struct work_path *)keys_value(&paths->tree, longer))->range = row;
    return longer;
}

/** Climbs only as far as a range whose path is known. */
static uint32_t path_of_chain(struct work_paths *paths, uint32_t position)
{
    GArray *unknown = g_array_set_size(paths->owners, 0);
    for (; position != NO_ROW && !paths->path_at[position];
         position = paths->ranges->outer[position])
        g_array_append_vals(unknown, &(struct owner){position}, 1);
    uint32_t path = position == NO_ROW ? TREE_ROOT : paths->path_at[position] - 1;
    for (size_t i = unknown->len; i-- > 0;) {
        position = g_array_index(unknown, struct owner, i).position;
        path = extend(paths, path, position);
        paths->path_at[position] = path + 1;
    }
    return path;
}

static uint32_t path_of_origins(struct work_paths *paths, const struct work_origin *origins,
                                size_t count, uint64_t *links)
{
    if (count == 1) {
        uint32_t inner =
            nesting_innermost(paths->ranges, origins->pid, origins->tid, origins->time);
        if (inner == NO_ROW)
            return TREE_ROOT;
        *links = BIT(origins->link);
        if (nesting_is_tidy(paths->ranges, inner, origins->time))
            return path_of_chain(paths, inner);
    }
    find_owners(paths->trace, paths->ranges, origins, count, paths->owners);
    drop_repeated_owners(paths->ranges, paths->names, paths->owners);
    uint32_t path = TREE_ROOT;
    for (size_t i = 0; i < paths->owners->len; i++) {
        struct owner owner = g_array_index(paths->owners, struct owner, i);
        path = extend(paths, path, owner.position);
        *links |= BIT(owner.link);
    }
    return path;
}

uint32_t work_path_number(struct work_paths *paths, struct work work, uint64_t *links)
{
    struct work_origin found[MAX_ORIGINS];
    uint64_t used = 0;
    uint32_t path = path_of_origins(paths, found, work_origins(paths->origins, work, found), &used);
    if (links)
        *links = used;
    return path;
}

void work_path_ranges(const struct work_paths *paths, uint32_t number, GArray *rows)
{
    size_t depth = 0;
    for (uint32_t path = number; path != TREE_ROOT; path = tree_parent(&paths->tree, path))
        depth++;
    g_array_set_size(rows, depth);
    for (uint32_t path = number; depth-- > 0; path = tree_parent(&paths->tree, path))
        g_array_index(rows, uint32_t, depth) =
            ((const struct work_path *)keys_value(&paths->tree, path))->range;
}

uint32_t work_path(struct work_paths *paths, struct work work, uint64_t *links)
{
    uint32_t number = work_path_number(paths, work, links);
    if (number == TREE_ROOT)
        return 0;
    struct trace *trace = paths->trace;
    struct work_path *path = keys_value(&paths->tree, number);
    if (path->text)
        return path->text;
    g_autoptr(GString) text = g_string_new(NULL);
    work_path_ranges(paths, number, paths->rows);
    for (size_t i = 0; i < paths->rows->len; i++) {
        uint32_t row = g_array_index(paths->rows, uint32_t, i);
        int64_t domain = span_track(trace, paths->ranges->spans, row)->domain;
        g_string_append(g_string_append(text, text->len ? "/" : ""),
                        trace_text(trace, range_title(trace, paths->names[row], domain)));
    }
    return path->text = strings_add(trace->strings, text->str);
}
