#include "import/ncu/sections.h"

#include "source/ncurep/messages.h"
#include "source/ncurep/rows.h"

#include <math.h>
#include <string.h>

static void import_instances(struct launch_import *import, const struct ncu_metric *metric)
{
    struct protobuf rest = metric->instances;
    for (struct ncu_instance stored; ncu_next_instance(&rest, &stored);) {
        struct instance instance = {metric->name,
                                    ncu_intern(import->trace->strings, stored.key.text),
                                    stored_integer(stored.key), stored.value.real};
        /* A lone instance repeats the metric's value. */
        if (ncu_is_number(stored.value) && (instance.name || metric->instance_count > 1))
            g_array_append_val(import->launch->instances, instance);
    }
}

static struct advice advice_of(const struct ncu_message *message)
{
    static const enum advice_sort sorts[] = {[NCU_WARNING] = ADVICE_WARNING,
                                             [NCU_ERROR] = ADVICE_ERROR,
                                             [NCU_OPTIMISATION] = ADVICE_OPTIMISATION};
    return (struct advice){message->section,
                           message->rule,
                           message->title,
                           message->text,
                           message->sort < G_N_ELEMENTS(sorts) ? sorts[message->sort]
                                                               : ADVICE_INFORMATION,
                           isfinite(message->speedup_pct) ? message->speedup_pct : NAN,
                           message->speedup_sort != NCU_GLOBAL_SPEEDUP};
}

void import_sections(struct launch_import *import)
{
    struct profiled_launch *launch = import->launch;
    struct strings *strings = import->trace->strings;
    for (size_t i = 0; i < import->stored->metrics.count; i++) {
        const struct ncu_metric *metric = ncu_metric_at(import->stored, i);
        /* Samples have places of their own in the model. */
        if (metric->instance_count && !metric->is_timed &&
            !strstr(strings_get(strings, metric->name), "_pcsamp_"))
            import_instances(import, metric);
    }
    g_autoptr(GArray) rows = ncu_rows(import->stored, strings, MAX(launch->capability, 0));
    for (size_t i = 0; i < rows->len; i++) {
        const struct ncu_row *row = &g_array_index(rows, struct ncu_row, i);
        struct section_row detail = {row->section, row->table, row->label, row->metric,
                                     row->shows_instances};
        g_array_append_val(launch->details, detail);
    }
    g_autoptr(GArray) messages = ncu_messages(import->stored, strings);
    for (size_t i = 0; i < messages->len; i++) {
        struct advice advice = advice_of(&g_array_index(messages, struct ncu_message, i));
        g_array_append_val(launch->advice, advice);
    }
}
