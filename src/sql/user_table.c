#include "sql/user_table.h"

struct table *add_user_table(struct result *result, const char *name, const char *const *names,
                             size_t count)
{
    g_autofree struct column *columns = g_new0(struct column, count + 1);
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < count; i++) {
        const char *title = result_keep(result, names[i]);
        for (int copy = 2; !g_hash_table_add(taken, (void *)title); copy++) {
            g_autofree char *numbered = g_strdup_printf("%s_%d", names[i], copy);
            title = result_keep(result, numbered);
        }
        bool is_moment = g_str_has_suffix(title, "start_ns") || g_str_has_suffix(title, "end_ns");
        columns[i] = (struct column){title, is_moment                        ? COLUMN_TIME
                                            : g_str_has_suffix(title, "_ns") ? COLUMN_DURATION
                                                                             : COLUMN_ANY};
    }
    return result_add_table(result, &(struct table_spec){name, .columns = columns,
                                                         .flags = TABLE_STREAMED | TABLE_VERBATIM});
}
