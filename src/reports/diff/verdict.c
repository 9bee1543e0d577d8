#include "reports/diff/verdict.h"

#include "reports/why/verdict.h"

#include <string.h>

#define TIME(ns) readable_duration(ns).text
#define COUNT(count) readable_count((int64_t)(count)).text

enum { MOST_NAMED = 3 };
#define LEAST_SHARE 0.1 /* of the whole change, for a cause or class to be named */
#define NEARLY_ALL 0.9  /* of a cause's change, for an item to stand for it */
#define LEAST_LEAD 0.25 /* of that, for an item to be named */

static const struct table_spec verdict_table = {
    "verdict", NULL, NULL,
    (const struct column[]){
        {"outcome", COLUMN_TEXT, "slower, faster or no_clear_change", .flags = MACHINES_ONLY},
        {"measure", COLUMN_TEXT, "wall, iteration, duration or gpu_active", .flags = MACHINES_ONLY},
        {"change_pct", COLUMN_PERCENT, .flags = MACHINES_ONLY},
        {"low_pct", COLUMN_PERCENT, "The 95% interval, if it has one", .flags = MACHINES_ONLY},
        {"high_pct", COLUMN_PERCENT, .flags = MACHINES_ONLY},
        {"before_ns", COLUMN_DURATION, .flags = MACHINES_ONLY},
        {"after_ns", COLUMN_DURATION, .flags = MACHINES_ONLY},
        {"before_iterations", COLUMN_COUNT, .flags = MACHINES_ONLY},
        {"after_iterations", COLUMN_COUNT, .flags = MACHINES_ONLY},
        {"before_marker", COLUMN_TEXT, .flags = MACHINES_ONLY},
        {"after_marker", COLUMN_TEXT, .flags = MACHINES_ONLY},
        {"verdict", COLUMN_TEXT, .flags = PARAGRAPH},
        {0}},
    TABLE_LIST | TABLE_WHOLE};

static struct label signed_percent(double percent)
{
    struct label label;
    g_snprintf(label.text, sizeof label.text, "%s%.20s%%", percent >= 0.05 ? "+" : "",
               decimal_rounded(percent, fabs(percent) < 100).text);
    return label;
}

struct label describe_interval(struct estimate estimate)
{
    struct label label;
    if (isinf(estimate.high))
        g_snprintf(label.text, sizeof label.text, "%.24s or more",
                   signed_percent(estimate.low).text);
    else
        g_snprintf(label.text, sizeof label.text, "%.24s to %.24s",
                   signed_percent(estimate.low).text, signed_percent(estimate.high).text);
    return label;
}

char *describe_growth(const struct growth *growth)
{
    return g_strdup_printf("%s%% %s", decimal_rounded(fabs(growth->estimate.percent), 1).text,
                           growth->estimate.percent > 0 ? "slower" : "faster");
}

/** "an iteration takes 2 ms against 1 ms before (+100.0%; 95% interval +90.0% to +110.0%)" */
static void append_growth(GString *text, const char *subject, const struct growth *growth,
                          bool with_percent)
{
    struct estimate estimate = growth->estimate;
    g_string_append_printf(text, "%s %s against %s before (", subject, TIME(growth->after),
                           TIME(growth->before));
    if (with_percent && !isnan(estimate.percent))
        g_string_append_printf(text, "%s; ", signed_percent(estimate.percent).text);
    if (isnan(estimate.margin))
        g_string_append(text, "measured once).");
    else
        g_string_append_printf(text, "95%% interval %s).", describe_interval(estimate).text);
}

static const char *subject_of(const struct side *before, const struct judgement *judgement)
{
    const struct kernel_pairs *pairs = judgement->pairs;
    if (pairs->pairs->len > 1)
        return "one launch of each paired kernel takes";
    if (pairs->pairs->len)
        return count_unpaired(pairs, BEFORE) + count_unpaired(pairs, AFTER)
                   ? "the one paired kernel takes"
                   : "the kernel takes";
    if (g_str_equal(judgement->measure, "gpu_active"))
        return "no kernels pair, and the profiled launches take";
    return is_per_iteration(judgement) ? "an iteration takes"
           : before->steps             ? "a step takes"
                                       : "the window takes";
}

static struct label describe_unpaired(const struct kernel_pairs *pairs, size_t side)
{
    double time = unpaired_time(pairs, side);
    return isnan(time) ? (struct label){"an unknown time"} : readable_duration(time);
}

static void append_headline(GString *text, const struct side *before,
                            const struct judgement *judgement)
{
    const struct growth *growth = &judgement->growth;
    const struct kernel_pairs *pairs = judgement->pairs;
    g_autofree char *headline =
        growth->is_clear ? describe_growth(growth)
                         : g_strdup(is_mostly_unpaired(pairs)
                                        ? "No verdict, as most time is in kernels without a partner"
                                        : "No clear change");
    g_string_append_printf(text, "%s: ", headline);
    append_growth(text, subject_of(before, judgement), growth, !growth->is_clear);
    if (pairs->pairs->len && count_unpaired(pairs, BEFORE) + count_unpaired(pairs, AFTER))
        g_string_append_printf(text, " The unpaired ones take %s before and %s after.",
                               describe_unpaired(pairs, BEFORE).text,
                               describe_unpaired(pairs, AFTER).text);
}

