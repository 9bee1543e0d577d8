#include "import/nsys/metric_units.h"

#include "model/builder.h"

#include <inttypes.h>
#include <string.h>

/** The metrics of NVIDIA's own sets that are percentages, as older releases name them. */
#define PERCENTAGES                                                                           \
    "^(.* Active|SM Issue|.* In Flight|(Active SM Unused|Idle SM Unused|Unallocated) Warp.*|" \
    "(DRAM|PCIe) (Read|Write|RX|TX) (Throughput|Bandwidth)|NVLink [RT]X .* (Protocol|User) Data)$"

/** Newer releases end a name with its unit: "SMs Active [Throughput %]". */
static char *stated_unit(const char *name)
{
    const char *bracket = strrchr(name, '[');
    if (!bracket || !g_str_has_suffix(name, "]"))
        return NULL;
    return g_str_has_suffix(name, "%]") ? g_strdup("%")
                                        : g_strndup(bracket + 1, strlen(bracket) - 2);
}

struct counter *build_metric(struct trace *trace, enum counter_source source, int64_t type_id,
                             int64_t metric_id, uint32_t name)
{
    g_autofree char *numbered = g_strdup_printf("metric %" PRId64, metric_id);
    return build_counter(trace,
                         &(struct counter){source, name ?: strings_add(trace->strings, numbered),
                                           source == COUNTER_GPU ? type_id & 0xff : NO_VALUE,
                                           type_id, metric_id, .end = NO_VALUE});
}

bool is_clock_metric(const char *name)
{
    return g_regex_match_simple("Clock Frequency( \\[MHz\\])?$", name, G_REGEX_CASELESS, 0);
}

void settle_metric_unit(struct trace *trace, struct counter *counter, struct value_range values)
{
    enum { MOST_MEGAHERTZ = 100000, MOST_PERCENT = 255 }; /* a sampled share can overshoot */
    const char *name = trace_text(trace, counter->name);
    g_autofree char *stated = stated_unit(name);
    const char *unit = stated;
    if (is_clock_metric(name)) {
        /* The MHz in a name are those of NVIDIA's viewer; the samples are in Hz. */
        if (values.least < 0 || values.most > MOST_MEGAHERTZ)
            unit = "Hz";
    } else if (!stated && g_regex_match_simple(PERCENTAGES, name, G_REGEX_CASELESS, 0) &&
               values.least >= 0 && values.most <= MOST_PERCENT) {
        unit = "%";
    }
    counter->unit = strings_add(trace->strings, unit ?: "");
}
