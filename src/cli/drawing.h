/* Writes a chart where the output flags say, as text or as SVG. */
#pragma once

#include "cli/command.h"

enum drawing { DRAWING_NONE, DRAWING_TEXT, DRAWING_SVG };

/** By -f, or else by the extension of -o. DRAWING_NONE if they ask for tables. */
enum drawing drawing_asked(const struct invocation *invocation);

struct sheet {
    bool is_svg, has_colour;
    bool is_saved; /* so it travels without the notes on stderr */
    size_t width;  /* of text */
};

bool write_drawing(const struct invocation *invocation, const struct result *result,
                   void (*draw)(GString *out, const struct result *result, struct sheet sheet),
                   GError **error);
