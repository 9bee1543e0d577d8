#include "reports/iterations/phrases.h"

#include "base/units.h"
#include "reports/why/verdict.h"

#define TIME(ns) readable_duration((double)(ns)).text
#define COUNT(count) readable_count((int64_t)(count)).text

static void append_warm_up(GString *text, const struct loop *loop, const struct pace *pace)
{
    int64_t time = loop->iterations[pace->warm_up].time.start - loop->iterations->time.start;
    if (pace->warm_up == 1)
        g_string_append_printf(text, " The first is warm-up, and takes %s.", TIME(time));
    else if (pace->warm_up)
        g_string_append_printf(text, " The first %s are warm-up, and take %s together.",
                               COUNT(pace->warm_up), TIME(time));
}

static void append_outliers(GString *text, const struct loop *loop, const struct pace *pace)
{
    int64_t lost = 0;
    size_t slow = 0;
    for (size_t i = 0; i < loop->count; i++) {
        int64_t excess = iteration_length(loop, i) - iteration_length(loop, pace->usual[i]);
        slow += pace->is_outlier[i] && excess > 0;
        lost += pace->is_outlier[i] ? MAX(excess, 0) : 0;
    }
    if (slow)
        g_string_append_printf(text, " %s slow outlier%s %s more than usual.", COUNT(slow),
                               slow == 1 ? " takes" : "s together take", TIME(lost));
}

char *describe_loop(const struct loop *loop, const struct pace *pace)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s iteration%s, marked by %s", COUNT(loop->count),
                    loop->count == 1 ? "" : "s", loop->title);
    if (loop->iterations->first.row == NO_ROW)
        g_string_append(text, " and timed on the CPU");
    if (pace->end - pace->warm_up > 1)
        g_string_append_printf(
            text, ". The median one takes %s, the mean is %s, and they range from %s to %s.",
            TIME(pace->median), TIME(pace->mean), TIME(pace->least), TIME(pace->most));
    else
        g_string_append_printf(text, ". One takes %s.", TIME(pace->median));
    append_warm_up(text, loop, pace);
    if (pace->change)
        g_string_append_printf(text, " The pace changes at iteration %zu, from %s to %s%s.",
                               pace->change, TIME(pace->early), TIME(pace->late),
                               MIN(pace->early, pace->late) < MAX(pace->early, pace->late) / 4 * 3
                                   ? ", so these may be two loops"
                                   : "");
    else if (pace->drifts)
        g_string_append_printf(text, " They get %s, from %s in the first fifth to %s in the last.",
                               pace->late < pace->early ? "shorter" : "longer", TIME(pace->early),
                               TIME(pace->late));
    append_outliers(text, loop, pace);
    return g_string_free(text, FALSE);
}

char *describe_delay(const struct loop *loop, const struct delay *delay)
{
    int64_t excess =
        iteration_length(loop, delay->iteration) - iteration_length(loop, delay->usual);
    const char *more = excess > 0 ? "more" : "less";
    if (!delay->name)
        return NULL;
    g_autofree char *name = spoken_name(delay->name, delay->source);
    if (delay->source == FROM_NOTHING)
        return g_strdup_printf("%s %s in %s %s", TIME(delay->of_cause), more,
                               cause_phrase(delay->cause), name);
    if (delay->of_activity >= delay->of_cause - delay->of_cause / 10)
        return g_strdup_printf("%s %s in %s: %s", TIME(delay->of_cause), more,
                               cause_phrase(delay->cause), name);
    return g_strdup_printf("%s %s in %s, led by %s with %s", TIME(delay->of_cause), more,
                           cause_phrase(delay->cause), name, TIME(delay->of_activity));
}

char *describe_period(const struct loop *loop, const struct period *period)
{
    if (!period->is_nested)
        return g_strdup("another loop");
    return period->count > loop->count
               ? g_strdup_printf("about %s in each iteration",
                                 COUNT((period->count + loop->count / 2) / loop->count))
               : g_strdup_printf("one for about every %s iterations",
                                 COUNT((loop->count + period->count / 2) / period->count));
}
