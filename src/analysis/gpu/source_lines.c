#include "analysis/gpu/source_lines.h"

#include <string.h>

struct line_sums {
    struct trace *trace;
    enum inlining inlining;
    struct keys lines;   /* (file, line, function) to struct source_line */
    struct keys places;  /* (line's number, place) to int64_t samples */
    struct keys reasons; /* (line's number, reason) to int64_t samples */
};

static uint32_t counted_place(const struct line_sums *sums, uint32_t place)
{
    return place == NO_PLACE || sums->inlining == INNERMOST_LINE
               ? place
               : code_place(sums->trace->profile->code, place)->outermost;
}

static uint32_t line_number(struct line_sums *sums, uint32_t number)
{
    const struct trace *trace = sums->trace;
    struct code_place place =
        number == NO_PLACE ? (struct code_place){0} : *code_place(trace->profile->code, number);
    uint32_t known = sums->lines.count,
             line = keys_add(&sums->lines, KEY(place.file, place.line, place.function));
    if (line == known)
        *(struct source_line *)keys_value(&sums->lines, line) =
            (struct source_line){trace_text(trace, place.file),
                                 place.file ? place.line : NO_VALUE,
                                 trace_text(trace, place.function),
                                 trace_text(trace, place.text),
                                 .executions = NO_VALUE,
                                 .place = number};
    return line;
}

static void add_to(int64_t *sum, int64_t more)
{
    *sum = add_saturating(*sum, more);
}

/** Both the instructions and the stalls are in the order of their addresses. */
static void add_instructions(struct line_sums *sums, const struct launch_code *code,
                             const GArray *stalls)
{
    for (size_t i = 0, next = 0; i < code->instructions->len; i++) {
        const struct instruction *instruction =
            &g_array_index(code->instructions, struct instruction, i);
        uint32_t place = code->lack ? NO_PLACE : counted_place(sums, instruction->place),
                 number = line_number(sums, place);
        struct source_line *line = keys_value(&sums->lines, number);
        if (instruction->executions != NO_VALUE)
            line->executions = add_saturating(MAX(line->executions, 0), instruction->executions);
        for (; next < stalls->len; next++) {
            const struct stall *stall = &g_array_index(stalls, struct stall, next);
            if (stall->address != instruction->address)
                break;
            if (stall->reason) {
                add_to(keys_at(&sums->reasons, KEY(number, stall->reason)), stall->samples);
            } else {
                add_to(keys_at(&sums->places, KEY(number, place)), stall->samples);
                add_to(&line->samples, stall->samples);
            }
        }
    }
}

static void offer_reason(struct source_line *line, struct line_reason reason)
{
    for (struct line_reason *held = line->reasons;
         reason.name && held < line->reasons + LINE_REASONS; held++) {
        if (held->name && (compare_integers(held->samples, reason.samples)
                               ?: strcmp(reason.name, held->name)) > 0)
            continue;
        struct line_reason displaced = *held;
        *held = reason;
        reason = displaced;
    }
}

static void pick_leaders(const struct line_sums *sums)
{
    for (uint32_t i = 0; i < sums->reasons.count; i++) {
        const int64_t *key = keys_key(&sums->reasons, i), *samples = keys_value(&sums->reasons, i);
        offer_reason(keys_value(&sums->lines, (uint32_t)key[0]),
                     (struct line_reason){trace_text(sums->trace, key[1]), *samples});
    }
    for (uint32_t i = 0; i < sums->places.count; i++) {
        const int64_t *key = keys_key(&sums->places, i), *samples = keys_value(&sums->places, i);
        struct source_line *line = keys_value(&sums->lines, (uint32_t)key[0]);
        if (*samples > line->place_samples) {
            line->place = (uint32_t)key[1];
            line->place_samples = *samples;
        }
    }
}

static int compare_lines(const void *first, const void *second)
{
    const struct source_line *a = first, *b = second;
    return compare_integers(b->samples, a->samples)
               ?: strcmp(a->file, b->file)
                      ?: compare_integers(a->line, b->line) ?: strcmp(a->function, b->function);
}

struct source_lines source_lines_of(struct trace *trace, size_t launch, enum inlining inlining)
{
    struct source_lines found = {g_array_new(FALSE, FALSE, sizeof(struct source_line))};
    const GArray *stalls = profiled_launch(trace->profile, launch)->stalls;
    if (!stalls->len)
        return found;
    const struct launch_code *code = code_of_launch(trace->profile->code, launch);
    struct line_sums sums = {trace,
                             inlining,
                             {3, sizeof(struct source_line)},
                             {2, sizeof(int64_t)},
                             {2, sizeof(int64_t)}};
    add_instructions(&sums, code, stalls);
    pick_leaders(&sums);
    g_array_append_vals(found.lines, sums.lines.values, sums.lines.count);
    g_array_sort(found.lines, compare_lines);
    for (size_t i = 0; i < found.lines->len; i++)
        add_to(&found.samples, source_line_at(&found, i)->samples);
    found.lack = code->lack ? trace_text(trace, code->lack) : NULL;
    keys_deinit(&sums.lines);
    keys_deinit(&sums.places);
    keys_deinit(&sums.reasons);
    return found;
}

void source_lines_deinit(struct source_lines *lines)
{
    g_clear_pointer(&lines->lines, g_array_unref);
}

const char *source_file_name(const char *path)
{
    const char *name = path + strlen(path);
    while (name > path && name[-1] != '/' && name[-1] != '\\')
        name--;
    return name;
}
