#include "reports/diff/gates.h"

#include "analysis/kernel/figures.h"
#include "base/units.h"
#include "reports/diff/verdict.h"

#include <string.h>

const char *const diff_measures[] = {"wall", "gpu_active", "idle", "exposed_communication", NULL};

static const struct table_spec gate_table = {
    "gates", "Gates", NULL,
    (const struct column[]){
        {"outcome", COLUMN_TEXT, "passed, failed or not_judged"},
        {"measure", COLUMN_TEXT},
        {"change_pct", COLUMN_PERCENT, "Empty if it grew from nothing", .flags = SIGNED},
        {"limit_pct", COLUMN_PERCENT, .flags = SIGNED},
        {"before_ns", COLUMN_DURATION, .flags = OPTIONAL},
        {"after_ns", COLUMN_DURATION, .flags = OPTIONAL},
        {"low_pct", COLUMN_PERCENT, "The 95% interval of iteration", .flags = SIGNED | OPTIONAL},
        {"high_pct", COLUMN_PERCENT, .flags = SIGNED | OPTIONAL},
        {"remark", COLUMN_TEXT, "Why it was not judged, or a warning", .flags = OPTIONAL | UNCUT},
        {0}},
    TABLE_WHOLE | TABLE_QUIET};

/* Reading them. */

static void clear_gate(void *pointer)
{
    struct gate *gate = pointer;
    g_free(gate->measure);
    g_clear_pointer(&gate->pattern, g_regex_unref);
    g_free(gate->text);
    g_free(gate->warning);
}

GArray *gates_create(void)
{
    GArray *gates = g_array_new(FALSE, FALSE, sizeof(struct gate));
    g_array_set_clear_func(gates, clear_gate);
    return gates;
}

static const char *after_prefix(const char *text, const char *prefix)
{
    return g_str_has_prefix(text, prefix) ? text + strlen(prefix) : NULL;
}

/** A profiled kernel's figure, with or without its suffix, or a metric. */
static bool read_metric(struct gate *gate, const char *text)
{
    const char *dropping = after_prefix(text, "drop:"),
               *given = dropping ?: after_prefix(text, "metric:"), *name = given ?: text,
               *key = NULL;
    for (enum figure figure = 0; figure < FIGURES; figure++) {
        const char *rest = after_prefix(figures[figure].key, name);
        if (rest && (!*rest || g_str_equal(rest, "_pct") || g_str_equal(rest, "_ns")))
            key = figures[figure].key;
    }
    if (!*name || strchr(name, '\n') || (!given && !key && !strstr(name, "__")))
        return false;
    gate->limits_fall = dropping;
    gate->measure = g_strconcat(dropping ? "drop:" : "metric:", key ?: name, NULL);
    gate->metric = strchr(gate->measure, ':') + 1;
    return true;
}

static bool read_measure(struct gate *gate, const char *name, GError **error)
{
    const char *pattern = after_prefix(name, "kernel:"), *class = after_prefix(name, "class:");
    if (!g_utf8_validate(name, -1, NULL))
        return fail(error, ERROR_USAGE, "--gate: the measure is not valid UTF-8");
    if ((pattern && *pattern) || (class && *class)) {
        gate->measure = g_strdup(name);
        return class || (gate->pattern = compile_pattern(pattern, error));
    }
    if (read_metric(gate, name))
        return true;
    g_autofree char *wanted = g_strdelimit(g_ascii_strdown(name, -1), "- ", '_');
    const char *found = strcmp(wanted, "iteration") == 0 ? "iteration" : NULL;
    for (const char *const *measure = diff_measures; *measure; measure++)
        if (strlen(wanted) >= 4 && strstr(*measure, wanted))
            found = *measure;
    return (gate->measure = g_strdup(found)) ||
           fail(error, ERROR_USAGE,
                "%s: '%s' is not one of iteration, wall, gpu_active, idle, exposed_communication, "
                "class:NAME, kernel:REGEX, metric:NAME and drop:NAME",
                gate->is_bare ? "--gate-on" : "--gate", name);
}

