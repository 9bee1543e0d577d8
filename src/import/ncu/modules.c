/* A further pass over the file, which gives the sampled instructions their places in the source. */
#include "import/ncu/modules.h"

#include "import/ncu/code_map.h"
#include "import/ncu/sources.h"
#include "source/ncurep/ncurep.h"

#define NO_LINE_TABLE                                                                        \
    "the kernel has no line information; compile it with `nvcc -lineinfo`, which keeps its " \
    "optimisation, and profile it with `ncu --set full --import-source yes`"

struct module_reader {
    struct code_reader reader;
    struct trace *trace;
    struct input *input;
};

struct loaded_module {
    struct code_map *map; /* NULL if the cubin cannot be read */
    uint32_t lack;
};

struct module_pass {
    struct trace *trace;
    struct code *code;
    struct keys wanted;  /* the ids of the modules whose kernels have samples */
    GArray *modules;     /* of struct loaded_module */
    struct keys current; /* (id, process) and (id, NO_VALUE) to a uint32_t index into those */
    GArray *bound;       /* for each launch so far, its index or NO_KEY */
    struct source_files *sources;
};

static struct launch_code *launch_code_at(const struct module_pass *pass, size_t number)
{
    return &g_array_index(pass->code->launches, struct launch_code, number);
}

static struct loaded_module *module_at(const struct module_pass *pass, uint32_t index)
{
    return index == NO_KEY ? NULL : &g_array_index(pass->modules, struct loaded_module, index);
}

/** Ids repeat in other processes, and after a module is unloaded. NO_KEY if there is none. */
static uint32_t current_module(const struct module_pass *pass, int64_t id, int64_t process)
{
    const uint32_t *index = keys_lookup(&pass->current, KEY(id, process))
                                ?: keys_lookup(&pass->current, KEY(id, NO_VALUE));
    return index ? *index : NO_KEY;
}

static void bind_launches(struct module_pass *pass, size_t count)
{
    for (size_t i = pass->bound->len; i < MIN(count, pass->code->launches->len); i++) {
        uint32_t index = current_module(pass, launch_code_at(pass, i)->module,
                                        profiled_launch(pass->trace->profile, i)->track.pid);
        g_array_append_val(pass->bound, index);
    }
}

static uint32_t explain(const struct module_pass *pass, const char *subject, const GError *error)
{
    g_autofree char *text =
        g_strdup_printf("source lines are unknown: %s %s", subject, error->message);
    return strings_add(pass->trace->strings, text);
}

static void add_module(struct module_pass *pass, const struct ncu_module *stored)
{
    struct strings *strings = pass->trace->strings;
    g_autoptr(GError) error = NULL;
    owned(cubin) cubin =
        cubin_create(stored->cubin.at, protobuf_size(stored->cubin), strings, &error);
    struct loaded_module module = {0};
    if (!cubin)
        module.lack = explain(pass, "the kernel's cubin", error);
    else if (!cubin->rows->len)
        module.lack = strings_add(strings, NO_LINE_TABLE);
    module.map = cubin ? code_map_create(cubin, pass->code, strings) : NULL;
    int64_t id = (int64_t)stored->id;
    *(uint32_t *)keys_at(&pass->current, KEY(id, (int64_t)stored->process)) = pass->modules->len;
    *(uint32_t *)keys_at(&pass->current, KEY(id, NO_VALUE)) = pass->modules->len;
    g_array_append_val(pass->modules, module);
}

static void take_module(void *context, const struct ncu_module *stored)
{
    struct module_pass *pass = context;
    struct strings *strings = pass->trace->strings;
    struct protobuf name, contents;
    bind_launches(pass, stored->results_before);
    for (struct protobuf rest = stored->sources; ncu_next_source(&rest, &name, &contents);)
        source_files_add(pass->sources, strings_get(strings, ncu_intern(strings, name)), contents);
    if (keys_find(&pass->wanted, KEY((int64_t)stored->id)) == NO_KEY)
        return;
    if (protobuf_size(stored->cubin))
        add_module(pass, stored);
    const struct loaded_module *module =
        module_at(pass, current_module(pass, (int64_t)stored->id, (int64_t)stored->process));
    struct ncu_function function;
    for (struct protobuf rest = stored->functions;
         module && module->map && ncu_next_function(&rest, &function);)
        code_map_load(module->map, ncu_intern(strings, function.name), function.symbol,
                      function.address);
}

