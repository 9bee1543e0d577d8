/* What the text and the SVG charts share. */
#include "output/pm_chart.h"

#include "base/intervals.h"
#include "base/kernel_names.h"

#include <inttypes.h>
#include <string.h>

static const char *text_of(const struct table *table, size_t row, const char *column)
{
    struct cell cell = table_get(table, row, column);
    return cell.type == CELL_TEXT ? cell.text : "";
}

static struct interval interval_of(const struct table *table, size_t row)
{
    return (struct interval){table_get(table, row, "start_ns").integer,
                             table_get(table, row, "end_ns").integer};
}

static struct chart read_chart(const struct table *series, size_t row, const struct table *samples,
                               size_t first)
{
    struct chart chart = {text_of(series, row, "metric"),
                          text_of(series, row, "label"),
                          text_of(series, row, "unit"),
                          text_of(series, row, "group"),
                          cell_number(table_get(series, row, "mean")),
                          INFINITY,
                          -INFINITY,
                          interval_of(series, row),
                          samples,
                          first,
                          (size_t)table_get(series, row, "samples").integer};
    size_t value = table_column(samples, "value");
    for (size_t i = first; i < first + chart.count; i++) {
        chart.least = fmin(chart.least, cell_number(table_cell(samples, i, value)));
        chart.most = fmax(chart.most, cell_number(table_cell(samples, i, value)));
    }
    return chart;
}

static void chart_stack_deinit(void *pointer)
{
    struct chart_stack *stack = pointer;
    g_array_unref(stack->charts);
    g_free(stack->title);
    g_free(stack->subtitle);
}

static void name_stack(struct chart_stack *stack, const struct table *results, size_t row)
{
    const struct chart *charts = (struct chart *)stack->charts->data;
    int64_t shortest = INT64_MAX, longest = 0;
    for (size_t i = 0; i < stack->charts->len; i++) {
        shortest = MIN(shortest, interval_length(charts[i].run));
        longest = MAX(longest, interval_length(charts[i].run));
    }
    struct label from = readable_duration((double)shortest),
                 to = readable_duration((double)longest);
    bool differs = strcmp(from.text, to.text) != 0;
    const char *device = text_of(results, row, "device");
    g_autofree char *name = short_kernel_name(text_of(results, row, "full_name"));
    stack->title =
        g_strdup_printf("Result %" PRId64 ": %s", table_get(results, row, "result").integer, name);
    stack->subtitle = g_strconcat("ran for ", from.text, differs ? " to " : "",
                                  differs ? to.text : "", *device ? " on " : "", device, NULL);
    stack->axis_title =
        charts[0].run.start ? "time on the common axis" : "time from the kernel's start";
}

GArray *chart_stacks(const struct result *result)
{
    const struct table *results = result_table(result, "results"),
                       *series = result_table(result, "series"),
                       *samples = result_table(result, "samples");
    GArray *stacks = g_array_new(FALSE, FALSE, sizeof(struct chart_stack));
    g_array_set_clear_func(stacks, chart_stack_deinit);
    for (size_t row = 0, series_row = 0, sample_row = 0; row < results->row_count; row++) {
        struct chart_stack stack = {.axis = {INT64_MAX, INT64_MIN},
                                    g_array_new(FALSE, FALSE, sizeof(struct chart))};
        for (int64_t i = 0; i < table_get(results, row, "series").integer; i++) {
            struct chart chart = read_chart(series, series_row++, samples, sample_row);
            sample_row += chart.count;
            stack.axis.start = MIN(stack.axis.start, interval_of(samples, chart.first).start);
            stack.axis.end = MAX(stack.axis.end, interval_of(samples, sample_row - 1).end);
            g_array_append_val(stack.charts, chart);
        }
        stack.axis.end = MAX(stack.axis.end, stack.axis.start + 1);
        name_stack(&stack, results, row);
        g_array_append_val(stacks, stack);
    }
    return stacks;
}

double axis_position(struct interval axis, int64_t time)
{
    return CLAMP((double)(time - axis.start) / (double)(axis.end - axis.start), 0, 1);
}

struct chart_column *chart_columns(const struct chart *chart, struct interval axis, size_t count)
{
    struct chart_column *columns = g_new0(struct chart_column, count);
    g_autofree double *covered = g_new0(double, count);
    for (size_t x = 0; x < count; x++)
        columns[x] = (struct chart_column){NAN, NAN};
    for (size_t row = chart->first; row < chart->first + chart->count; row++) {
        struct interval time = interval_of(chart->samples, row);
        double value = cell_number(table_get(chart->samples, row, "value")),
               left = axis_position(axis, time.start) * (double)count,
               right = axis_position(axis, MAX(time.end, time.start + 1)) * (double)count;
        for (size_t x = (size_t)left; x < count && (double)x < right; x++) {
            double share = fmin(right, (double)x + 1) - fmax(left, (double)x);
            if (share <= 0)
                continue;
            double weight = share / (covered[x] + share);
            columns[x].mean =
                covered[x] > 0 ? columns[x].mean * (1 - weight) + value * weight : value;
            columns[x].most = fmax(columns[x].most, value);
            covered[x] += share;
        }
    }
    return columns;
}

double chart_height(const struct chart *chart, double value)
{
    return chart->most > 0 && value > 0 ? fmin(value / chart->most, 1) : 0;
}

GArray *axis_ticks(struct interval axis, size_t most)
{
    int64_t least_step = (axis.end - axis.start) / (int64_t)MAX(most, 1) + 1, power = 1;
    while (5 * power < least_step)
        power *= 10;
    int64_t step = power >= least_step ? power : 2 * power >= least_step ? 2 * power : 5 * power;
    GArray *ticks = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (int64_t time = axis.start / step * step; time <= axis.end; time += step)
        if (time >= axis.start)
            g_array_append_val(ticks, time);
    return ticks;
}

struct label tick_label(int64_t time)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    int unit = 0;
    for (int64_t rest = time / 1000; rest && unit < 3; rest /= 1000)
        unit++;
    struct label label = decimal_shifted(time, 3 * unit);
    char *end = label.text + strlen(label.text);
    while (unit && end[-1] == '0')
        end--;
    end[end[-1] == '.' ? -1 : 0] = '\0';
    g_strlcat(label.text, time ? units[unit] : "", sizeof label.text);
    return label;
}

struct label value_label(double value)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T"};
    size_t prefix = 0;
    for (; fabs(value) >= 999.5 && fabs(value) < 1e15 && prefix + 1 < G_N_ELEMENTS(prefixes);
         prefix++)
        value /= 1000;
    struct label label;
    g_ascii_formatd(label.text, sizeof label.text, "%.3g", value);
    g_strlcat(label.text, prefixes[prefix], sizeof label.text);
    return label;
}