bool add_gate(GArray *gates, const char *text, const char *bare_measure, GError **error)
{
    const char *sign = strrchr(text, '='), *number = sign ? sign + 1 : text;
    char *end;
    struct gate gate = {.percent = g_ascii_strtod(number, &end), .is_bare = !sign};
    if (end == number || end[strspn(end, " %")] || !isfinite(gate.percent))
        return fail(error, ERROR_USAGE,
                    "--gate: '%s' is not a percentage%s; write 5, 2.5 or iteration=5", number,
                    strchr(number, ',') ? ", for it has a comma" : "");
    g_autofree char *name =
        sign ? g_strndup(text, sign - text) : g_strdup(bare_measure ?: "gpu_active");
    g_array_append_val(gates, gate);
    return read_measure(&g_array_index(gates, struct gate, gates->len - 1), name, error);
}

/* Measuring. */

/** A measure on both sides. */
struct reading {
    double time[SIDES];
    double less[SIDES], more[SIDES]; /* what the work that the capture lacks could make of it */
    struct estimate estimate;        /* of iteration */
    bool is_within_noise;
    char *obstacle; /* why there is nothing to compare; or NULL */
};

static double growth_from(double before, double after)
{
    return after == before ? 0 : before > 0 ? 100 * (after - before) / before : INFINITY;
}

static void read_iteration(struct reading *reading, const struct changes *changes,
                           const struct judgement *judgement)
{
    if (judgement->loop_obstacle) {
        reading->obstacle =
            g_strdup_printf("%s; --on names what starts an iteration", judgement->loop_obstacle);
        return;
    }
    /* Where markers are missing, several iterations look like one. */
    for (size_t i = 0; i < SIDES; i++) {
        reading->time[i] = changes->sides[i]->loop.mean;
        reading->less[i] = changes->sides[i]->loop.doubted;
    }
    reading->estimate = judgement->iteration.estimate;
    reading->is_within_noise = fabs(reading->estimate.percent) <= reading->estimate.margin;
}

static bool kernel_matches(const struct name_change *kernel, const GRegex *pattern)
{
    return kernel && kernel->name && g_regex_match(pattern, kernel->name, 0, NULL);
}

static void read_kernels(struct reading *reading, const struct changes *changes,
                         const GRegex *pattern)
{
    const struct keys *kernels = &changes->names[SECTION_KERNELS];
    bool matches[SIDES] = {false};
    for (uint32_t i = 0; i < kernels->count; i++) {
        const struct name_change *own = keys_value(kernels, i);
        if (!kernel_matches(own, pattern) && !kernel_matches(own->twin, pattern))
            continue;
        for (size_t side = 0; side < SIDES; side++) {
            reading->time[side] += cell_number(own->amounts.total[side]);
            matches[side] |= is_on_side(own, side);
        }
    }
    if (!matches[AFTER])
        reading->obstacle =
            g_strdup(matches[BEFORE] ? "it matches no GPU work after, where the kernel may "
                                       "have another name"
                                     : "it matches no GPU work");
}

static void read_class(struct reading *reading, const struct changes *changes, const char *name)
{
    for (uint32_t i = 0; i < changes->classes.count; i++) {
        const struct class_change *class = keys_value(&changes->classes, i);
        if (g_ascii_strcasecmp(class->name, name) != 0)
            continue;
        for (size_t side = 0; side < SIDES; side++)
            reading->time[side] = cell_number(class->amounts.total[side]);
        return;
    }
    reading->obstacle = g_strdup("no GPU work is of that class; --by class lists them");
}

