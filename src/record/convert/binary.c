#include "record/convert/binary.h"

#include "base/demangle.h"
#include "base/numbers.h"
#include "base/sort.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* DWARF's numbers for x86-64, the only processor whose stacks are copied. */
enum { DWARF_FP = 6, DWARF_SP = 7 };

struct function_extent {
    uint64_t start, size;
    const char *name;
};

struct binary {
    char *path;
    int64_t mapped_utc_ns;
    Dwfl *session;
    Dwfl_Module *module;
    GArray *functions; /* by start; NULL until the file is first needed */
};

struct binary *binary_create(const char *path, int64_t mapped_utc_ns)
{
    struct binary *binary = g_new(struct binary, 1);
    *binary = (struct binary){g_strdup(path), mapped_utc_ns};
    return binary;
}

void binary_destroy(struct binary *binary)
{
    if (!binary)
        return;
    if (binary->functions)
        g_array_unref(binary->functions);
    dwfl_end(binary->session);
    g_free(binary->path);
    g_free(binary);
}

/** Every process has the same one. */
static int open_vdso(void)
{
    const Elf64_Ehdr *image = (void *)getauxval(AT_SYSINFO_EHDR);
    int file = image ? memfd_create("vdso", MFD_CLOEXEC) : -1;
    if (file >= 0) {
        G_GNUC_UNUSED ssize_t written =
            write(file, image, image->e_shoff + (size_t)image->e_shnum * image->e_shentsize);
    }
    return file;
}

static int open_unchanged(const struct binary *binary)
{
    struct stat status;
    if (strcmp(binary->path, "[vdso]") == 0)
        return open_vdso();
    if (*binary->path != '/' || stat(binary->path, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_mtim.tv_sec * 1e9 + (double)status.st_mtim.tv_nsec >
            (double)binary->mapped_utc_ns)
        return -1;
    return open(binary->path, O_RDONLY | O_CLOEXEC);
}

/** Of a function's several names, the one that people write comes last. */
static int compare_functions(const void *first, const void *second)
{
    const struct function_extent *a = first, *b = second;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return compare_integers((int64_t)strspn(b->name, "_"), (int64_t)strspn(a->name, "_"))
               ?: compare_integers((int64_t)strlen(b->name), (int64_t)strlen(a->name))
               ?: strcmp(b->name, a->name);
}

/** libdw's own lookup of an address walks all symbols, and some libraries have a million. */
static void load_binary(struct binary *binary)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_build_id_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    binary->functions = g_array_new(FALSE, FALSE, sizeof(struct function_extent));
    int file = open_unchanged(binary);
    if (file < 0)
        return;
    binary->session = dwfl_begin(&callbacks);
    binary->module = dwfl_report_elf(binary->session, binary->path, binary->path, file, 0, true);
    dwfl_report_end(binary->session, NULL, NULL);
    if (!binary->module)
        close(file);
    for (int i = 1, count = dwfl_module_getsymtab(binary->module); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        const char *name =
            dwfl_module_getsym_info(binary->module, i, &symbol, &start, NULL, NULL, NULL);
        if (name && *name && symbol.st_size && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
            g_array_append_vals(binary->functions,
                                &(struct function_extent){start, symbol.st_size, name}, 1);
    }
    g_array_sort(binary->functions, compare_functions);
}

static char *function_at(const struct binary *binary, uint64_t address)
{
    const struct function_extent *functions = (void *)binary->functions->data;
    size_t low = count_starting_by(binary->functions, address);
    if (!low || address - functions[low - 1].start >= functions[low - 1].size)
        return NULL;
    const char *name = functions[low - 1].name;
    g_autofree char *unversioned = g_strndup(name, strcspn(name, "@"));
    return demangle(unversioned) ?: g_strdup(unversioned);
}

static enum unwind_base base_of(uint64_t number)
{
    return number == DWARF_SP ? BASE_SP : number == DWARF_FP ? BASE_FP : BASE_UNKNOWN;
}

/** Compilers, and glibc's frames for signals, use only these forms of DWARF's expressions. */
static struct unwind_step step_of(const Dwarf_Op *ops, size_t count, bool is_stored)
{
    struct unwind_step step = {BASE_UNKNOWN, is_stored};
    for (const Dwarf_Op *op = ops; op < ops + count; op++) {
        bool is_last = op == ops + count - 1;
        if (op->atom == DW_OP_call_frame_cfa)
            step.base = BASE_FRAME;
        else if (op->atom == DW_OP_bregx)
            step = (struct unwind_step){base_of(op->number), is_stored, (int64_t)op->number2};
        else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
            step = (struct unwind_step){base_of(op->atom - DW_OP_breg0), is_stored,
                                        (int64_t)op->number};
        else if (op->atom == DW_OP_plus_uconst)
            step.offset = (int64_t)(step.offset + op->number);
        else if (is_last && op->atom == (is_stored ? DW_OP_stack_value : DW_OP_deref))
            step.is_stored = !is_stored;
        else
            return (struct unwind_step){BASE_UNKNOWN};
    }
    return step;
}

static struct unwind_step register_step(Dwarf_Frame *frame, int number)
{
    Dwarf_Op room[3], *ops;
    size_t count;
    if (dwarf_frame_register(frame, number, room, &ops, &count) != 0)
        return (struct unwind_step){BASE_UNKNOWN};
    if (count)
        return step_of(ops, count, true);
    return (struct unwind_step){number == DWARF_FP ? BASE_FP : BASE_UNDEFINED};
}

static void find_steps(const struct binary *binary, struct binary_place *place)
{
    Dwarf_Addr bias;
    Dwarf_CFI *rules = dwfl_module_eh_cfi(binary->module, &bias);
    Dwarf_Frame *frame;
    Dwarf_Op *ops;
    size_t count;
    if (!rules || dwarf_cfi_addrframe(rules, place->address - bias, &frame) != 0)
        return;
    int link = dwarf_frame_info(frame, NULL, NULL, &place->is_signal_frame);
    if (dwarf_frame_cfa(frame, &ops, &count) == 0)
        place->frame = step_of(ops, count, false);
    place->caller_ip = register_step(frame, link);
    place->caller_fp = register_step(frame, DWARF_FP);
    free(frame);
}

struct binary_place binary_describe(struct binary *binary, uint64_t file_offset)
{
    if (!binary->functions)
        load_binary(binary);
    struct binary_place place = {file_offset};
    GElf_Addr bias;
    Elf *elf = binary->module ? dwfl_module_getelf(binary->module, &bias) : NULL;
    GElf_Phdr segment;
    for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && file_offset - segment.p_offset < segment.p_filesz) {
            place.address = file_offset - segment.p_offset + segment.p_vaddr + bias;
            place.function = function_at(binary, place.address);
            find_steps(binary, &place);
            break;
        }
    }
    return place;
}