static bool has_line(const struct code *code, const GArray *instructions)
{
    for (size_t i = 0; i < instructions->len; i++) {
        uint32_t place = g_array_index(instructions, struct instruction, i).place;
        if (place != NO_PLACE && code_place(code, place)->file)
            return true;
    }
    return false;
}

/** Returns the launch's lack. */
static uint32_t place_launch(const struct module_pass *pass, size_t number)
{
    struct strings *strings = pass->trace->strings;
    const struct profiled_launch *launch = profiled_launch(pass->trace->profile, number);
    const struct loaded_module *module =
        module_at(pass, g_array_index(pass->bound, uint32_t, number));
    struct launch_code *code = launch_code_at(pass, number);
    if (!module)
        return strings_add(strings, "source lines are unknown: the file lacks the kernel's cubin");
    if (module->map && code->address == NO_VALUE)
        code->address = code_map_address(module->map, launch->mangled_name);
    if (module->lack)
        return module->lack;
    if (!code_map_place(module->map, launch->mangled_name, code->address, code->instructions))
        return strings_add(strings, "source lines are unknown: the file does not say which part "
                                    "of the cubin the sampled addresses belong to");
    return has_line(pass->code, code->instructions) ? 0 : strings_add(strings, NO_LINE_TABLE);
}

static void loaded_module_deinit(void *module)
{
    code_map_destroy(((struct loaded_module *)module)->map);
}

static void read_modules(struct code_reader *base)
{
    struct module_reader *reader = (struct module_reader *)base;
    struct trace *trace = reader->trace;
    g_autoptr(GArray) modules = g_array_new(FALSE, FALSE, sizeof(struct loaded_module));
    g_array_set_clear_func(modules, loaded_module_deinit);
    g_autoptr(GArray) bound = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    owned(source_files) sources = source_files_create();
    struct module_pass pass = {
        trace, trace->profile->code, {1}, modules, {2, sizeof(uint32_t)}, bound, sources};
    size_t count = pass.code->launches->len;
    for (size_t i = 0; i < count; i++)
        if (launch_code_at(&pass, i)->instructions->len)
            keys_add(&pass.wanted, &launch_code_at(&pass, i)->module);

    g_autoptr(GError) error = NULL;
    if (ncurep_read_modules(reader->input, trace->strings, take_module, &pass, &error))
        bind_launches(&pass, count);
    for (size_t i = 0; i < count; i++) {
        struct launch_code *launch = launch_code_at(&pass, i);
        if (!launch->instructions->len)
            continue;
        launch->lack = i < bound->len ? place_launch(&pass, i) : explain(&pass, "the file", error);
        launch->is_undecoded =
            launch->lack && launch->lack != strings_add(trace->strings, NO_LINE_TABLE);
    }
    source_files_quote(sources, pass.code, trace->strings);
    keys_deinit(&pass.wanted);
    keys_deinit(&pass.current);
}

static void destroy_reader(struct code_reader *base)
{
    input_close(((struct module_reader *)base)->input);
    g_free(base);
}

void keep_for_source_lines(struct trace *trace, struct input *input)
{
    struct module_reader *reader = g_new(struct module_reader, 1);
    *reader = (struct module_reader){{read_modules, destroy_reader}, trace, input};
    /* Nobody shows the progress of that pass, and the caller's may be gone by then. */
    input->progress = &input->own_progress;
    trace->profile->code->reader = &reader->reader;
    trace->profile->code->source_advice =
        "run ncu with `--import-source yes`, and `--source-folders` if the files have moved";
}
