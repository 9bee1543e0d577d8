#include "source/ncurep/rows.h"

#include "source/ncurep/layout.h"

#include <string.h>

enum { ITEM_TABLE = 1, ITEM_BARS, ITEM_CONTAINER = 5, ITEM_SUFFIXES = 8 };
enum { CONTAINER_ITEM = 1, CHART_TITLE = 1, CHART_METRIC = 5, REFERENCE_INSTANCES = 4 };
enum { SUFFIX_COLUMNS = 2, SUFFIX_BASES, SUFFIX_ENTRY = 1 };
enum { MOST_NESTING = 4, MOST_ROWS = 20000 };

#define BREAKDOWN "breakdown:"

struct row_walk {
    const struct ncu_result *result;
    struct strings *strings;
    uint64_t capability;
    uint32_t section;
    GArray *rows;
};

static void add_row(struct row_walk *walk, struct ncu_row row)
{
    row.section = walk->section;
    if (row.metric && walk->rows->len < MOST_ROWS &&
        (!row.table || keys_lookup(&walk->result->metrics, KEY(row.metric))))
        g_array_append_val(walk->rows, row);
}

static struct ncu_row row_of(const struct row_walk *walk, uint32_t table, struct protobuf reference)
{
    return (struct ncu_row){
        0, table, ncu_intern(walk->strings, protobuf_child(reference, REFERENCE_LABEL)),
        ncu_intern(walk->strings,
                   ncu_referenced_name(walk->result, walk->strings, walk->capability, reference)),
        protobuf_integer(reference, REFERENCE_INSTANCES, 0)};
}

/** A breakdown's value lists the metrics of which a throughput is the greatest. */
static void add_reference(struct row_walk *walk, uint32_t table, struct protobuf reference)
{
    struct ncu_row row = row_of(walk, table, reference);
    const struct ncu_metric *parts = keys_lookup(&walk->result->metrics, KEY(row.metric));
    if (!parts || !g_str_has_prefix(strings_get(walk->strings, row.metric), BREAKDOWN)) {
        add_row(walk, row);
        return;
    }
    g_auto(GStrv) names = g_strsplit(
        strings_get(walk->strings, ncu_intern(walk->strings, parts->value.text)), ",", -1);
    for (char **name = names; *name; name++)
        add_row(walk, (struct ncu_row){0, table,
                                       strings_intern(walk->strings, *name, strcspn(*name, ".")),
                                       strings_add(walk->strings, *name)});
}

/** Each of its rows is a metric's start, and each column an end. */
static void add_suffixes(struct row_walk *walk, uint32_t table, struct protobuf grid)
{
    struct protobuf bases = protobuf_child(grid, SUFFIX_BASES), base, column;
    for (size_t tried = 0; protobuf_next_child(&bases, SUFFIX_ENTRY, &base);) {
        struct ncu_row row = row_of(walk, table, base);
        struct protobuf columns = protobuf_child(grid, SUFFIX_COLUMNS);
        while (row.metric && tried++ < MOST_ROWS &&
               protobuf_next_child(&columns, SUFFIX_ENTRY, &column)) {
            struct ncu_row end = row_of(walk, table, column);
            g_autofree char *name = g_strconcat(strings_get(walk->strings, row.metric),
                                                strings_get(walk->strings, end.metric), NULL),
                            *label = g_strconcat(strings_get(walk->strings, row.label), ": ",
                                                 strings_get(walk->strings, end.label), NULL);
            if (ncu_find(walk->result, walk->strings, name))
                add_row(walk, (struct ncu_row){0, table, strings_add(walk->strings, label),
                                               strings_add(walk->strings, name)});
        }
    }
}

/** `title` is for a table that has none of its own. */
static void add_item(struct row_walk *walk, struct protobuf item, uint32_t title,
                     int depth) /* NOLINT(misc-no-recursion) */
{
    if (depth > MOST_NESTING || !ncu_fits(walk->capability, protobuf_child(item, ITEM_FILTER)))
        return;
    for (struct protobuf_field field; protobuf_next(&item, &field);) {
        struct protobuf inner;
        while (field.number == ITEM_CONTAINER &&
               protobuf_next_child(&field.bytes, CONTAINER_ITEM, &inner))
            add_item(walk, inner, title, depth + 1);
        if (field.number != ITEM_TABLE && field.number != ITEM_BARS &&
            field.number != ITEM_SUFFIXES)
            continue;
        uint32_t table =
            ncu_intern(walk->strings, protobuf_child(field.bytes, CHART_TITLE)) ?: title;
        if (field.number == ITEM_SUFFIXES)
            add_suffixes(walk, table, field.bytes);
        else
            while (protobuf_next_child(&field.bytes, CHART_METRIC, &inner))
                add_reference(walk, table, inner);
    }
}

GArray *ncu_rows(const struct ncu_result *result, struct strings *strings, uint64_t capability)
{
    struct row_walk walk = {result, strings, capability, 0,
                            g_array_new(FALSE, FALSE, sizeof(struct ncu_row))};
    g_autoptr(GArray) sections = ncu_sorted_sections(result);
    for (size_t i = 0; i < sections->len; i++) {
        struct protobuf section = g_array_index(sections, struct protobuf, i),
                        header = protobuf_child(section, SECTION_HEADER), body, child;
        walk.section = ncu_intern(strings, protobuf_child(section, SECTION_TITLE))
                           ?: ncu_intern(strings, protobuf_child(section, SECTION_IDENTIFIER));
        while (protobuf_next_child(&header, HEADER_METRIC, &child))
            add_reference(&walk, 0, child);
        while (protobuf_next_child(&section, SECTION_BODY, &body)) {
            uint32_t title = ncu_intern(strings, protobuf_child(body, BODY_TITLE)) ?: walk.section;
            while (protobuf_next_child(&body, BODY_ITEM, &child))
                add_item(&walk, child, title, 0);
        }
    }
    return walk.rows;
}
