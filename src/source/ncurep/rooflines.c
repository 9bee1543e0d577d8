#include "source/ncurep/rooflines.h"

#include "source/ncurep/layout.h"

#include <math.h>

enum { ITEM_ROOFLINE = 6, CHART_CEILING = 4, CHART_POINT };
enum { ENTRY_WORK = 1, ENTRY_TRAFFIC, ENTRY_OPTIONS, OPTIONS_LABEL = 1 };
enum { RATE_PER_SECOND = 2, RATE_PER_CYCLE, PER_CYCLE_TERM = 1, PER_CYCLE_CLOCK };
enum { MOST_POINTS = 400 }; /* real results have little over a hundred */

struct chart_walk {
    const struct ncu_result *result;
    struct strings *strings;
    uint64_t capability;
    GArray *points;
};

/** Its metric is 0 if the reference is for other GPUs. */
static struct ncu_rate look_up(const struct chart_walk *walk, struct protobuf reference)
{
    uint32_t name = ncu_intern(walk->strings, ncu_referenced_name(walk->result, walk->strings,
                                                                  walk->capability, reference));
    const struct ncu_metric *metric = keys_lookup(&walk->result->metrics, KEY(name));
    return (struct ncu_rate){name,
                             metric && ncu_is_number(metric->value) ? metric->value.real : NAN};
}

/** A rate is one metric, or a sum of metrics for each cycle times a clock. */
static struct ncu_rate evaluate(const struct chart_walk *walk, struct protobuf entry, uint32_t part)
{
    struct protobuf rate = protobuf_child(entry, part),
                    per_cycle = protobuf_child(rate, RATE_PER_CYCLE);
    if (!protobuf_size(per_cycle))
        return look_up(walk, protobuf_child(rate, RATE_PER_SECOND));
    struct ncu_rate sum = {0};
    for (struct protobuf rest = per_cycle, reference;
         protobuf_next_child(&rest, PER_CYCLE_TERM, &reference);) {
        struct ncu_rate term = look_up(walk, reference);
        if (term.metric)
            sum = (struct ncu_rate){sum.metric ?: term.metric, sum.value + term.value};
    }
    sum.value *= sum.metric ? look_up(walk, protobuf_child(per_cycle, PER_CYCLE_CLOCK)).value : NAN;
    return sum;
}

static void add_chart(struct chart_walk *walk, struct protobuf chart)
{
    struct protobuf ceilings = chart, ceiling, entry;
    while (walk->points->len < MOST_POINTS && protobuf_next_child(&chart, CHART_POINT, &entry) &&
           protobuf_next_child(&ceilings, CHART_CEILING, &ceiling)) {
        struct protobuf label = protobuf_child(protobuf_child(entry, ENTRY_OPTIONS), OPTIONS_LABEL);
        struct ncu_roofline_point point = {
            ncu_intern(walk->strings, label), evaluate(walk, entry, ENTRY_WORK),
            evaluate(walk, entry, ENTRY_TRAFFIC), evaluate(walk, ceiling, ENTRY_WORK),
            evaluate(walk, ceiling, ENTRY_TRAFFIC)};
        g_array_append_val(walk->points, point);
    }
}

GArray *ncu_roofline_points(const struct ncu_result *result, struct strings *strings,
                            uint64_t capability)
{
    struct chart_walk walk = {result, strings, capability,
                              g_array_new(FALSE, FALSE, sizeof(struct ncu_roofline_point))};
    struct protobuf sections = result->message, section, body, item;
    while (protobuf_next_child(&sections, RESULT_SECTION, &section))
        while (protobuf_next_child(&section, SECTION_BODY, &body))
            while (protobuf_next_child(&body, BODY_ITEM, &item))
                if (ncu_fits(capability, protobuf_child(item, ITEM_FILTER)))
                    add_chart(&walk, protobuf_child(item, ITEM_ROOFLINE));
    return walk.points;
}
