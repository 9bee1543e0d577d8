#include "analysis/gpu/classes.h"

#include "base/kernel_names.h"
#include "select/selector.h"

#include <string.h>

#define COMMUNICATION "communication"

/* Not inside a longer lower-case word: "norm" is in rms_norm and RMSNorm, but not in "normal". */
#define WORD(words) "(?:(?<![a-z])|(?=(?-i)[A-Z]))(?:" words ")(?!(?-i)[a-z])"

/*
 * The first pattern that matches kernel_identity() wins, whatever the case. Template arguments and
 * parameters are never seen: a gemm's may well mention a reduction, a copy or a communicator.
 */
static const struct pattern {
    const char *class, *regex;
    enum exchange exchange;
} patterns[] = {
    /* NCCL. A wrapper such as nccl_ops::scale computes. */
    {COMMUNICATION, "(?-i)(nccl(Dev)?Kernel|^nccl(?!_)).*SendRecv", EXCHANGE_PAIRS},
    {COMMUNICATION, "(?-i)nccl(Dev)?Kernel|ncclSymk|^nccl(?!_)", EXCHANGE_ALL},
    /*
     * The all-reduces of vLLM, SGLang, TensorRT-LLM, FlashInfer and PyTorch, then NVSHMEM's
     * collectives. "all_reduce" alone is also a common name for a reduction within a block.
     */
    {COMMUNICATION,
     "cross_device_reduce|(one|two)_?shot_?all_?reduce|all_?reduce_\\w*(one|two)_?shot|"
     "allreduce_?fusion_?kernel|multimem_all_(reduce|gather)|userbuffers_fp\\d+_sum|"
     "allreduce_LL_\\dnode|(barrier|sync|rdxn|reducescatter|fcollect|alltoall)_on_stream_kernel",
     EXCHANGE_ALL},
    /* The rest of NVSHMEM, then the exchanges of tokens between experts. */
    {COMMUNICATION,
     "^nvshmem[ix]?_(?!init)|broadcast_on_stream_kernel|kuserbuffers_(push|pull)|"
     "(deep|hybrid)_ep::(\\w+::)*\\w*(dispatch|combine|notify|barrier)(?!_layout|\\w*epilogue)|"
     "moe_?all_?to_?all|moe_?a2a_?(dispatch|combine)|a2a_(dispatch|combine)_(send|recv)",
     EXCHANGE_LOOSE},

    {"copy", "elementwise_kernel\\S* .*copy"},
    {"elementwise", "elementwise_kernel"},
    {"optimiser", WORD("adamw?|sgd|lamb|adagrad|rmsprop")},
    {"copy", "reshape_and_cache|concat_and_cache|nchwToNhwc|nhwcToNchw"},
    {"attention", "attention|fmha|flash_?(fwd|bwd|attn|mla)|^flash::|sdpa|"
                  "(batch|single)(prefill|decode)With|MergeStates|" WORD("attn|m?mha|mla")},
    {"convolution", "convol|fprop|dgrad|wgrad|winograd|implicit_gemm|(?<=[0-9]|_s|_h)cudnn_|" WORD(
                        "(de)?conv([123]d)?")},
    {"gemm",
     "gemm|gemv|matmul|nvjet|splitKreduce|marlin|fused_moe_kernel|mul_mat|" WORD("(add|b|sp)?mm")},
    {"softmax", "soft_?max"},
    {"normalisation", "(layer|batch|group|instance|rms)_?norm|GammaBeta|RowwiseMoments|bn_[fb]w_"},
    {"pooling", "(max|avg|average)_?pool|pooling"},
    {"fft", "fft"},
    {"sort", "radixsort|top_?k|" WORD("sort")},
    {"copy", "memcpy|memset|transpose|" WORD("copy")},
    {"reduction", "reduce|reduction|^triton_(red|per)_|_gpu__red$|" WORD("argmax|argmin|scan")},
    {"indexing", "embedding(?<!rotary_embedding)|index_?select|" WORD("gather|scatter")},
    {"elementwise", "elementwise|pointwise|^triton_poi_|multi_tensor_apply|dropout|act_and_mul|"
                    "rotary|^loop_\\w*fusion|" WORD("[sd]?axpy|scal|relu|gelu|silu|rope")},
};

