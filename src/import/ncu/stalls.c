/* PC samples, which are keyed by the instruction's address. */
#include "import/ncu/launch.h"
#include "source/ncurep/ncurep.h"

#define STALL_PREFIX "smsp__pcsamp_warps_issue_stalled_"
#define NOT_ISSUED "_not_issued"

/** The instances of a metric that may be NULL. */
static struct protobuf instances_of(const struct ncu_metric *metric)
{
    return metric && !metric->is_timed ? metric->instances : (struct protobuf){0};
}

static bool next_count(struct protobuf *instances, int64_t *address, int64_t *count)
{
    for (struct ncu_instance instance; ncu_next_instance(instances, &instance);) {
        *address = stored_integer(instance.key);
        *count = stored_integer(instance.value);
        if (*address != NO_VALUE && *count > 0)
            return true;
    }
    return false;
}

static void add_samples(struct keys *stalls, int64_t address, uint32_t reason, int64_t samples)
{
    struct stall *stall = keys_at(stalls, KEY(address, reason));
    *stall = (struct stall){address, reason, add_saturating(stall->samples, samples), NO_VALUE,
                            NO_VALUE};
}

static void add_reason(struct launch_import *import, struct keys *stalls,
                       const struct ncu_metric *metric, bool adds_to_totals)
{
    const char *name = trace_text(import->trace, metric->name);
    uint32_t reason = strings_add(import->trace->strings, name + strlen(STALL_PREFIX));
    g_autofree char *twin_name = g_strconcat(name, NOT_ISSUED, NULL);
    const struct ncu_metric *twin = stored_metric(import, twin_name);
    int64_t address, count;
    for (struct protobuf rest = instances_of(metric);
         reason && next_count(&rest, &address, &count);) {
        add_samples(stalls, address, 0, adds_to_totals ? count : 0);
        add_samples(stalls, address, reason, count);
        if (twin)
            ((struct stall *)keys_at(stalls, KEY(address, reason)))->not_issued = 0;
    }
    for (struct protobuf rest = instances_of(twin); next_count(&rest, &address, &count);) {
        struct stall *stall = keys_lookup(stalls, KEY(address, reason));
        if (stall)
            stall->not_issued = count;
    }
}

static int compare_stalls(const void *first, const void *second)
{
    const struct stall *a = first, *b = second;
    return compare_integers(a->address, b->address)
               ?: compare_integers(a->reason != 0, b->reason != 0)
                      ?: compare_integers(b->samples, a->samples);
}

/** The functions are listed by address, so the first of several need not be the kernel. */
static int64_t find_kernel_address(const struct launch_import *import)
{
    const struct ncu_metric *functions = stored_metric(import, "launch__function_pcs");
    struct protobuf addresses = instances_of(functions);
    struct ncu_instance first;
    if (!ncu_next_instance(&addresses, &first))
        return stored_scalar(import, "launch__function_pcs");
    return functions->instance_count > 1 ? NO_VALUE : stored_integer(first.value);
}

static int compare_instructions(const void *first, const void *second)
{
    return compare_integers(((const struct instruction *)first)->address,
                            ((const struct instruction *)second)->address);
}

/** Those with samples, and those that ran without getting one. */
static void list_instructions(const struct launch_import *import, const struct keys *stalls)
{
    int64_t kernel = find_kernel_address(import), module = (int64_t)ncu_module_of(import->stored);
    GArray *list = code_add_launch(import->trace->profile->code, module, kernel)->instructions;
    if (!stalls->count)
        return;
    struct protobuf executions = instances_of(stored_metric(import, "inst_executed"));
    for (int64_t address, count; next_count(&executions, &address, &count);)
        if (!keys_lookup(stalls, KEY(address, 0)))
            g_array_append_vals(list, &(struct instruction){address, count, NO_PLACE}, 1);
    for (uint32_t i = 0; i < stalls->count; i++) {
        const struct stall *stall = keys_value(stalls, i);
        if (!stall->reason)
            g_array_append_vals(
                list, &(struct instruction){stall->address, stall->executions, NO_PLACE}, 1);
    }
    g_array_sort(list, compare_instructions);
}

void import_stalls(struct launch_import *import)
{
    struct profiled_launch *launch = import->launch;
    launch->stall_interval_cycles = stored_scalar(import, "smsp__pcsamp_interval_cycles");
    launch->stall_dropped_bytes = stored_scalar(import, "smsp__pcsamp_dropped_bytes");
    int64_t exponent = stored_scalar(import, "smsp__pcsamp_interval"), address, count;
    if (launch->stall_interval_cycles == NO_VALUE && exponent >= 0 && exponent < 32)
        launch->stall_interval_cycles = INT64_C(32) << exponent;

    local(keys) stalls = {2, sizeof(struct stall)};
    struct protobuf totals = instances_of(stored_metric(import, "smsp__pcsamp_sample_count"));
    while (next_count(&totals, &address, &count))
        add_samples(&stalls, address, 0, count);
    bool lacks_totals = !stalls.count;
    for (size_t i = 0; i < import->stored->metrics.count; i++) {
        const struct ncu_metric *metric = ncu_metric_at(import->stored, i);
        const char *name = trace_text(import->trace, metric->name);
        if (g_str_has_prefix(name, STALL_PREFIX) && !g_str_has_suffix(name, NOT_ISSUED))
            add_reason(import, &stalls, metric, lacks_totals);
    }
    struct protobuf executions = instances_of(stored_metric(import, "inst_executed"));
    while (next_count(&executions, &address, &count)) {
        struct stall *stall = keys_lookup(&stalls, KEY(address, 0));
        if (stall)
            stall->executions = count;
    }
    list_instructions(import, &stalls);
    g_array_append_vals(launch->stalls, stalls.values, stalls.count);
    g_array_sort(launch->stalls, compare_stalls);
}
