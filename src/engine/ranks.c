#include "engine/ranks.h"

#include "base/units.h"
#include "engine/align.h"
#include "engine/merge.h"
#include "reports/registry.h"

#include <string.h>

static bool are_distinct(const int64_t *ranks, const struct job *job)
{
    local(keys) seen = {1};
    for (uint32_t i = 0, usable = 0; i < job->files->len; i++)
        if (!job_file(job, i)->has_failed &&
            (ranks[i] == NO_VALUE || keys_add(&seen, &ranks[i]) != usable++))
            return false;
    return true;
}

/** The number that `pattern` captures in the file's name, or NO_VALUE. */
static int64_t number_in_name(const char *path, const char *pattern)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *digits =
        g_regex_match(regex, name, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    int64_t number = NO_VALUE;
    parse_integer(digits ? digits : "", 0, INT32_MAX, &number, NULL);
    return number;
}

/** Tries "rank N", then each number of the names from the last, until the files all differ. */
static bool rank_by_names(const struct job *job, int64_t *ranks)
{
    enum { NUMBERS_TRIED = 4 };
    for (int place = -1; place < NUMBERS_TRIED; place++) {
        g_autofree char *pattern =
            place < 0 ? g_strdup("rank[-_. =]?(\\d+)")
                      : g_strdup_printf("(?<!\\d)(\\d+)(?:\\D+\\d+){%d}\\D*\\.[^.]*$", place);
        for (size_t i = 0; i < job->files->len; i++)
            ranks[i] = number_in_name(job_file(job, i)->path, pattern);
        if (are_distinct(ranks, job))
            return true;
    }
    return false;
}

/** MPI data counts unless it gives two files the same rank, as for two separate runs. */
static void assign_ranks(struct job *job)
{
    g_autofree int64_t *from_mpi = g_new(int64_t, job->files->len);
    g_autofree int64_t *otherwise = g_new(int64_t, job->files->len);
    bool has_names = rank_by_names(job, otherwise);
    for (size_t i = 0; i < job->files->len; i++) {
        otherwise[i] = has_names ? otherwise[i] : (int64_t)i;
        from_mpi[i] =
            job_file(job, i)->mpi_rank == NO_VALUE ? otherwise[i] : job_file(job, i)->mpi_rank;
    }
    const int64_t *ranks = are_distinct(from_mpi, job) ? from_mpi : otherwise;
    for (size_t i = 0; i < job->files->len; i++)
        job_file(job, i)->rank = ranks[i];
}

static int compare_ranks(const void *a, const void *b)
{
    return compare_integers(((const struct job_file *)a)->rank, ((const struct job_file *)b)->rank);
}

static bool check_alignment(const char *alignment, GError **error)
{
    return !alignment ||
           g_strv_contains((const char *const[]){"clock", "start", "collective", NULL},
                           alignment) ||
           (g_str_has_prefix(alignment, "nvtx:") && alignment[5]) ||
           fail(error, ERROR_USAGE,
                "--align: '%s' is not one of clock, start, collective and nvtx:NAME", alignment);
}

/** What each file says about itself, with its position among the files as its rank. */
static struct result *identify_files(struct job *job, const struct selector *selector,
                                     GError **error)
{
    owned(query) query = query_create(report_find("anchors", NULL, NULL));
    if (job->alignment)
        query_set(query, "for", job->alignment, NULL);
    owned(selector) everything = selector_create();
    if (selector->fold_names)
        selector_set(everything, "fold-names", NULL, NULL);

    for (size_t i = 0; i < job->files->len; i++)
        job_file(job, i)->rank = (int64_t)i;
    local(request) request = {everything, &query, 1};
    g_autoptr(GPtrArray) results = merge_files(job, &request, NULL, error);
    if (!results)
        return NULL;
    const struct table *files = result_table(results->pdata[0], "files");
    for (size_t row = 0; row < files->row_count; row++)
        if (table_get(files, row, "mpi_rank").type == CELL_INTEGER)
            job_file(job, table_get(files, row, "rank").integer)->mpi_rank =
                table_get(files, row, "mpi_rank").integer;
    return g_ptr_array_steal_index(results, 0);
}

static bool check_named_ranks(const struct job *job, const struct selector *selector,
                              GError **error)
{
    g_autoptr(GArray) named = selector_named_ranks(selector);
    local(keys) known = {1};
    bool has_chosen = false;
    for (size_t i = 0; named->len && i < job->files->len; i++) {
        if (!job_file(job, i)->has_failed)
            keys_add(&known, &job_file(job, i)->rank);
        has_chosen |= job_file_counts(job_file(job, i), selector);
    }
    for (size_t i = 0; i < named->len; i++)
        if (keys_find(&known, &g_array_index(named, int64_t, i)) == NO_KEY)
            return fail(error, ERROR_USAGE,
                        "no capture has rank %" G_GINT64_FORMAT "; the %u ranks are from "
                        "%" G_GINT64_FORMAT " to %" G_GINT64_FORMAT,
                        g_array_index(named, int64_t, i), known.count, keys_key(&known, 0)[0],
                        keys_key(&known, known.count - 1)[0]);
    return has_chosen || !named->len ||
           fail(error, ERROR_USAGE, "--rank and --track have no rank in common");
}

static bool prepare(struct job *job, const struct selector *selector, GError **error)
{
    /* The survey also blames the files that do not open, before any row is printed. */
    owned(result) survey = NULL;
    if ((job->alignment || !job->knows_mpi_ranks) &&
        !(survey = identify_files(job, selector, error)))
        return false;
    assign_ranks(job);
    if (job->alignment && !align_files(job, survey, error))
        return false;
    g_array_sort(job->files, compare_ranks);
    return job->is_prepared = true;
}

bool rank_files(struct job *job, const struct selector *selector, GError **error)
{
    return check_alignment(job->alignment, error) &&
           (job->files->len == 1 || ((job->is_prepared || prepare(job, selector, error)) &&
                                     check_named_ranks(job, selector, error)));
}