/* What explains it. */

/** Positions of the largest few `values` with the sign of `whole` and enough of its size. */
static size_t find_leaders(const double *values, size_t count, double whole,
                           size_t leaders[MOST_NAMED])
{
    size_t found = 0;
    for (; found < MOST_NAMED; found++) {
        size_t best = count;
        for (size_t i = 0; i < count; i++) {
            bool is_taken = false;
            for (size_t known = 0; known < found; known++)
                is_taken |= leaders[known] == i;
            if (!is_taken && values[i] / whole >= LEAST_SHARE &&
                (best == count || fabs(values[i]) > fabs(values[best])))
                best = i;
        }
        if (best == count)
            break;
        leaders[found] = best;
    }
    return found;
}

/** Time that only went from one name to another would make any of them look like a cause. */
static bool is_mostly_exchange(double net, double against)
{
    return fabs(against) > fabs(net);
}

/** The item's row among the kernels or calls; or NULL. */
static const struct name_change *row_of(const struct changes *changes,
                                        const struct path_change *item)
{
    if (item->source != FROM_WORK && item->source != FROM_CALL)
        return NULL;
    return find_name_change(changes, item->source == FROM_WORK ? SECTION_KERNELS : SECTION_CALLS,
                            item->name);
}

/** Work can come onto the path, or leave it, without having changed itself. */
static bool only_moved(const struct changes *changes, const struct path_change *item)
{
    const struct name_change *work = item->source == FROM_WORK ? row_of(changes, item) : NULL;
    return work && change_in(joint_amounts(work)) / change_in(item->amounts) < LEAST_LEAD;
}

static bool is_noise(const struct changes *changes, const struct path_change *item)
{
    const struct name_change *row = row_of(changes, item);
    return row && !has_clearly_changed(row) && !only_moved(changes, item);
}

/** Or NULL. */
static const struct path_change *leading_item(const struct changes *changes, enum cause cause)
{
    const struct path_change *best = NULL;
    double whole = change_in(changes->causes[cause]), most = LEAST_LEAD, against = 0;
    for (uint32_t i = 0; i < changes->path.count; i++) {
        const struct path_change *own = keys_value(&changes->path, i);
        double share = own->cause == cause ? change_in(own->amounts) / whole : 0;
        against += MIN(share, 0);
        best = share > most ? own : best;
        most = MAX(most, share);
    }
    return !best || is_mostly_exchange(1, against) || is_noise(changes, best) ? NULL : best;
}

static void append_cause(GString *text, const struct changes *changes, enum cause cause)
{
    double change = change_in(changes->causes[cause]);
    g_string_append_printf(text, "%s %s in %s", TIME(fabs(change)), change > 0 ? "more" : "less",
                           cause_phrase(cause));
    if (cause == CAUSE_COMMUNICATION) {
        g_string_append(text, ", which includes waiting for other GPUs or ranks");
        return;
    }
    const struct path_change *item = leading_item(changes, cause);
    if (!item)
        return;
    g_autofree char *name = spoken_name(item->name, item->source);
    double own = change_in(item->amounts);
    if (item->source == FROM_NOTHING) {
        /* Such a name is a remark in brackets. */
        if (own / change >= NEARLY_ALL)
            g_string_append_printf(text, " %s", name);
        return;
    }
    if (only_moved(changes, item))
        g_string_append_printf(text, " (%s is waited for %s, and is no %s itself)", name,
                               own > 0 ? "more" : "less", own > 0 ? "slower" : "faster");
    else if (fabs(own / change - 1) <= 1 - NEARLY_ALL)
        g_string_append_printf(text, " (%s)", name);
    else
        g_string_append_printf(text, " (led by %s with %s)", name, TIME(fabs(own)));
}

static void append_path(GString *text, const struct changes *changes, double whole)
{
    double by_cause[CAUSES];
    size_t leaders[MOST_NAMED];
    for (enum cause cause = 0; cause < CAUSES; cause++)
        by_cause[cause] = change_in(changes->causes[cause]);
    size_t count = find_leaders(by_cause, CAUSES, whole, leaders);
    if (!count)
        return;
    g_string_append(text, " The critical path");
    if (changes->path_ranks[AFTER] != NO_VALUE)
        g_string_append_printf(text, " of rank %" G_GINT64_FORMAT ", which waits least,",
                               changes->path_ranks[AFTER]);
    for (size_t i = 0; i < count; i++)
        append_cause(g_string_append(text, i ? "; " : " has "), changes, leaders[i]);
    if (find_leaders(by_cause, CAUSES, -whole, leaders))
        append_cause(g_string_append(text, "; but "), changes, leaders[0]);
    g_string_append_c(text, '.');
}

