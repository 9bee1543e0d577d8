#include "analysis/host/samples.h"

const char *function_symbol(const struct trace *trace, uint32_t function)
{
    return trace_text(trace, keys_key(&trace->functions, function)[FUNCTION_SYMBOL]);
}

const char *function_module(const struct trace *trace, uint32_t function)
{
    return trace_text(trace, keys_key(&trace->functions, function)[FUNCTION_MODULE]);
}

void append_stack(GString *text, const struct trace *trace, struct stack stack,
                  const char *separator)
{
    for (size_t i = 0; i < stack.depth; i++)
        g_string_append(g_string_append(text, i ? separator : ""),
                        function_symbol(trace, stack.frames[i]));
}

static bool has_any(const bool *is_named, struct stack stack)
{
    for (size_t i = 0; i < stack.depth; i++)
        if (is_named[stack.frames[i]])
            return true;
    return false;
}

void need_samples(struct needs *needs, bool with_stacks)
{
    need_records(needs, RECORDS_SAMPLES);
    if (with_stacks || needs->selector->name)
        need_stacks(needs, STACKS_SAMPLED);
    needs->aspects |= SAMPLE_ASPECTS;
}

GArray *select_samples(struct selection *selection, bool with_stacks)
{
    struct trace *trace = selection->trace;
    const struct records *records = trace_records(trace, RECORDS_SAMPLES);
    const struct stacks *stacks = with_stacks || selection->selector->name
                                      ? trace_stacks(trace, STACKS_SAMPLED)
                                      : &(struct stacks){0};
    g_autofree bool *is_named =
        selection->selector->name ? g_new(bool, trace->functions.count + 1) : NULL;
    for (uint32_t function = 0; is_named && function < trace->functions.count; function++)
        is_named[function] = selection_has_name(selection, function_symbol(trace, function));
    int64_t *const *field = records->field;
    bool has_cycles = false;
    for (size_t row = 0; row < records->count; row++)
        has_cycles |= field[SAMPLE_CYCLES][row] > 0;

    GArray *samples = g_array_new(FALSE, FALSE, sizeof(struct sample));
    for (size_t row = 0; row < records->count; row++) {
        int64_t cycles = has_cycles ? MAX(field[SAMPLE_CYCLES][row], 0) : NO_VALUE;
        struct sample sample = {field[SAMPLE_TIME][row],
                                field[SAMPLE_PID][row],
                                field[SAMPLE_TID][row],
                                field[SAMPLE_CORE][row],
                                cycles,
                                has_cycles ? cycles : 1};
        if (!selection_has_moment(selection, sample.time) ||
            !selection_has_thread(selection, sample.pid, sample.tid))
            continue;
        sample.stack = stacks_find(stacks, field[SAMPLE_STACK][row]);
        if (!is_named || has_any(is_named, sample.stack))
            g_array_append_val(samples, sample);
    }
    return samples;
}
