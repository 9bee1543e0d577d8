#include "analysis/path/sampled.h"

#include "analysis/host/samples.h"

#include <string.h>

void need_sampled_code(struct needs *needs)
{
    need_records(needs, RECORDS_SAMPLES);
    need_stacks(needs, STACKS_SAMPLED);
}

struct unnamed_code {
    const struct graph *graph;
    struct keys threads; /* (file, pid, tid) to the struct intervals of that code */
};

static void add_unnamed(void *context, const struct piece *piece)
{
    struct unnamed_code *code = context;
    if (piece->activity.cause != CAUSE_HOST || piece->activity.source != FROM_NOTHING)
        return;
    const struct lane *lane = graph_lane(code->graph, piece->step->lane);
    intervals_add(keys_at(&code->threads, KEY(lane->file, lane->pid, lane->tid)), piece->time);
}

/** Counts by (phase, function), and by phase alone under the function 0. */
static void count_samples(const struct path *path, const struct unnamed_code *code, uint32_t file,
                          struct keys *counts)
{
    const struct trace *trace = path->graph->files[file].selection->trace;
    const struct records *samples = trace_records(trace, RECORDS_SAMPLES);
    for (size_t row = 0; row < samples->count; row++) {
        int64_t *const *field = samples->field,
                       time = field[SAMPLE_TIME][row] + path->graph->files[file].offset;
        const struct intervals *own =
            keys_lookup(&code->threads, KEY(file, field[SAMPLE_PID][row], field[SAMPLE_TID][row]));
        if (!own || !intervals_contain(own, time))
            continue;
        struct stack stack =
            stacks_find(trace_stacks(trace, STACKS_SAMPLED), field[SAMPLE_STACK][row]);
        const char *symbol = stack.depth ? function_symbol(trace, stack.frames[0]) : "";
        if (g_str_has_prefix(symbol, "0x"))
            symbol = strrchr(function_module(trace, stack.frames[0]), '/')
                         ? strrchr(function_module(trace, stack.frames[0]), '/') + 1
                         : function_module(trace, stack.frames[0]);
        ++*(int64_t *)keys_at(counts, KEY(path_phase(path, time), 0));
        if (*symbol)
            ++*(int64_t *)keys_at(counts,
                                  KEY(path_phase(path, time), strings_add(path->names, symbol)));
    }
}

static char *name_phase(const struct path *path, struct keys *counts, enum phase phase)
{
    enum { MIN_SAMPLES = 5 };
    const char *best = NULL;
    int64_t most = 0, all = *(int64_t *)keys_at(counts, KEY(phase, 0));
    for (uint32_t i = 0; i < counts->count; i++) {
        const int64_t *key = keys_key(counts, i), count = *(int64_t *)keys_value(counts, i);
        const char *name = strings_get(path->names, key[1]);
        if (key[0] == phase && key[1] &&
            (count > most || (count == most && g_strcmp0(name, best) < 0))) {
            best = name;
            most = count;
        }
    }
    return most < MIN_SAMPLES
               ? g_strdup("")
               : g_strconcat(best, most > all * 9 / 10 ? "" : " and other code", NULL);
}

char **name_sampled_code(const struct path *path)
{
    struct unnamed_code code = {path->graph, {3, sizeof(struct intervals)}};
    local(keys) counts = {2, sizeof(int64_t)};
    size_t samples = 0;
    for (size_t file = 0; file < path->graph->file_count; file++)
        samples += trace_records(path->graph->files[file].selection->trace, RECORDS_SAMPLES)->count;
    if (samples)
        path_visit(path, add_unnamed, &code);
    for (uint32_t file = 0; file < path->graph->file_count; file++)
        count_samples(path, &code, file, &counts);
    for (uint32_t i = 0; i < code.threads.count; i++)
        intervals_deinit(keys_value(&code.threads, i));
    keys_deinit(&code.threads);
    char **names = g_new0(char *, PHASES + 1);
    for (enum phase phase = 0; phase < PHASES; phase++)
        names[phase] = name_phase(path, &counts, phase);
    return names;
}
