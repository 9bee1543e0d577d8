#include "source/cubin/line_table.h"

#include "source/protobuf.h"

#include <elfutils/libdw.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dwarf, dwarf_end)

#define SECTION_NAMES "\0.shstrtab\0.debug_line"
enum { MAX_PATH_BYTES = 256 << 20, SHORTEST_FILE_ENTRY = 5 };

struct decoding {
    const struct keys *sections;
    struct strings *strings;
    GArray *rows;
    struct keys files; /* the address of one of libdw's paths to its uint32_t string */
};

static size_t longest_text(struct protobuf bytes)
{
    size_t longest = 0, length = 0;
    for (; bytes.at != bytes.end; bytes.at++) {
        length = *bytes.at ? length + 1 : 0;
        longest = MAX(longest, length);
    }
    return longest;
}

/** libdw joins each file's name with its folder, and ends the program if memory runs out. */
static bool check_headers(struct protobuf table, GError **error)
{
    for (uint64_t path_bytes = 0, size, version; protobuf_size(table);) {
        struct protobuf unit, header;
        if (!protobuf_fixed(&table, 4, &size) || !protobuf_take(&table, size, &unit) ||
            !protobuf_fixed(&unit, 2, &version))
            return fail(error, ERROR_INPUT, "has a line table that is cut short");
        if (version < 2 || version > 4)
            return fail(error, ERROR_INPUT,
                        "has a line table of DWARF version %d, and nspan reads 2 to 4",
                        (int)version);
        if (!protobuf_fixed(&unit, 4, &size) || !protobuf_take(&unit, size, &header))
            return fail(error, ERROR_INPUT, "has a line table that is cut short");
        path_bytes += longest_text(header) * (size / SHORTEST_FILE_ENTRY);
        if (path_bytes > MAX_PATH_BYTES)
            return fail(error, ERROR_INPUT, "has a line table whose paths are too many and long");
    }
    return true;
}

/**
 * An ELF file with nothing but the table. Other sections could make libdw inflate data of any size,
 * or open the local files that they name.
 */
static GByteArray *wrap_table(const GByteArray *table)
{
    struct wrapper {
        Elf64_Ehdr header;
        Elf64_Shdr sections[3];
        char names[sizeof SECTION_NAMES];
    } wrapper = {
        {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
         .e_type = ET_EXEC,
         .e_version = EV_CURRENT,
         .e_shoff = offsetof(struct wrapper, sections),
         .e_ehsize = sizeof(Elf64_Ehdr),
         .e_shentsize = sizeof(Elf64_Shdr),
         .e_shnum = 3,
         .e_shstrndx = 1},
        {{0},
         {1, SHT_STRTAB, .sh_offset = offsetof(struct wrapper, names),
          .sh_size = sizeof SECTION_NAMES},
         {sizeof "\0.shstrtab", SHT_PROGBITS, .sh_offset = sizeof wrapper, .sh_size = table->len}},
        SECTION_NAMES};
    GByteArray *image = g_byte_array_new();
    g_byte_array_append(image, (const uint8_t *)&wrapper, sizeof wrapper);
    return g_byte_array_append(image, table->data, table->len);
}

static uint64_t address_of(Dwarf_Lines *lines, size_t index)
{
    Dwarf_Addr address = 0;
    dwarf_lineaddr(dwarf_onesrcline(lines, index), &address);
    return address;
}

/**
 * A cubin counts the calling row from the start of its sequence. libdw counts that number from the
 * start of the unit, so its answer is good only for getting the number back. SIZE_MAX for none.
 */
static size_t caller_in_sequence(Dwarf_Lines *lines, Dwarf_Line *line)
{
    uintptr_t caller = (uintptr_t)dwarf_linecontext(lines, line),
              first = (uintptr_t)dwarf_onesrcline(lines, 0),
              second = (uintptr_t)dwarf_onesrcline(lines, 1);
    return caller && second > first ? (caller - first) / (second - first) : SIZE_MAX;
}

static void read_source(struct decoding *decoding, Dwarf_Line *line, struct cubin_row *row)
{
    Dwarf_Word size;
    const char *path = dwarf_linesrc(line, NULL, &size);
    if (!path || dwarf_lineno(line, &row->line) != 0)
        return;
    uint32_t *file = keys_at(&decoding->files, KEY((intptr_t)path));
    row->file = *file = *file ?: strings_add(decoding->strings, path);
    row->file_size = (int64_t)(size & INT64_MAX);
}

/** libdw sorts the rows by address, which keeps the table's order as the sequences ascend. */
static void add_rows(struct decoding *decoding, Dwarf_Lines *lines, size_t count)
{
    size_t unit_start = decoding->rows->len, sequence_start = 0;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *line = dwarf_onesrcline(lines, i);
        uint64_t address = address_of(lines, i), sequence = address >> 32,
                 next = address_of(lines, MIN(i + 1, count - 1));
        if (address_of(lines, sequence_start) >> 32 != sequence)
            sequence_start = i;
        size_t caller = caller_in_sequence(lines, line);
        struct cubin_row row = {.caller = caller < i - sequence_start
                                              ? (uint32_t)(unit_start + sequence_start + caller)
                                              : NO_CALLER};
        const uint32_t *section = keys_lookup(decoding->sections, KEY((int64_t)sequence));
        bool is_end = true;
        dwarf_lineendsequence(line, &is_end);
        if (section && !is_end && next >> 32 == sequence) {
            row.start = (int64_t)*section << 32 | (uint32_t)address;
            row.end = (int64_t)*section << 32 | (uint32_t)next;
        }
        read_source(decoding, line, &row);
        g_array_append_val(decoding->rows, row);
    }
}

bool line_table_decode(const GByteArray *table, const struct keys *sections,
                       struct strings *strings, GArray *rows, GError **error)
{
    if (!check_headers(protobuf_over(table->data, table->len), error))
        return false;
    g_autoptr(GByteArray) image = wrap_table(table);
    g_autoptr(Elf) elf = elf_memory((char *)image->data, image->len);
    g_autoptr(Dwarf) dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    struct decoding decoding = {sections, strings, rows, {1, sizeof(uint32_t)}};
    Dwarf_CU *unit = NULL;
    int status = dwarf ? 0 : -1;
    for (Dwarf_Off offset = 0; status == 0;) {
        Dwarf_Lines *lines;
        size_t count;
        status = dwarf_next_lines(dwarf, offset, &offset, &unit, NULL, NULL, &lines, &count);
        if (status == 0)
            add_rows(&decoding, lines, count);
    }
    keys_deinit(&decoding.files);
    return status > 0 || fail(error, ERROR_INPUT, "has a damaged line table (libdw says \"%s\")",
                              dwarf_errmsg(-1));
}
