#include "engine/align.h"

#include "base/units.h"
#include "reports/ranks/evidence.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/** The moments that should coincide across files, by (name, index), and how many each name has. */
struct anchors {
    struct keys times;  /* (file, name, index) to int64_t */
    struct keys counts; /* (file, name) to int64_t */
};

static void anchors_deinit(struct anchors *anchors)
{
    keys_deinit(&anchors->times);
    keys_deinit(&anchors->counts);
}

static struct anchors anchors_init(const struct table *table)
{
    struct anchors anchors = {{3, sizeof(int64_t)}, {2, sizeof(int64_t)}};
    for (size_t row = 0; row < table->row_count; row++) {
        /* The table keeps one copy of each text, so its address identifies it. */
        struct cell cells[3];
        table_read_row(table, row, cells);
        int64_t file = cells[0].integer, name = (intptr_t)cells[1].text;
        int64_t index = (*(int64_t *)keys_at(&anchors.counts, KEY(file, name)))++;
        *(int64_t *)keys_at(&anchors.times, KEY(file, name, index)) = cells[2].integer;
    }
    return anchors;
}

static GPtrArray *list_for_each_file(const struct job *job)
{
    GPtrArray *lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (size_t i = 0; i < job->files->len; i++)
        g_ptr_array_add(lists, g_array_new(FALSE, FALSE, sizeof(int64_t)));
    return lists;
}

/** For each file, a GArray of how far each of its anchors lies before the reference's. */
static GPtrArray *measure_offsets(const struct job *job, const struct anchors *anchors,
                                  int64_t reference, bool *counts_differ)
{
    GPtrArray *offsets = list_for_each_file(job);
    for (uint32_t i = 0; i < anchors->times.count; i++) {
        const int64_t *key = keys_key(&anchors->times, i);
        const int64_t *twin = keys_lookup(&anchors->times, KEY(reference, key[1], key[2]));
        if (!twin)
            continue;
        *counts_differ |= *(int64_t *)keys_lookup(&anchors->counts, key) !=
                          *(int64_t *)keys_lookup(&anchors->counts, KEY(reference, key[1]));
        int64_t offset = *twin - *(int64_t *)keys_value(&anchors->times, i);
        g_array_append_val((GArray *)offsets->pdata[key[0]], offset);
    }
    return offsets;
}

/**
 * The same for the ends of collectives, where a file that shares none with the reference goes by
 * the files between them. Sets the shifts.
 */
static GPtrArray *measure_collectives(struct job *job, const struct result *survey,
                                      int64_t reference)
{
    GPtrArray *offsets = list_for_each_file(job);
    owned(inquiry) inquiry = read_evidence(survey, reference, false);
    if (!inquiry || roster_member(inquiry->roster, 0)->file != reference)
        return offsets;
    const struct roster *roster = inquiry->roster;
    g_autofree int64_t *shifts = constant_offsets(roster);
    for (uint32_t i = 0; i < roster->parts->len; i++) {
        const struct participation *part = roster_part(roster, i);
        const struct member *member = member_of(roster, i);
        if (part->meeting == NO_KEY || clock_of_part(roster, i)->axis)
            continue;
        const struct meeting *meeting = roster_meeting(roster, part->meeting);
        uint32_t twin = meeting->parts[meeting->parts[0] == i ? meeting->count - 1 : 0];
        int64_t offset = time_plus(
            time_plus(roster_part(roster, twin)->time.end, shifts[member_of(roster, twin)->clock]),
            -part->time.end);
        if (member_of(roster, twin)->file != member->file)
            g_array_append_val((GArray *)offsets->pdata[member->file], offset);
    }
    for (uint32_t i = 0; i < roster->members.count; i++) {
        const struct member *member = roster_member(roster, i);
        GArray *own = offsets->pdata[member->file];
        job_file(job, member->file)->shift_ns = shifts[member->clock];
        /* Messages or the wall clock may be all that ties it to the others. */
        if (!own->len && !roster_clock(roster, member->clock)->axis)
            g_array_append_val(own, shifts[member->clock]);
    }
    return offsets;
}

/** Within what distance of `shift` nine in ten of the offsets lie. */
static int64_t spread_around(GArray *offsets, int64_t shift)
{
    int64_t *values = (int64_t *)offsets->data;
    for (size_t i = 0; i < offsets->len; i++)
        values[i] = (int64_t)MIN((uint64_t)MAX(values[i], shift) - (uint64_t)MIN(values[i], shift),
                                 INT64_MAX);
    return select_rank(values, offsets->len, (offsets->len * 9 + 9) / 10 - 1);
}

static char *describe_trust(const char *alignment, size_t anchors, int64_t spread,
                            bool counts_differ)
{
    if (strcmp(alignment, "clock") == 0)
        return g_strdup("aligned by wall clock: on one node that is good to microseconds, but "
                        "across nodes only to milliseconds; --align collective is closer");
    if (strcmp(alignment, "start") == 0)
        return g_strdup("aligned by each capture's first event: ranks can start seconds apart, so "
                        "do not compare moments across them");
    const char *what = strcmp(alignment, "collective") == 0 ? "the ends of matching collectives"
                                                            : "the starts of the range's instances";
    if (anchors < 2)
        return g_strdup_printf("aligned by %s, but on only one, so the error cannot be measured",
                               what);
    return g_strdup_printf(
        "aligned by %s, %zu or more in each file: nine in ten then agree within %s%s", what,
        anchors, readable_duration((double)spread).text,
        counts_differ ? "; the files have different numbers of them, so they may be mismatched"
                      : "");
}

bool align_files(struct job *job, const struct result *survey, GError **error)
{
    size_t reference = SIZE_MAX, fewest = SIZE_MAX;
    for (size_t i = 0; i < job->files->len; i++)
        if (!job_file(job, i)->has_failed &&
            (reference == SIZE_MAX || job_file(job, i)->rank < job_file(job, reference)->rank))
            reference = i;
    local(anchors) anchors = anchors_init(result_table(survey, "anchors"));
    bool counts_differ = false, is_matched = strcmp(job->alignment, "collective") == 0;
    g_autoptr(GPtrArray) offsets =
        is_matched ? measure_collectives(job, survey, (int64_t)reference)
                   : measure_offsets(job, &anchors, (int64_t)reference, &counts_differ);
    int64_t spread = 0;
    for (size_t i = 0; i < job->files->len; i++) {
        struct job_file *file = job_file(job, i);
        GArray *own = offsets->pdata[i];
        if (file->has_failed)
            continue;
        g_autoptr(GError) cause = NULL;
        if (own->len) {
            fewest = MIN(fewest, own->len);
            if (!is_matched)
                file->shift_ns = select_rank((int64_t *)own->data, own->len, (own->len - 1) / 2);
            int64_t own_spread = spread_around(own, file->shift_ns);
            spread = MAX(spread, own_spread);
        }
        if (!own->len || llabs(file->shift_ns) > MAX_TIME / 2)
            error_set(&cause, ERROR_INPUT,
                      "%s: has nothing that matches %s for --align %s; try --align clock or start",
                      file->path, job_file(job, reference)->path, job->alignment);
        if (cause && !job_fail_file(job, file, cause, error))
            return false;
    }
    g_ptr_array_add(job->notes, describe_trust(job->alignment, fewest, spread, counts_differ));
    job->alignment_note = job->notes->pdata[job->notes->len - 1];
    return true;
}