static void append_classes(GString *text, const struct changes *changes, double whole)
{
    const struct class_change *classes = (const struct class_change *)changes->classes.values;
    g_autofree double *clear = g_new(double, changes->classes.count + 1);
    double net = 0, against = 0;
    for (uint32_t i = 0; i < changes->classes.count; i++) {
        double change = change_in(classes[i].amounts);
        clear[i] = classes[i].beyond_noise / change >= 0.5 ? change : 0;
        net += change;
        against += change * whole < 0 ? change : 0;
    }
    if (is_mostly_exchange(net, against))
        return;
    size_t leaders[MOST_NAMED], count = find_leaders(clear, changes->classes.count, whole, leaders);
    if (count == 1 && strcmp(classes[*leaders].name, "other") == 0)
        return;
    int64_t gpus = side_count(changes->sides[AFTER], "cards");
    for (size_t i = 0; i < count; i++) {
        if (!i && gpus > 1)
            g_string_append_printf(text, " By class, the %s GPUs together spend ", COUNT(gpus));
        else
            g_string_append(text, i ? "; " : " By class, the GPU spends ");
        const char *name = classes[leaders[i]].name;
        g_string_append_printf(text, "%s %s in %s%s", TIME(fabs(clear[leaders[i]])),
                               whole > 0 ? "more" : "less", name,
                               strcmp(name, "communication") == 0 ? ", waiting included"
                               : strcmp(name, "other") == 0       ? " kernels"
                                                                  : "");
    }
    g_string_append(text, count ? "." : "");
}

/* What the headline leaves out. */

static void append_loop(GString *text, struct side *const sides[SIDES],
                        const struct judgement *judgement)
{
    const struct side_loop *before = &sides[BEFORE]->loop, *after = &sides[AFTER]->loop;
    if (judgement->loop_obstacle) {
        if (before->marker || after->marker)
            g_string_append_printf(text, " Iterations are not compared, as %s.",
                                   judgement->loop_obstacle);
        return;
    }
    if (before->held == after->held)
        g_string_append_printf(text, " Each side holds %s iteration%s", COUNT(before->held),
                               before->held == 1 ? "" : "s");
    else
        g_string_append_printf(text, " There are %s iterations before and %s after",
                               COUNT(before->held), COUNT(after->held));
    g_string_append_printf(text, ", marked by %s", before->title);
    if (strcmp(before->marker, after->marker) != 0)
        g_string_append_printf(text, " before, but by %s after", after->title);
    bool disagrees = judgement->iteration.is_clear &&
                     judgement->iteration.estimate.percent * judgement->wall.estimate.percent < 0;
    if (!is_per_iteration(judgement))
        append_growth(text, disagrees ? "; but a steady one takes" : "; a steady one takes",
                      &judgement->iteration, true);
    else if (!sides[BEFORE]->is_steady && !sides[BEFORE]->steps)
        g_string_append_printf(text, "; the window takes %s against %s before.",
                               TIME(judgement->wall.after), TIME(judgement->wall.before));
    else
        g_string_append_c(text, '.');
}

static char *describe(struct side *const sides[SIDES], const struct judgement *judgement,
                      const struct changes *explaining)
{
    GString *text = g_string_new(NULL);
    append_headline(text, sides[BEFORE], judgement);
    if (judgement->rank_obstacle)
        g_string_append_printf(text, " The sides are not alike: %s.", judgement->rank_obstacle);
    if (judgement->growth.is_clear) {
        double whole = judgement->growth.after - judgement->growth.before;
        append_path(text, explaining, whole);
        if (!judgement->rank_obstacle)
            append_classes(text, explaining, whole);
    }
    append_loop(text, sides, judgement);
    return g_string_free(text, FALSE);
}

void add_diff_verdict(struct result *result, struct side *const sides[SIDES],
                      const struct judgement *judgement, const struct changes *explaining)
{
    const struct side_loop *before = &sides[BEFORE]->loop, *after = &sides[AFTER]->loop;
    const struct growth *growth = &judgement->growth;
    struct estimate estimate = growth->estimate;
    g_autofree char *text = describe(sides, judgement, explaining);
    TABLE_ADD(result_add_table(result, &verdict_table),
              text_cell(!growth->is_clear      ? "no_clear_change"
                        : estimate.percent > 0 ? "slower"
                                               : "faster"),
              text_cell(judgement->measure), real_cell(estimate.percent), real_cell(estimate.low),
              real_cell(estimate.high), real_cell(growth->before), real_cell(growth->after),
              integer_cell(before->held ?: NO_VALUE), integer_cell(after->held ?: NO_VALUE),
              text_cell(before->marker), text_cell(after->marker), text_cell(text));
    if (judgement->counts_differ)
        result_note(result,
                    "the sides hold different numbers of iterations, %s before and %s after, so "
                    "their totals are of different amounts of work; --per-iteration divides them",
                    COUNT(before->held), COUNT(after->held));
}