static GRegex *compiled(size_t index)
{
    static GRegex *regexes[G_N_ELEMENTS(patterns)];
    if (g_once_init_enter(&regexes[index]))
        g_once_init_leave(&regexes[index], g_regex_new(patterns[index].regex,
                                                       G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL));
    return regexes[index];
}

/** Or NULL. The patterns of communication come first, and most callers need no others. */
static const struct pattern *find_pattern(const char *name, bool only_communication)
{
    enum { MAX_IDENTITY = 512 }; /* bounds the patterns' backtracking */
    g_autofree char *identity = kernel_identity(name);
    identity[strnlen(identity, MAX_IDENTITY)] = '\0';
    for (size_t i = 0; i < G_N_ELEMENTS(patterns) && (patterns[i].exchange || !only_communication);
         i++)
        if (g_regex_match(compiled(i), identity, 0, NULL))
            return &patterns[i];
    return NULL;
}

struct classes {
    GPtrArray *names, *regexes;
};

struct classes *classes_create(const char *definitions, GError **error)
{
    owned(classes) classes = g_new(struct classes, 1);
    *classes = (struct classes){g_ptr_array_new_with_free_func(g_free),
                                g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref)};
    g_auto(GStrv) lines = g_strsplit(definitions ?: "", "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *equals = strchr(*line, '=');
        if (!equals || equals == *line || !equals[1] || !g_utf8_validate(*line, -1, NULL)) {
            error_set(error, ERROR_USAGE,
                      "the class '%s' is not NAME=REGEX; write it like solver='jacobi|halo'",
                      *line);
            return NULL;
        }
        GRegex *regex = compile_pattern(equals + 1, error);
        if (!regex)
            return NULL;
        g_ptr_array_add(classes->names, g_strndup(*line, equals - *line));
        g_ptr_array_add(classes->regexes, regex);
    }
    return g_steal_pointer(&classes);
}

void classes_destroy(struct classes *classes)
{
    if (!classes)
        return;
    g_ptr_array_unref(classes->names);
    g_ptr_array_unref(classes->regexes);
    g_free(classes);
}

static const char *users_class(const struct classes *classes, const char *name)
{
    for (size_t i = 0; classes && i < classes->names->len; i++)
        if (g_regex_match(classes->regexes->pdata[i], name, 0, NULL))
            return classes->names->pdata[i];
    return NULL;
}

const char *class_of(const struct classes *classes, size_t kind, const char *name)
{
    const char *class = users_class(classes, name);
    if (class || kind != KIND_KERNEL)
        return class ?: kind == KIND_GRAPH ? "graph" : "copy";
    const struct pattern *pattern = find_pattern(name, false);
    return pattern ? pattern->class : "other";
}

uint32_t *find_classes(const struct classes *classes, struct trace *trace,
                       const struct spans *spans)
{
    uint32_t *found = g_new0(uint32_t, strings_count(trace->strings));
    for (size_t row = 0; row < spans->count; row++) {
        uint32_t name = spans->name[row];
        if (!found[name])
            found[name] = strings_add(trace->strings,
                                      class_of(classes, spans->kind, trace_text(trace, name)));
    }
    return found;
}

enum exchange kernel_exchange(const char *name)
{
    const struct pattern *pattern = find_pattern(name, true);
    return pattern ? pattern->exchange : EXCHANGE_NONE;
}

bool is_communication_kernel(const char *name)
{
    return kernel_exchange(name) != EXCHANGE_NONE;
}

bool *find_communication_class(const struct classes *classes, const struct trace *trace,
                               const struct spans *kernels)
{
    bool *is_communication = g_new0(bool, strings_count(trace->strings));
    g_autofree bool *is_tested = g_new0(bool, strings_count(trace->strings));
    for (size_t row = 0; row < kernels->count; row++) {
        uint32_t name = kernels->name[row];
        if (is_tested[name])
            continue;
        is_tested[name] = true;
        const char *text = trace_text(trace, name), *class = users_class(classes, text);
        is_communication[name] =
            class ? strcmp(class, COMMUNICATION) == 0 : is_communication_kernel(text);
    }
    return is_communication;
}

bool *find_communication_kernels(const struct trace *trace, const struct spans *kernels)
{
    return find_communication_class(NULL, trace, kernels);
}
