#include "import/nsys/metric_units.h"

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

static bool stays_within(const struct counter *counter, double least, double most)
{
    for (size_t i = 0; i < counter->count; i++)
        if (counter->value[i] < least || counter->value[i] > most)
            return false;
    return true;
}

/** Some releases export a clock's 32 bits as signed, so that one above 2.147 GHz is negative. */
static void unwrap_clock(struct counter *counter)
{
    for (size_t i = 0; i < counter->count; i++)
        if (counter->value[i] < 0 && counter->value[i] >= INT32_MIN)
            counter->value[i] += 0x1p32;
}

void settle_metric_unit(struct trace *trace, struct counter *counter)
{
    enum { MOST_MEGAHERTZ = 100000, MOST_PERCENT = 255 }; /* a sampled share can overshoot */
    const char *name = trace_text(trace, counter->name);
    g_autofree char *stated = stated_unit(name);
    const char *unit = stated;
    if (g_regex_match_simple("Clock Frequency( \\[MHz\\])?$", name, G_REGEX_CASELESS, 0)) {
        unwrap_clock(counter);
        /* The MHz in a name are those of NVIDIA's viewer; the samples are in Hz. */
        if (!stays_within(counter, 0, MOST_MEGAHERTZ))
            unit = "Hz";
    } else if (!stated && g_regex_match_simple(PERCENTAGES, name, G_REGEX_CASELESS, 0) &&
               stays_within(counter, 0, MOST_PERCENT)) {
        unit = "%";
    }
    counter->unit = strings_add(trace->strings, unit ?: "");
}
