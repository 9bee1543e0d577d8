/* The sections that a result carries. They only label metrics, so a malformed one just ends. */
#include "source/ncurep/layout.h"

enum { ITEM_TIMELINE = 113, TIMELINE_GROUP = 2, GROUP_LABEL = 1, GROUP_ROW = 4, ROW_METRIC = 4 };

struct section_walk {
    uint64_t capability;
    void (*visit)(void *context, const struct ncu_mention *mention);
    void *context;
};

/** `place` has what all of the reference's names share. */
static void visit_reference(const struct section_walk *walk, struct protobuf reference,
                            struct ncu_mention place)
{
    struct ncu_mention mention = place;
    mention.metric = protobuf_child(reference, REFERENCE_NAME);
    mention.label = protobuf_child(reference, REFERENCE_LABEL);
    mention.fits_gpu &= ncu_fits(walk->capability, protobuf_child(reference, REFERENCE_FILTER));
    walk->visit(walk->context, &mention);
    for (struct protobuf other; protobuf_next_child(&reference, REFERENCE_ALTERNATIVE, &other);) {
        mention.metric = protobuf_child(other, ALTERNATIVE_NAME);
        mention.fits_gpu =
            place.fits_gpu && ncu_fits(walk->capability, protobuf_child(other, ALTERNATIVE_FILTER));
        walk->visit(walk->context, &mention);
    }
}

static void visit_item(const struct section_walk *walk, struct protobuf item)
{
    struct protobuf timeline = protobuf_child(item, ITEM_TIMELINE), group, row, reference;
    struct ncu_mention place = {.is_timeline_row = true,
                                .fits_gpu =
                                    ncu_fits(walk->capability, protobuf_child(item, ITEM_FILTER))};
    while (protobuf_next_child(&timeline, TIMELINE_GROUP, &group)) {
        place.group = protobuf_child(group, GROUP_LABEL);
        while (protobuf_next_child(&group, GROUP_ROW, &row))
            while (protobuf_next_child(&row, ROW_METRIC, &reference))
                visit_reference(walk, reference, place);
    }
}

void ncu_visit_mentions(const struct ncu_result *result, uint64_t capability,
                        void (*visit)(void *context, const struct ncu_mention *mention),
                        void *context)
{
    const struct section_walk walk = {capability, visit, context};
    struct protobuf sections = result->message, section, reference, body, item;
    while (protobuf_next_child(&sections, RESULT_SECTION, &section)) {
        struct protobuf header = protobuf_child(section, SECTION_HEADER);
        struct ncu_mention place = {.group = protobuf_child(section, SECTION_TITLE),
                                    .fits_gpu = true};
        while (protobuf_next_child(&header, HEADER_METRIC, &reference))
            visit_reference(&walk, reference, place);
        while (protobuf_next_child(&section, SECTION_BODY, &body))
            while (protobuf_next_child(&body, BODY_ITEM, &item))
                visit_item(&walk, item);
    }
}

bool ncu_has_section(const struct ncu_result *result, const char *identifier)
{
    struct protobuf sections = result->message, section;
    while (protobuf_next_child(&sections, RESULT_SECTION, &section))
        if (protobuf_equals(protobuf_child(section, SECTION_IDENTIFIER), identifier))
            return true;
    return false;
}
