#include "record/outcome.h"

static void clear_remark(void *remark)
{
    g_free(((struct remark *)remark)->text);
}

void outcome_init(struct outcome *outcome, const struct record_request *request)
{
    *outcome =
        (struct outcome){request, .remarks = g_array_new(FALSE, FALSE, sizeof(struct remark))};
    g_array_set_clear_func(outcome->remarks, clear_remark);
}

void outcome_deinit(struct outcome *outcome)
{
    for (size_t i = 0; i < G_N_ELEMENTS(outcome->output); i++)
        if (outcome->output[i])
            g_string_free(outcome->output[i], TRUE);
    g_array_unref(outcome->remarks);
}

void outcome_remark(struct outcome *outcome, enum remark_level level, int64_t pid,
                    const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct remark remark = {level, pid, g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    g_array_append_val(outcome->remarks, remark);
}
