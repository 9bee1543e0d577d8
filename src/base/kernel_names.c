#include "base/kernel_names.h"

#include "base/error.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NESTING = 8, SHORT_ARGUMENTS = 24 };

/* Lists of shell patterns, each for a name without its namespaces. */

/** Kernels that do whatever their template argument says. */
static const char *const launchers[] = {"*elementwise_kernel*",
                                        "multi_tensor_apply_kernel",
                                        "Kernel",
                                        "Kernel2",
                                        "kernel",
                                        "device_kernel",
                                        "_kernel_agent",
                                        "cuda_parallel_launch*",
                                        NULL};

/** Functors that only pass another one on. */
static const char *const adapters[] = {
    "gpu_*kernel*", "?UnaryFunctor",  "BinaryFunctor", "ReduceOp",        "func_wrapper_t",
    "ParallelFor",  "ParallelReduce", "enable_sm*",    "__nv_*wrapper_t", NULL};

/** Types that describe data or tuning, and not work. */
static const char *const plain_types[] = {"bool",
                                          "char",
                                          "short",
                                          "int",
                                          "long",
                                          "signed",
                                          "unsigned",
                                          "float",
                                          "double",
                                          "true",
                                          "false",
                                          "const",
                                          "float?",
                                          "int?",
                                          "uint?",
                                          "half*",
                                          "__half*",
                                          "__nv_*",
                                          "Half",
                                          "BFloat16",
                                          "Float8*",
                                          "*_t",
                                          "complex",
                                          "Array",
                                          "array",
                                          "tuple",
                                          "OpaqueType",
                                          "*Metadata",
                                          "*OffsetCalculator",
                                          "*Cast",
                                          "*kernel_traits",
                                          "*Params*",
                                          "*Policy*",
                                          NULL};

/** Names that say nothing without their namespace. */
static const char *const vague_names[] = {"kernel",   "Kernel",  "Kernel2",       "Kernel_traits",
                                          "dispatch", "combine", "device_kernel", NULL};

/** Words of generated names that are the same in most, or follow from the tile's size. */
static const char *const tuning_words[] = {
    "stage?", "warpsize*", "warpgroupsize*", "ffma",  "align*", "tensor*x*", "execute",
    "kernel", "5x",        "cublas",         "cudnn", "trt",    "",          NULL};

struct excerpt {
    const char *start, *end;
};

/** NAME<ARGUMENTS>REST */
struct term {
    struct excerpt name, arguments;
    const char *rest;
};

static char *excerpt_text(struct excerpt part)
{
    return g_strndup(part.start, part.end - part.start);
}

static bool is_listed(const char *const *patterns, struct excerpt word)
{
    g_autofree char *text = excerpt_text(word);
    for (; *patterns; patterns++)
        if (fnmatch(*patterns, text, 0) == 0)
            return true;
    return false;
}

/** The first of `stops` that is outside all brackets, or the end. */
static const char *find_outside(struct excerpt text, const char *stops)
{
    size_t depth = 0;
    for (; text.start < text.end && (depth || !strchr(stops, *text.start)); text.start++)
        depth += strchr("<([{", *text.start) ? 1 : depth && strchr(">)]}", *text.start) ? -1 : 0;
    return text.start;
}

static struct term read_term(struct excerpt text)
{
    const char *at = text.start + strspn(text.start, " &");
    for (const char *const *type = (const char *[]){"void ", "std::enable_if<", NULL}; *type;
         type++)
        if (g_str_has_prefix(at, *type))
            at = find_outside((struct excerpt){at, text.end}, " ") + 1;
    struct term term = {{at = MIN(at, text.end)}};
    while (at < text.end && (g_ascii_isalnum(*at) || strchr("_:$", *at)))
        at++;
    term.name.end = term.rest = at;
    term.arguments = (struct excerpt){at, at};
    if (at < text.end && *at == '<') {
        term.arguments =
            (struct excerpt){at + 1, find_outside((struct excerpt){at + 1, text.end}, ">")};
        term.rest = MIN(term.arguments.end + 1, text.end);
    }
    return term;
}

static struct excerpt last_word(struct excerpt name)
{
    const char *start = name.end;
    while (start > name.start && start[-1] != ':')
        start--;
    return (struct excerpt){start, name.end};
}

/** Finds the first template argument that names work. Its `rest` ends at `*end`. */
static bool find_functor(struct excerpt list, int nesting, struct term *functor, const char **end)
{
    for (const char *comma; list.start < list.end; list.start = comma + 1) {
        comma = find_outside(list, ",");
        struct term term = read_term((struct excerpt){list.start, comma});
        struct excerpt word = last_word(term.name);
        if (word.start == word.end || g_ascii_isdigit(*word.start))
            continue;
        bool is_adapter = is_listed(adapters, word);
        if (is_adapter && nesting < MAX_NESTING &&
            find_functor(term.arguments, nesting + 1, functor, end))
            return true;
        if (is_adapter || !is_listed(plain_types, word)) {
            *functor = term;
            *end = comma;
            return true;
        }
    }
    return false;
}

static char *without_unnamed_namespaces(const char *name)
{
    GString *text = g_string_new(NULL);
    while (*name) {
        if ((*name == '<' && g_str_has_prefix(name, "<unnamed>::")) ||
            (*name == '(' && g_str_has_prefix(name, "(anonymous namespace)::")))
            name = strchr(name, ':') + 2;
        else
            g_string_append_c(text, *name++);
    }
    return g_string_free(text, FALSE);
}

