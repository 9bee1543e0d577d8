#include "cli/drawing.h"

#include "cli/progress.h"
#include "output/destination.h"
#include "output/writer.h"

#include <errno.h>

enum { PIPED_CHART_WIDTH = 120 };

enum drawing drawing_asked(const struct invocation *invocation)
{
    const char *format = flag_value(invocation, "format"),
               *target = flag_value(invocation, "output") ?: "-";
    g_autofree char *lower = g_ascii_strdown(target, -1);
    if (format ? g_str_equal(format, "svg") : g_str_has_suffix(lower, ".svg"))
        return DRAWING_SVG;
    enum format_type implied = format_of_path(target);
    return !format && (implied == FORMATS || implied == FORMAT_COLUMN) ? DRAWING_TEXT
                                                                       : DRAWING_NONE;
}

bool write_drawing(const struct invocation *invocation, const struct result *result,
                   void (*draw)(GString *out, const struct result *result, struct sheet sheet),
                   GError **error)
{
    const char *target = flag_value(invocation, "output") ?: "-";
    owned(destination) destination = destination_open(target, error);
    if (!destination)
        return false;
    progress_stop();
    struct writer_options options = writer_options_for(destination->file, &(struct format){0});
    g_autoptr(GString) out = g_string_new(NULL);
    draw(out, result,
         (struct sheet){drawing_asked(invocation) == DRAWING_SVG, options.has_colour,
                        !g_str_equal(target, "-"),
                        options.is_terminal ? options.width : PIPED_CHART_WIDTH});
    bool is_written = fwrite(out->str, 1, out->len, destination->file) == out->len;
    return destination_finish(destination, is_written ? 0 : errno, error);
}
