#include "source/cubin/cubin.h"

#include <gelf.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

/* The opcode DW_LNE_set_address, which the eight bytes of a sequence's address follow. */
static const uint8_t set_address[] = {0, 9, 2};

struct object {
    Elf *elf;
    size_t size;
    Elf_Scn *line_table;
    Elf_Data *symbols, *wide_sections; /* the second may be NULL */
    size_t symbol_names;               /* a section */
};

struct symbol {
    uint32_t section; /* 0 if it lies in none */
    uint32_t offset, size;
    uint64_t address; /* or 0 */
    uint32_t name;    /* an offset into the names */
    bool is_function;
};

static bool refuse_damaged(const char *what, GError **error)
{
    return fail(error, ERROR_INPUT, "is damaged: its %s cannot be read", what);
}

static bool find_sections(struct object *object, GError **error)
{
    GElf_Ehdr file;
    size_t names;
    if (!gelf_getehdr(object->elf, &file) || file.e_ident[EI_CLASS] != ELFCLASS64 ||
        file.e_ident[EI_DATA] != ELFDATA2LSB || elf_getshdrstrndx(object->elf, &names) != 0 ||
        !elf_nextscn(object->elf, NULL))
        return refuse_damaged("ELF header", error);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(object->elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(object->elf, names, header.sh_name) : NULL;
        if (!name)
            return refuse_damaged("sections", error);
        if (header.sh_type == SHT_SYMTAB && !object->symbols) {
            object->symbols = elf_getdata(section, NULL);
            object->symbol_names = header.sh_link;
        } else if (header.sh_type == SHT_SYMTAB_SHNDX && !object->wide_sections) {
            object->wide_sections = elf_getdata(section, NULL);
        } else if (strcmp(name, ".debug_line") == 0 && header.sh_size) {
            object->line_table = section;
        }
    }
    return true;
}

/** False past the last one. */
static bool read_symbol(const struct object *object, size_t index, struct symbol *symbol)
{
    GElf_Sym stored;
    GElf_Shdr header;
    uint32_t section;
    if (index > INT_MAX ||
        !gelf_getsymshndx(object->symbols, object->wide_sections, (int)index, &stored, &section))
        return false;
    *symbol = (struct symbol){0};
    if (stored.st_shndx != SHN_XINDEX)
        section = stored.st_shndx < SHN_LORESERVE ? stored.st_shndx : 0;
    if (!gelf_getshdr(elf_getscn(object->elf, section), &header) || header.sh_size > INT32_MAX ||
        stored.st_size > INT32_MAX)
        return true;
    /* Captures up to 2021 hold the loaded image: a section's own function has its GPU address. */
    bool is_loaded = stored.st_value > header.sh_size;
    *symbol = (struct symbol){.section = section,
                              .offset = is_loaded ? 0 : (uint32_t)stored.st_value,
                              .size = (uint32_t)stored.st_size,
                              .address = is_loaded ? stored.st_value : 0,
                              .name = stored.st_name,
                              .is_function = GELF_ST_TYPE(stored.st_info) == STT_FUNC};
    return true;
}

static bool read_functions(const struct object *object, struct strings *strings, GArray *functions,
                           GError **error)
{
    struct symbol symbol;
    size_t name_bytes = 0;
    for (size_t i = 0; read_symbol(object, i, &symbol); i++) {
        if (!symbol.is_function || !symbol.section)
            continue;
        const char *name = elf_strptr(object->elf, object->symbol_names, symbol.name);
        /* Names that overlap could otherwise fill the memory. */
        if (!name || (name_bytes += strlen(name)) > object->size)
            return refuse_damaged("symbols", error);
        int64_t start = (int64_t)symbol.section << 32 | symbol.offset;
        struct cubin_function function = {start, start + symbol.size, strings_add(strings, name),
                                          symbol.address, i};
        g_array_append_val(functions, function);
    }
    return functions->len || refuse_damaged("symbols", error);
}