/** "_ZN4vllm4normI..." has the identity "vllm::norm". */
static char *mangled_identity(const char *name)
{
    GString *text = g_string_new(NULL);
    for (const char *at = name + 2 + strspn(name + 2, "NL"); g_ascii_isdigit(*at);) {
        char *word;
        size_t length = strtoul(at, &word, 10);
        length = strnlen(word, length);
        g_string_append_len(g_string_append(text, text->len ? "::" : ""), word, (gssize)length);
        at = word + length;
    }
    return g_string_free(text, FALSE);
}

char *kernel_identity(const char *name)
{
    if (g_str_has_prefix(name, "_Z"))
        return mangled_identity(name);
    g_autofree char *text = without_unnamed_namespaces(name);
    struct term kernel = read_term((struct excerpt){text, text + strlen(text)}), functor;
    const char *end;
    if (!*kernel.rest || *kernel.rest == '(' || kernel.rest > kernel.name.end) {
        g_autofree char *own = excerpt_text(kernel.name);
        g_autofree char *other = is_listed(launchers, last_word(kernel.name)) &&
                                         find_functor(kernel.arguments, 0, &functor, &end)
                                     ? excerpt_text(functor.name)
                                     : NULL;
        return g_strjoin(" ", own, other, NULL);
    }
    return g_strndup(text, strcspn(text, "<("));
}

static void append_name(GString *out, struct excerpt name)
{
    struct excerpt word = last_word(name);
    if (word.start - name.start > 2 && is_listed(vague_names, word))
        word.start = last_word((struct excerpt){name.start, word.start - 2}).start;
    g_string_append_len(out, word.start, word.end - word.start);
}

/** Appends "<float, 4>" for "float, (int)4", unless that would be long. */
static void append_arguments(GString *out, struct excerpt list)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *at = list.start; at < list.end && text->len <= SHORT_ARGUMENTS; at++) {
        if (*at == '(') {
            at = find_outside((struct excerpt){at + 1, list.end}, ")");
        } else if (*at == ':') {
            while (text->len && !strchr(" <", text->str[text->len - 1]))
                g_string_truncate(text, text->len - 1);
        } else {
            g_string_append_c(text, *at);
        }
    }
    if (text->len && text->len <= SHORT_ARGUMENTS)
        g_string_append_printf(out, "<%s>", g_strchomp(text->str));
}

/** Appends "#3" for a function's third lambda. Nested lambdas only choose a data type. */
static void append_lambda_number(GString *out, struct excerpt rest)
{
    g_autofree char *text = excerpt_text(rest);
    const char *instance = strstr(text, "(instance ");
    long number = instance ? strtol(strchr(instance, ' '), NULL, 10) : 0;
    if (number > 1 && !strstr(instance + 1, "(instance "))
        g_string_append_printf(out, "#%ld", number);
}

static char *without_tuning(const char *name)
{
    GString *out = g_string_new(NULL);
    for (const char *at = name, *end; *at; at = end + (*end != '\0')) {
        end = at + strcspn(at, "_");
        at += g_str_has_prefix(at, "tilesize") ? strlen("tilesize") : 0;
        if (!is_listed(tuning_words, (struct excerpt){at, end}))
            g_string_append_len(g_string_append(out, out->len ? "_" : ""), at, end - at);
    }
    return g_string_free(out, FALSE);
}

char *short_kernel_name(const char *name)
{
    g_autofree char *text = without_unnamed_namespaces(name);
    const char *text_end = text + strlen(text), *end;
    struct term kernel = read_term((struct excerpt){text, text_end}), functor;
    if (!*kernel.rest && g_str_has_prefix(name, "sm") && strstr(name, "_xmma_"))
        return without_tuning(name);
    if (*kernel.rest != '(' || last_word(kernel.name).start == kernel.name.end ||
        find_outside((struct excerpt){kernel.rest + 1, text_end}, ")") != text_end - 1)
        return g_strdup(name);
    GString *out = g_string_new(NULL);
    if (!find_functor(kernel.arguments, 0, &functor, &end)) {
        append_name(out, kernel.name);
        append_arguments(out, kernel.arguments);
        return g_string_free(out, FALSE);
    }
    struct excerpt word = last_word(kernel.name);
    bool says_something = !is_listed(vague_names, word) || !is_listed(launchers, word);
    if (says_something)
        append_name(out, kernel.name);
    append_name(g_string_append(out, says_something ? "<" : ""), functor.name);
    append_arguments(out, functor.arguments);
    append_lambda_number(out, (struct excerpt){functor.rest, end});
    return g_string_free(g_string_append(out, says_something ? ">" : ""), FALSE);
}

char *kernel_family(const char *name)
{
    g_autofree char *text = without_unnamed_namespaces(name);
    struct term kernel = read_term((struct excerpt){text, text + strlen(text)});
    if (kernel.arguments.start == kernel.arguments.end)
        return NULL;
    GString *out = g_string_new_len(kernel.name.start, kernel.name.end - kernel.name.start);
    for (const char *at = kernel.arguments.start; at < kernel.arguments.end; at++) {
        struct excerpt term = {at, at};
        while (g_ascii_isalnum(*at) || *at == '_' || *at == ':')
            term.end = ++at;
        struct excerpt word = last_word(term);
        if (word.start < word.end && !g_ascii_isdigit(*word.start) && !is_listed(plain_types, word))
            g_string_append_len(g_string_append_c(out, ' '), word.start, word.end - word.start);
    }
    /* A function's lambdas are different kernels, though those within them only choose a type. */
    const char *lambda = strstr(kernel.arguments.start, "(instance ");
    if (lambda)
        g_string_append_len(out, lambda, (gssize)strcspn(lambda, ")"));
    return g_string_free(out, FALSE);
}
