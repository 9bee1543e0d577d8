#include "exercise.h"

#include "output/writer.h"
#include "reports/parse.h"

void exercise(struct job *job, const char *const *selection_words, const char *report,
              const char *format)
{
    g_autoptr(GError) error = NULL;
    struct writer_options options = {
        .has_several_tables = true, .limit = 200, .is_terminal = true, .width = 80};
    owned(selector) selector = selector_from_words(selection_words, &error);
    owned(query) query = selector && format_parse(format, &options.format, &error)
                             ? query_parse(report, NULL, &error)
                             : NULL;
    owned(result) result = query ? engine_answer(job, selector, query, &error) : NULL;
    g_assert(!result != !error);
    if (!result)
        return;
    owned(writer) writer = writer_create(NULL, &options);
    result_send(result, true, &writer->sink);
    writer_finish(writer, NULL);
}