/** One without an addend of its own gets 0. False past the last one. */
static bool read_relocation(Elf_Data *data, int index, GElf_Rela *relocation)
{
    GElf_Rel plain;
    if (!gelf_getrel(data, index, &plain))
        return gelf_getrela(data, index, relocation);
    *relocation = (GElf_Rela){plain.r_offset, plain.r_info, 0};
    return true;
}

/**
 * libdw does not know this machine's relocations. Those that matter give a sequence its address,
 * which the opcode before them tells. The place in the table numbers the sequence.
 */
static void apply_relocations(const struct object *object, Elf_Data *data, GByteArray *table,
                              struct keys *sections)
{
    GElf_Rela relocation;
    for (int i = 0; read_relocation(data, i, &relocation); i++) {
        uint64_t at = relocation.r_offset, address = (uint64_t)relocation.r_addend;
        struct symbol symbol;
        if (at < sizeof set_address || at > table->len || table->len - at < sizeof address ||
            memcmp(table->data + at - sizeof set_address, set_address, sizeof set_address) != 0 ||
            !read_symbol(object, GELF_R_SYM(relocation.r_info), &symbol) || !symbol.section)
            continue;
        if (data->d_type == ELF_T_REL) {
            memcpy(&address, table->data + at, sizeof address);
            address -= address >= symbol.address ? symbol.address : 0;
        }
        address = at << 32 | (uint32_t)(symbol.offset + address);
        memcpy(table->data + at, &address, sizeof address);
        *(uint32_t *)keys_at(sections, KEY((int64_t)at)) = symbol.section;
    }
}

static bool read_rows(const struct object *object, struct strings *strings, GArray *rows,
                      GError **error)
{
    Elf_Data *data = elf_rawdata(object->line_table, NULL);
    if (!data || !data->d_buf)
        return refuse_damaged("line table", error);
    if (data->d_size > MAX_LINE_TABLE)
        return fail(error, ERROR_INPUT, "has a line table of more than the limit of %d MiB",
                    MAX_LINE_TABLE >> 20);
    g_autoptr(GByteArray) table =
        g_byte_array_append(g_byte_array_new(), data->d_buf, (unsigned)data->d_size);
    local(keys) sections = {1, sizeof(uint32_t)};
    size_t unread = object->size; /* sections that overlap must not multiply the work */
    for (Elf_Scn *section = NULL; (section = elf_nextscn(object->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_info != elf_ndxscn(object->line_table) ||
            (header.sh_type != SHT_REL && header.sh_type != SHT_RELA))
            continue;
        Elf_Data *relocations = header.sh_size <= unread ? elf_getdata(section, NULL) : NULL;
        if (!relocations)
            return refuse_damaged("relocations", error);
        unread -= header.sh_size;
        apply_relocations(object, relocations, table, &sections);
    }
    return line_table_decode(table, &sections, strings, rows, error);
}

struct cubin *cubin_create(const void *bytes, size_t size, struct strings *strings, GError **error)
{
    owned(cubin) cubin = g_new(struct cubin, 1);
    *cubin = (struct cubin){g_array_new(FALSE, FALSE, sizeof(struct cubin_function)),
                            g_array_new(FALSE, FALSE, sizeof(struct cubin_row))};
    /* libelf wants memory that is aligned and that it may write to. */
    g_autofree char *image = memcpy(g_malloc(size + 1), bytes, size);
    elf_version(EV_CURRENT);
    g_autoptr(Elf) elf = elf_memory(image, size);
    struct object object = {elf, size};
    if (!find_sections(&object, error) ||
        (object.line_table && (!read_functions(&object, strings, cubin->functions, error) ||
                               !read_rows(&object, strings, cubin->rows, error))))
        return NULL;
    return g_steal_pointer(&cubin);
}

void cubin_destroy(struct cubin *cubin)
{
    if (!cubin)
        return;
    g_array_unref(cubin->functions);
    g_array_unref(cubin->rows);
    g_free(cubin);
}
