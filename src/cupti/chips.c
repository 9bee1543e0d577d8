#include "cupti/chips.h"

#include "model/profile.h"

#include <string.h>

/*
 * The first pattern that matches whole words of a product's name wins. A product that was sold
 * with several chips has its usual one. The id is an .ncu-rep's device__attribute_chip.
 */
static const struct chip {
    const char *name;
    int64_t id;
    const char *products;
} chips[] = {
    {"GK210", 0, "K80"},
    {"GP100", 0x130, "P100"},
    {"GP102", 0x132, "P40|GTX ?1080 ?TI"},
    {"GP104", 0x134, "P4|GTX ?10[78]0"},
    {"GV100", 0x140, "V100S?|TITAN V"},
    {"AD103", 0x193, "(RTX ?)?(4080|4070 ?TI SUPER|4090 LAPTOP)"},
    {"AD102", 0x192, "L40S?|L20|(RTX ?)?(4090|[56]000 ADA)"},
    {"AD106", 0x196, "(RTX ?)?(4060 ?TI|4070 LAPTOP)"},
    {"AD104", 0x194, "L4|(RTX ?)?(4070( ?TI)?|4[05]00( SFF)? ADA)"},
    {"AD107", 0x197, "(RTX ?)?(40[56]0|2000 ADA)"},
    {"GB202", 0x1b2, "(RTX ?)?(5090(?! LAPTOP)|PRO 6000)"},
    {"GB203", 0x1b3, "(RTX ?)?(50[89]0|5070 ?TI)"},
    {"GB205", 0x1b5, "(RTX ?)?5070"},
    {"GB206", 0x1b6, "(RTX ?)?5060( ?TI)?"},
    {"GB207", 0x1b7, "(RTX ?)?5050"},
    {"TU102", 0x162, "(RTX ?)?2080 ?TI|TITAN RTX|RTX ?[68]000"},
    {"TU104", 0x164, "T4G?|(RTX ?)?(2080|2070 SUPER)|RTX ?[45]000"},
    {"TU106", 0x166, "(RTX ?)?20[67]0"},
    {"TU116", 0x168, "(GTX ?)?(1660( ?TI)?|1650 SUPER)"},
    {"TU117", 0x167, "(GTX ?)?1650|T(400|600|1000)"},
    {"GA100", 0x170, "A(100|800|30)"},
    {"GA102", 0x172, "A(10G?|40|4500|5000|5500|6000)|(RTX ?)?30[89]0( ?TI)?"},
    {"GA104", 0x174, "A4000|(RTX ?)?(3070( ?TI)?|3060 ?TI)"},
    {"GA106", 0x176, "A2000|(RTX ?)?3060"},
    {"GA107", 0x177, "A(2|16)|(RTX ?)?3050( ?TI)?"},
    {"GA10B", 0x17b, "ORIN"},
    {"GH100", 0x180, "H(100|200|800|20)|GH200"},
    {"GB100", 0x1a0, "B[12]00|GB200"},
    {"GB110", 0, "G?B300"},
    {"GB10B", 0, "THOR"},
    {"GB20B", 0, "GB10|DGX SPARK"},
};

char *chip_of_name(const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    char *capitals = g_strstrip(g_strdelimit(g_ascii_strup(valid, -1), "-_", ' '));
    for (const struct chip *chip = chips; chip < chips + G_N_ELEMENTS(chips); chip++) {
        g_autofree char *pattern = g_strdup_printf("\\b(%s)\\b", chip->products);
        if (g_regex_match_simple(pattern, capitals, 0, 0)) {
            g_free(capitals);
            return g_strdup(chip->name);
        }
    }
    return capitals;
}

/** The different chips of the GPUs that did work; of all, if none did or the file cannot tell. */
static GPtrArray *find_chips(const struct trace *trace)
{
    local(keys) used = {1};
    for (size_t kind = 0; kind < GPU_KINDS; kind++) {
        const GArray *tracks = trace_kind(trace, kind)->tracks;
        for (size_t i = 0; i < tracks->len; i++)
            keys_add(&used, &trace_track(trace, g_array_index(tracks, uint32_t, i))->gpu);
    }
    bool takes_all = !used.count || trace_has_unmapped_gpu(trace, GPU_KIND_BITS) ||
                     trace_has_assumed_gpu(trace, GPU_KIND_BITS);
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    const GArray *gpus = trace_gpus(trace)->list;
    for (size_t i = 0; i < gpus->len; i++) {
        const struct gpu *gpu = &g_array_index(gpus, struct gpu, i);
        if (gpu->lacks_cuda || (!takes_all && keys_find(&used, &gpu->id) == NO_KEY))
            continue;
        g_autofree char *name = gpu->chip ? g_ascii_strup(trace_text(trace, gpu->chip), -1)
                                          : chip_of_name(trace_text(trace, gpu->name));
        if (*name && !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, g_steal_pointer(&name));
    }
    return names;
}

char *chip_of_trace(struct trace *trace, char **other, GError **error)
{
    const struct profile *profile = trace->profile;
    const struct profiled_launch *launch =
        profile && profile->launches->len ? profiled_launch(profile, 0) : NULL;
    for (size_t i = 0; launch && i < G_N_ELEMENTS(chips); i++)
        if (chips[i].id && chips[i].id == launch->chip_id)
            return g_strdup(chips[i].name);
    if (launch && launch->device)
        return chip_of_name(trace_text(trace, launch->device));
    g_autoptr(GPtrArray) names = find_chips(trace);
    if (names->len > 1)
        *other = g_strdup(names->pdata[1]);
    if (names->len)
        return g_strdup(names->pdata[0]);
    error_set(error, ERROR_INPUT, "%s: does not name its GPU; give --chip a chip or a product",
              trace->path);
    return NULL;
}

bool check_chip_can_sample(const char *chip, GError **error)
{
    return !g_regex_match_simple("^G[FKMPV]\\d\\d\\w$", chip, 0, 0) ||
           fail(error, ERROR_INPUT, "%s cannot sample PM metrics: that needs Turing or later",
                chip);
}
