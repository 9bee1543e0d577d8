#include "source/ncurep/messages.h"

#include "source/ncurep/layout.h"

#include <math.h>
#include <string.h>

enum { RESULT_RULE = 19, RULE_IDENTIFIER = 1, RULE_TITLE, RULE_BODY, RULE_SECTION };
enum { RULE_ITEM = 1, ITEM_MESSAGE = 1, ITEM_SPEEDUP = 10 };
enum { MESSAGE_TEXT = 1, MESSAGE_SORT, MESSAGE_TITLE = 4, SPEEDUP_SORT = 1, SPEEDUP_PCT };

/** A link is @url:LABEL:ADDRESS@, or @SORT:TARGET:LABEL@ for a place in the profiler's window. */
static uint32_t without_markup(struct strings *strings, struct protobuf marked)
{
    const char *rest = strings_get(strings, ncu_intern(strings, marked));
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *start; (start = strchr(rest, '@'));) {
        const char *end = strchr(start + 1, '@');
        g_autofree char *inside = end ? g_strndup(start + 1, end - start - 1) : g_strdup("");
        g_auto(GStrv) parts = g_strsplit(inside, ":", 3);
        bool is_link = end && g_strv_length(parts) == 3 && *parts[0] &&
                       !parts[0][strspn(parts[0], G_CSET_a_2_z)];
        g_string_append_len(text, rest, start + !is_link - rest);
        if (is_link && g_str_equal(parts[0], "url"))
            g_string_append_printf(text, "%s (%s)", parts[1], parts[2]);
        else if (is_link)
            g_string_append(text, parts[2]);
        rest = (is_link ? end : start) + 1;
    }
    return strings_add(strings, g_strstrip(g_string_append(text, rest)->str));
}

/** A message with the place of its section. */
struct placed_message {
    struct ncu_message message;
    uint32_t place;
};

static int compare_places(const void *first, const void *second)
{
    return compare_integers(((const struct placed_message *)first)->place,
                            ((const struct placed_message *)second)->place);
}

static void add_rule(struct strings *strings, struct protobuf rule, struct placed_message shared,
                     GArray *found)
{
    struct protobuf body = protobuf_child(rule, RULE_BODY), item;
    shared.message.rule = ncu_intern(strings, protobuf_child(rule, RULE_IDENTIFIER));
    while (protobuf_next_child(&body, RULE_ITEM, &item)) {
        struct protobuf said = protobuf_child(item, ITEM_MESSAGE),
                        speedup = protobuf_child(item, ITEM_SPEEDUP);
        struct protobuf_field percent;
        struct ncu_message *message = &shared.message;
        message->title = ncu_intern(strings, protobuf_child(said, MESSAGE_TITLE))
                             ?: ncu_intern(strings, protobuf_child(rule, RULE_TITLE));
        message->text = without_markup(strings, protobuf_child(said, MESSAGE_TEXT));
        message->sort = protobuf_integer(said, MESSAGE_SORT, NCU_INFORMATION);
        message->speedup_sort = protobuf_integer(speedup, SPEEDUP_SORT, 0);
        message->speedup_pct =
            protobuf_find(speedup, SPEEDUP_PCT, &percent) ? protobuf_real(&percent) : NAN;
        if (message->text)
            g_array_append_val(found, shared);
    }
}

GArray *ncu_messages(const struct ncu_result *result, struct strings *strings)
{
    g_autoptr(GArray) sections = ncu_sorted_sections(result);
    local(keys) titles = {1, sizeof(uint32_t)}; /* by identifier, in order */
    for (size_t i = 0; i < sections->len; i++) {
        struct protobuf section = g_array_index(sections, struct protobuf, i);
        *(uint32_t *)keys_at(
            &titles, KEY(ncu_intern(strings, protobuf_child(section, SECTION_IDENTIFIER)))) =
            ncu_intern(strings, protobuf_child(section, SECTION_TITLE));
    }
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct placed_message));
    for (struct protobuf rest = result->message, rule;
         protobuf_next_child(&rest, RESULT_RULE, &rule);) {
        uint32_t identifier = ncu_intern(strings, protobuf_child(rule, RULE_SECTION)),
                 place = keys_add(&titles, KEY(identifier));
        add_rule(
            strings, rule,
            (struct placed_message){{*(uint32_t *)keys_value(&titles, place) ?: identifier}, place},
            found);
    }
    g_array_sort(found, compare_places);
    GArray *messages = g_array_new(FALSE, FALSE, sizeof(struct ncu_message));
    for (size_t i = 0; i < found->len; i++)
        g_array_append_val(messages, g_array_index(found, struct placed_message, i).message);
    return messages;
}
