#include "cli/export_kernels.h"

#include "cli/printer.h"
#include "engine/kernel_answers.h"
#include "output/elements.h"
#include "output/kernel_page.h"
#include "server/assets.h"

enum { MOST_LAUNCHES = 40 };

/** The launches that get an article. */
struct contents {
    GArray *launches; /* of struct launch_answers, whose parts stay empty */
    struct page_reach reach;
    bool is_cut;
};

static void contents_deinit(struct contents *contents)
{
    g_array_unref(contents->launches);
    g_hash_table_unref(contents->reach.launches);
}

/** Takes the launches of that table in each file's result. The files take turns. */
static void add_launches(struct contents *contents, const GPtrArray *results, const char *name)
{
    bool has_more = true;
    for (size_t row = 0; has_more && !contents->is_cut; row++) {
        has_more = false;
        for (size_t file = 0; file < results->len; file++) {
            const struct table *table = result_table(results->pdata[file], name);
            if (!table || row >= table->row_count)
                continue;
            has_more = true;
            struct launch_answers launch = {file, table_get(table, row, "result").integer};
            struct label key = launch_key(file, launch.number);
            if (g_hash_table_contains(contents->reach.launches, key.text) ||
                (contents->is_cut = contents->launches->len == MOST_LAUNCHES))
                continue;
            g_hash_table_add(contents->reach.launches, g_strdup(key.text));
            g_array_append_val(contents->launches, launch);
        }
    }
}

static json_t *make_list(const struct job *job, const GPtrArray *kernels,
                         const struct contents *contents)
{
    json_t *list = add_element(NULL, "nav", NULL, NULL);
    for (size_t i = 0; i < kernels->len; i++) {
        g_autofree char *name = g_path_get_basename(job_file(job, i)->path);
        if (job_file(job, i)->has_failed)
            add_formatted(list, "p", "muted", "%s could not be read.", name);
        else
            add_kernel_list(list, kernels->pdata[i], i, name, &contents->reach);
    }
    if (contents->is_cut) {
        g_autofree char *note =
            g_strdup_printf("this page has %d launches, first one of each kernel; choose others "
                            "with `--name`, or see all with `nspan view`",
                            MOST_LAUNCHES);
        add_remark(list, note);
    }
    add_remark(list, "made by nspan " NSPAN_VERSION);
    return list;
}

static void append_head(GString *out, const struct job *job)
{
    g_autofree char *name = g_path_get_basename(job_file(job, 0)->path);
    json_auto_t *title = add_element(NULL, "title", NULL, name);
    g_string_append(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                         "<meta name=\"viewport\" content=\"width=device-width\">\n"
                         "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src "
                         "'none'; style-src 'unsafe-inline'\">\n");
    append_element(out, title);
    g_string_append(out, "\n<style>\n");
    for (const struct asset *asset = assets; asset->name; asset++)
        if (g_str_equal(asset->name, "kernels.css"))
            g_string_append_len(out, (const char *)asset->bytes, (gssize)asset->size);
    g_string_append(out, "</style>\n</head>\n<body id=\"kernels\" class=\"document\">\n");
}

bool write_kernel_page(const struct invocation *invocation, struct job *job, FILE *file,
                       GError **error)
{
    const struct selector *selector = invocation->selector;
    if (!engine_open(job, selector, error))
        return false;
    g_autoptr(GPtrArray) kernels = answer_each_profile(job, selector, "kernel_list", error);
    g_autoptr(GPtrArray) all =
        kernels ? answer_each_profile(job, selector, "pm_list", error) : NULL;
    if (!all)
        return false;
    local(contents) contents = {g_array_new(FALSE, FALSE, sizeof(struct launch_answers)),
                                {g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)}};
    add_launches(&contents, kernels, "kernels");
    add_launches(&contents, all, "results");
    for (size_t i = 0; i < kernels->len; i++)
        tell_notes(invocation, ((const struct result *)kernels->pdata[i])->notes);
    g_autoptr(GString) out = g_string_new(NULL);
    json_auto_t *list = make_list(job, kernels, &contents);
    append_head(out, job);
    append_element(out, list);
    g_string_append(out, "\n<main>\n");
    for (size_t i = 0; i < contents.launches->len; i++) {
        local(launch_answers) answers = g_array_index(contents.launches, struct launch_answers, i);
        if (!answer_launch(job, &answers, error))
            return false;
        json_auto_t *article = launch_article(&answers, &contents.reach);
        append_element(out, article);
    }
    g_string_append(out, "\n</main>\n</body>\n</html>\n");
    fwrite(out->str, 1, out->len, file);
    return true;
}
