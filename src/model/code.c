#include "model/code.h"

static void launch_code_deinit(void *launch)
{
    g_array_unref(((struct launch_code *)launch)->instructions);
}

struct code *code_create(void)
{
    struct code *code = g_new0(struct code, 1);
    code->launches = g_array_new(FALSE, FALSE, sizeof(struct launch_code));
    g_array_set_clear_func(code->launches, launch_code_deinit);
    code->places = (struct keys){5, sizeof(struct code_place)};
    return code;
}

void code_destroy(struct code *code)
{
    if (!code)
        return;
    if (code->reader)
        code->reader->destroy(code->reader);
    keys_deinit(&code->places);
    g_array_unref(code->launches);
    g_free(code);
}

struct launch_code *code_add_launch(struct code *code, int64_t module, int64_t address)
{
    struct launch_code launch = {module, address,
                                 g_array_new(FALSE, FALSE, sizeof(struct instruction))};
    g_array_append_val(code->launches, launch);
    return &g_array_index(code->launches, struct launch_code, code->launches->len - 1);
}

uint32_t code_add_place(struct code *code, struct code_place place)
{
    uint32_t number = keys_add(
        &code->places, KEY(place.file, place.function, place.line, place.file_size, place.caller));
    place.outermost = place.caller == NO_PLACE ? number : code_place(code, place.caller)->outermost;
    *code_place(code, number) = place;
    return number;
}

const struct launch_code *code_of_launch(struct code *code, size_t number)
{
    struct code_reader *reader = g_steal_pointer(&code->reader);
    if (reader) {
        reader->read(reader);
        reader->destroy(reader);
    }
    return &g_array_index(code->launches, struct launch_code, number);
}

int64_t code_kernel_address(struct code *code, size_t number)
{
    const struct launch_code *launch = &g_array_index(code->launches, struct launch_code, number);
    return (launch->address == NO_VALUE && launch->instructions->len ? code_of_launch(code, number)
                                                                     : launch)
        ->address;
}