/** Of the pair that does worst. */
static void read_pairs(struct reading *reading, const struct gate *gate,
                       const struct kernel_pairs *pairs)
{
    double worst = NAN;
    for (size_t i = 0; i < pairs->pairs->len; i++) {
        const struct kernel_pair *pair = &g_array_index(pairs->pairs, struct kernel_pair, i);
        double before = profiled_figure(pair->kernels[BEFORE], gate->metric),
               after = profiled_figure(pair->kernels[AFTER], gate->metric),
               harm = growth_from(before, after) * (gate->limits_fall ? -1 : 1);
        if (isnan(before) != isnan(after) && !reading->obstacle)
            reading->obstacle = g_strdup("a kernel has it on one side only");
        if (!isnan(before + after) && (isnan(worst) || harm > worst)) {
            worst = harm;
            reading->time[BEFORE] = before;
            reading->time[AFTER] = after;
        }
    }
    if (!reading->obstacle && is_mostly_unpaired(pairs) && worst <= gate->percent)
        reading->obstacle =
            g_strdup("most time is in kernels without a partner; see --pair and --name");
    if (isnan(worst) && !reading->obstacle)
        reading->obstacle = g_strdup(
            pairs->pairs->len ? "no paired kernel has it; `nspan pm raw` lists the metrics"
                              : "it takes two .ncu-rep files whose kernels pair; see --pair");
}

static void read_total(struct reading *reading, const struct changes *changes, const char *measure)
{
    for (size_t i = 0; i < SIDES; i++) {
        struct cell time = side_time(changes->sides[i], measure);
        reading->time[i] = cell_number(time);
        if (time.type == CELL_NULL && !reading->obstacle)
            reading->obstacle = g_strdup(
                side_count(changes->sides[i], "profiles") && !g_str_equal(measure, "gpu_active")
                    ? "launches that were profiled one by one have no such time; try --gate "
                      "duration=5"
                    : "it was not captured in both, or is not in the selection");
    }
}

static struct reading read_gate(const struct gate *gate, const struct changes *changes,
                                const struct judgement *judgement)
{
    struct reading reading = {.estimate = NO_ESTIMATE};
    const char *class = after_prefix(gate->measure, "class:");
    if (strcmp(gate->measure, "iteration") == 0) {
        read_iteration(&reading, changes, judgement);
        return reading;
    }
    if (gate->metric)
        read_pairs(&reading, gate, judgement->pairs);
    else if (gate->pattern)
        read_kernels(&reading, changes, gate->pattern);
    else if (class)
        read_class(&reading, changes, class);
    else
        read_total(&reading, changes, gate->measure);
    for (size_t i = 0; strcmp(gate->measure, "wall") != 0 && i < SIDES; i++)
        reading.more[i] = cell_number(side_time(changes->sides[i], "unknown"));
    return reading;
}

/* Judging. */

static bool selects_nothing(const struct side *side, bool needs_gpu_work)
{
    for (size_t row = 0; row < side->names->row_count; row++)
        if (!needs_gpu_work || table_get(side->names, row, "kind").integer == SECTION_KERNELS)
            return false;
    return true;
}

/** Why the sides do not stand for the same thing, whatever was read; or NULL. */
static char *why_unlike(const struct gate *gate, const struct changes *changes,
                        const struct judgement *judgement, const struct selector *selector)
{
    bool is_of_window =
             g_str_equal(gate->measure, "wall") || g_str_equal(gate->measure, "iteration"),
         needs_gpu_work =
             !is_of_window || selector->numbers[BY_GPU]->len || selector->numbers[BY_STREAM]->len;
    for (size_t i = 0; i < SIDES; i++)
        if (selects_nothing(changes->sides[i], needs_gpu_work))
            return g_strdup_printf("the selection holds %s %s",
                                   needs_gpu_work ? "no GPU work" : "nothing", side_names[i]);
    return g_strdup(gate->metric ? NULL : judgement->rank_obstacle);
}

/** Why the outcome could be the other one; or NULL. */
static char *why_undecided(const struct gate *gate, const struct reading *reading, bool exceeds)
{
    const double *time = reading->time;
    double least = growth_from(time[BEFORE] + reading->more[BEFORE],
                               time[AFTER] - reading->less[AFTER]),
           most = growth_from(time[BEFORE] - reading->less[BEFORE],
                              time[AFTER] + reading->more[AFTER]);
    if (!gate->metric && least <= gate->percent && most > gate->percent)
        return g_strdup("the GPU work that is missing from the captures could decide it; "
                        "`nspan stats -r health` shows it");
    if (exceeds && reading->is_within_noise && gate->percent >= 0)
        return g_strdup("it is over the limit, but within noise; capture more iterations");
    return NULL;
}

