#include "engine/notes.h"

#include "analysis/health/health.h"
#include "base/units.h"
#include "engine/gpu_caveat.h"

static void note_warnings(const GArray *facts, struct result *result)
{
    for (size_t i = 0; i < facts->len; i++)
        if (g_array_index(facts, struct fact, i).is_warning)
            result_note(result, "%s", g_array_index(facts, struct fact, i).text);
}

static void note_flaws(const struct spans *spans, struct result *result)
{
    /* Every thread that runs when the capture stops leaves one such event; `info` has the count. */
    for (int flaw = 0; flaw < FLAWS && spans->kind != KIND_CPU; flaw++) {
        size_t count = spans->census.flaws[flaw];
        if (count)
            result_note(result, "%s %s row%s %s", readable_count((int64_t)count).text,
                        spans->about.name, count == 1 ? "" : "s", flaw_descriptions[flaw]);
    }
}

void note_reading(const struct selection *selection, const struct needs *needs,
                  struct result *result)
{
    const struct trace *trace = selection->trace;
    uint64_t read = needs->tracked | needs->spans | needs->whole;
    if (selection->note)
        result_note(result, "%s", selection->note);
    for (size_t part = 0; part < TRACE_PARTS; part++)
        if (part == PART_FILE || needs->parts & BIT(part))
            note_warnings(trace->facts[part], result);
    for (size_t kind = 0; kind < trace->kinds->len; kind++) {
        const struct spans *spans = trace_kind(trace, kind);
        if (has_kind(read | needs->counted, kind) && spans->warning)
            result_note(result, "%s", spans->warning);
        if (has_kind(read, kind))
            note_flaws(spans, result);
    }
    note_doubtful_gpus(selection, needs, result);
}

static void note_defect(const struct defect *defect, size_t like_it, int64_t rank,
                        struct result *result)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const struct {
        const char *word;
        int64_t number;
    } owners[] = {{"rank", rank}, {"process", defect->pid}, {"GPU", defect->gpu}};
    for (size_t i = 0; i < G_N_ELEMENTS(owners); i++)
        if (owners[i].number != NO_VALUE)
            g_string_append_printf(text, "%s%s %" G_GINT64_FORMAT, text->len ? ", " : "",
                                   owners[i].word, owners[i].number);
    g_string_append_printf(text, "%s%s", text->len ? ": " : "", defect->text);
    if (like_it)
        g_string_append_printf(text, " (`nspan stats -r health` lists %zu more like it)", like_it);
    result_note(result, "%s", text->str);
}

void note_health(struct selection *selection, int64_t rank, struct result *result)
{
    const GArray *all = health_of(selection)->defects;
    const struct defect *defects = (const struct defect *)all->data;
    for (size_t first = 0, end; first < all->len; first = end) {
        const struct defect *worst = &defects[first];
        for (end = first; end < all->len && defects[end].check == worst->check; end++)
            worst = defects[end].count > worst->count ? &defects[end] : worst;
        /* note_reading() has counted those rows. */
        if (worst->check != CHECK_ROWS_WITHOUT_TIME)
            note_defect(worst, end - first - 1, rank, result);
    }
}

/** What is no span has no kind, so only the numbers of a --track can apply to it. */
static bool has_track_number(const struct selector *selector, unsigned aspects)
{
    static const unsigned of_number[TRACK_NUMBERS] = {
        [BY_PID] = ASPECT_PID, [BY_TID] = ASPECT_TID, [BY_GPU] = ASPECT_GPU};
    for (size_t i = 0; i < selector->tracks->len; i++)
        for (size_t which = 0; which < TRACK_NUMBERS; which++)
            if (aspects & of_number[which] &&
                g_array_index(selector->tracks, struct track_pattern, i).number[which] != NO_VALUE)
                return true;
    return false;
}

void note_idle_flags(const struct selector *selector, unsigned aspects, const char *name,
                     struct result *result)
{
    bool names_launchers = selector_launchers(selector)->len;
    if (selector->any_thread && !names_launchers)
        result_note(result, "--any-thread applies only with --launched-in or --filter-nvtx");
    /* It also decides which ranges a name means. */
    if (names_launchers || selector->nvtx->len)
        aspects |= ASPECT_FOLDING;
    if (selector->has_iterations)
        aspects |= ASPECT_MARKER;
    if (has_track_number(selector, aspects))
        aspects |= ASPECT_TRACK;
    for (const struct selector_flag *flag = selector_flags; flag->name; flag++)
        if (selector->given >> (flag - selector_flags) & 1 && flag->aspect & ~aspects)
            result_note(result, "--%s does not apply to %s", flag->name, name);
}
