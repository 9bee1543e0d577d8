#include "import/ncu/roofline.h"

#include "source/ncurep/rooflines.h"

#include <string.h>

#define TENSOR_PATH "_ops_path_tensor_"

/* No real rate comes near these, and between them every ratio is finite. */
#define LEAST_RATE 1e-6
#define MOST_RATE 1e30

enum { FIRST_VOLTA = 70, LAST_VOLTA = 72 };

/** The charts' labels differ between sections and releases, and the metrics' names do not. */
static enum arithmetic arithmetic_of(const char *metric)
{
    return strstr(metric, "_tensor")          ? ARITHMETIC_TENSOR
           : strstr(metric, "_executed_op_f") ? ARITHMETIC_FP32
           : strstr(metric, "_executed_op_d") ? ARITHMETIC_FP64
           : strstr(metric, "_executed_op_h") ? ARITHMETIC_FP16
                                              : ARITHMETIC_OTHER;
}

static enum memory_level level_of(const char *metric)
{
    return strstr(metric, "dram__")    ? LEVEL_DRAM
           : strstr(metric, "lts__")   ? LEVEL_L2
           : strstr(metric, "l1tex__") ? LEVEL_L1
                                       : LEVEL_OTHER;
}

/** "op_hgmma_src_bf16_dst_fp32_sparsity_on" is "tensor bf16 to fp32 sparse (hgmma)". */
static char *tensor_precision(const char *metric)
{
    const char *path =
        strstr(metric, TENSOR_PATH) ? strstr(metric, TENSOR_PATH) + strlen(TENSOR_PATH) : "";
    g_autofree char *stem = g_strndup(path, strcspn(path, "."));
    g_auto(GStrv) words = g_strsplit(stem, "_", -1);
    GString *name = g_string_new("tensor");
    const char *instruction = NULL, *joint = " ";
    for (char **word = words; *word; word++) {
        if (g_str_equal(*word, "op") && word[1]) {
            instruction = *++word;
        } else if (g_str_equal(*word, "sparsity") && word[1]) {
            g_string_append(name, g_str_equal(*++word, "on") ? " sparse" : "");
        } else if (g_str_equal(*word, "dst")) {
            joint = " to ";
        } else if (!g_str_equal(*word, "src")) {
            g_string_append(g_string_append(name, joint), *word);
            joint = "/";
        }
    }
    if (instruction)
        g_string_append_printf(name, " (%s)", instruction);
    return g_string_free(name, FALSE);
}

static uint32_t precision_of(struct strings *strings, const struct ncu_roofline_point *point)
{
    static const char *const names[] = {"fp32", "fp64", "fp16"};
    const char *metric = strings_get(strings, point->work.metric);
    enum arithmetic arithmetic = arithmetic_of(metric);
    if (arithmetic == ARITHMETIC_OTHER)
        return point->label ?: point->work.metric;
    g_autofree char *name =
        arithmetic == ARITHMETIC_TENSOR ? tensor_precision(metric) : g_strdup(names[arithmetic]);
    return strings_add(strings, name);
}

static bool is_rate(double value)
{
    return value >= LEAST_RATE && value <= MOST_RATE;
}

static bool is_measured(const struct launch_import *import, const struct ncu_roofline_point *point)
{
    const struct trace *trace = import->trace;
    const char *work = trace_text(trace, point->work.metric);
    /* Early charts count tensor instructions, which tell the operations only on Volta. */
    if (strstr(work, "_pipe_tensor") &&
        (import->launch->capability < FIRST_VOLTA || import->launch->capability > LAST_VOLTA))
        return false;
    return (point->work.value == 0 || is_rate(point->work.value)) &&
           (point->traffic.value == 0 || is_rate(point->traffic.value)) &&
           is_rate(point->peak_work.value) && is_rate(point->peak_traffic.value) &&
           arithmetic_of(work) == arithmetic_of(trace_text(trace, point->peak_work.metric)) &&
           level_of(trace_text(trace, point->traffic.metric)) ==
               level_of(trace_text(trace, point->peak_traffic.metric));
}

/**
 * From Hopper on, a chart also adds up each type's instructions, under the peak of the fastest
 * sparse one. That would show the same work twice, and far from a roof that it cannot reach.
 */
static bool is_sum_of_others(const struct trace *trace, const GArray *all, const char *metric)
{
    const char *types = strstr(metric, TENSOR_PATH "src_");
    if (!types || strstr(metric, "_sparsity_"))
        return false;
    types += strlen(TENSOR_PATH);
    g_autofree char *source =
        g_strndup(types, strlen("src_") + strcspn(types + strlen("src_"), "_."));
    for (size_t i = 0; i < all->len; i++) {
        const struct ncu_rate *work = &g_array_index(all, struct ncu_roofline_point, i).work;
        const char *other = trace_text(trace, work->metric);
        if (work->value > 0 && strstr(other, source) &&
            (strstr(other, "_sparsity_") || strstr(other, TENSOR_PATH "op_")))
            return true;
    }
    return false;
}

/** The overview and the hierarchical charts both have FP32 and FP64 against DRAM. */
static void add_once(struct roofline *roofline, const struct roofline_point *point)
{
    roofline->points = roofline->points ?: g_array_new(FALSE, FALSE, sizeof *point);
    for (size_t i = 0; i < roofline->points->len; i++) {
        const struct roofline_point *known =
            &g_array_index(roofline->points, struct roofline_point, i);
        if (known->precision == point->precision && known->level == point->level)
            return;
    }
    g_array_append_vals(roofline->points, point, 1);
}

void import_roofline(struct launch_import *import)
{
    struct trace *trace = import->trace;
    struct roofline *roofline = &import->launch->roofline;
    g_autoptr(GArray) all =
        ncu_roofline_points(import->stored, trace->strings, MAX(import->launch->capability, 0));
    for (size_t i = 0; i < all->len; i++) {
        const struct ncu_roofline_point *point = &g_array_index(all, struct ncu_roofline_point, i);
        const char *metric = trace_text(trace, point->work.metric);
        if (!is_measured(import, point))
            continue;
        roofline->measured |= BIT(arithmetic_of(metric));
        if (point->work.value > 0 && !is_sum_of_others(trace, all, metric))
            add_once(roofline,
                     &(struct roofline_point){precision_of(trace->strings, point),
                                              level_of(trace_text(trace, point->traffic.metric)),
                                              point->work.value, point->peak_work.value,
                                              point->traffic.value, point->peak_traffic.value});
    }
}