static char *warn_of_pass(const struct gate *gate, const struct reading *reading,
                          const struct judgement *judgement)
{
    const struct growth *growths[] = {&judgement->growth, &judgement->iteration};
    for (size_t i = 0; i < G_N_ELEMENTS(growths); i++) {
        /* A limit on one kernel or class says nothing about the run. */
        if (strchr(gate->measure, ':') || !growths[i]->is_clear ||
            growths[i]->estimate.percent <= MAX(gate->percent, 0))
            continue;
        bool is_iteration = i || is_per_iteration(judgement);
        g_autofree char *slower = describe_growth(growths[i]);
        return g_strdup_printf("%s is %s, which --gate %s=%g would catch",
                               is_iteration ? "an iteration" : "the run", slower,
                               is_iteration ? "iteration" : judgement->measure, gate->percent);
    }
    if (gate->metric && count_unpaired(judgement->pairs, AFTER))
        return g_strdup("it leaves out the kernels that found no partner");
    if (judgement->counts_differ && strcmp(gate->measure, "iteration") != 0)
        return g_strdup("the sides hold different numbers of iterations; add --per-iteration");
    if (reading->estimate.high > gate->percent)
        return g_strdup("the interval reaches past the limit; more iterations would narrow it");
    return NULL;
}

static char *describe_gate(const struct gate *gate, double growth)
{
    return g_strdup_printf("%s %s%s%s, and may %s by %g%%", gate->measure,
                           isinf(growth) ? "grew from nothing"
                           : growth < 0  ? "fell by "
                                         : "grew by ",
                           isinf(growth) ? "" : decimal_rounded(fabs(growth), 2).text,
                           isinf(growth) ? "" : "%", gate->limits_fall ? "fall" : "grow",
                           gate->percent);
}

static void judge_gate(struct gate *gate, const struct changes *changes,
                       const struct judgement *judgement, const struct selector *selector,
                       struct table *table)
{
    static const char *const outcomes[] = {"passed", "failed", "not_judged"};
    struct reading reading = read_gate(gate, changes, judgement);
    double growth = growth_from(reading.time[BEFORE], reading.time[AFTER]);
    bool is_read = !reading.obstacle,
         exceeds = is_read && (gate->limits_fall ? -growth : growth) > gate->percent,
         is_time =
             is_read && (!gate->metric || g_str_equal(gate->metric, figures[FIGURE_DURATION].key));
    g_autofree char *obstacle = reading.obstacle
                                    ?: why_unlike(gate, changes, judgement, selector)
                                    ?: why_undecided(gate, &reading, exceeds);
    if (obstacle && !(exceeds && gate->is_bare)) {
        gate->outcome = GATE_NOT_JUDGED;
        gate->text =
            g_strdup_printf("the runs cannot be compared on %s: %s", gate->measure, obstacle);
    } else {
        gate->outcome = exceeds ? GATE_FAILED : GATE_PASSED;
        gate->text = describe_gate(gate, growth);
        gate->warning = exceeds ? g_strdup(obstacle) : warn_of_pass(gate, &reading, judgement);
    }
    struct estimate estimate = reading.estimate;
    TABLE_ADD(table, text_cell(outcomes[gate->outcome]), text_cell(gate->measure),
              real_cell(is_read ? growth : NAN), real_cell(gate->percent),
              real_cell(is_time ? reading.time[BEFORE] : NAN),
              real_cell(is_time ? reading.time[AFTER] : NAN), real_cell(estimate.low),
              real_cell(estimate.high), text_cell(obstacle ?: gate->warning));
}

void judge_gates(GArray *gates, const struct changes *changes, const struct judgement *judgement,
                 const struct selector *selector, struct result *result)
{
    struct table *table = result_add_table(result, &gate_table);
    for (size_t i = 0; i < gates->len; i++)
        judge_gate(&g_array_index(gates, struct gate, i), changes, judgement, selector, table);
}
