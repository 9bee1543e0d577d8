#include "reports/pm/notes.h"

#include "base/units.h"

enum { FIRST_SAMPLING_CAPABILITY = 75, FEW_SAMPLES = 10, NAMED_RESULTS = 6 };

static bool predates_sampling(const char *release)
{
    char *rest;
    uint64_t year = g_ascii_strtoull(release, &rest, 10);
    return year && *rest == '.' &&
           (year < 2023 || (year == 2023 && g_ascii_strtoull(rest + 1, NULL, 10) < 3));
}

static bool explain_absence(struct run *run, const struct pm_selection *pm, GError **error)
{
    const struct profiled_launch *launch = profiled_launch(pm->profile, pm_selection_number(pm, 0));
    const char *collect = trace_advice(run->trace, TOPIC_PM_SAMPLES),
               *release = trace_text(run->trace, pm->profile->release);
    if (launch->capability != NO_VALUE && launch->capability < FIRST_SAMPLING_CAPABILITY)
        return fail(error, ERROR_NOT_CAPTURED,
                    "PM samples were not captured: %s has compute capability %d.%d, and sampling "
                    "needs Turing (7.5) or later; on such a GPU, run %s",
                    launch->device ? trace_text(run->trace, launch->device) : "the GPU",
                    (int)launch->capability / 10, (int)launch->capability % 10, collect);
    if (predates_sampling(release))
        return fail(error, ERROR_NOT_CAPTURED,
                    "PM samples were not captured: Nsight Compute %.*s made the report, and "
                    "sampling came in 2023.3; with that or a later release, run %s",
                    (int)strcspn(release, " "), release, collect);
    if (launch->has_sampling_section)
        return fail(error, ERROR_NOT_CAPTURED,
                    "PM samples were not captured, although the PmSampling section was requested; "
                    "the report does not say why (a vGPU cannot sample); read what %s prints",
                    collect);
    return fail(error, ERROR_NOT_CAPTURED,
                "PM samples were not captured: the PmSampling section was not requested; run %s",
                collect);
}

bool pm_require_samples(struct run *run, const struct pm_selection *pm, GError **error)
{
    bool has_samples = false;
    for (size_t i = 0; i < pm->launches->len; i++) {
        const struct profiled_launch *launch =
            profiled_launch(pm->profile, pm_selection_number(pm, i));
        for (size_t m = 0; m < launch->sampled->len; m++) {
            const struct counter *counter = launch_metric(launch, m)->counter;
            if (pm_selection_has_metric(pm, counter->name, counter->label))
                return true;
            has_samples = true;
        }
    }
    if (!has_samples)
        return explain_absence(run, pm, error);
    return fail(error, ERROR_NOT_CAPTURED,
                "no sampled metric matches '%s'; `nspan pm list` shows those that were sampled",
                g_regex_get_pattern(pm->metric));
}

enum caveat {
    ROUGH_CONTEXT,
    ROUGH_ACTIVITY,
    FEW,
    OTHER_LENGTH,
    CUT_SHORT,
    DROPPED,
    MERGED,
    REPAIRED,
    BAD,
    CAVEATS
};

/** Those with a format take the number of samples. */
static const char *const caveat_texts[CAVEATS] = {
    [ROUGH_CONTEXT] = "the alignment is approximate: the kernel's start is taken from a context "
                      "switch, which comes a few microseconds before it",
    [ROUGH_ACTIVITY] = "the alignment is approximate: the report has no timestamp of the kernel's "
                       "start, so it is taken from where the samples show activity",
    [FEW] =
        "the kernel fills only a few samples (%s), so its edges distort the values; lower ncu's "
        "--pm-sampling-interval, or profile a longer kernel",
    [OTHER_LENGTH] = "by its timestamps, the sampled run differs by more than a quarter from the "
                     "kernel's duration, which ncu measures in another replay",
    [CUT_SHORT] = "the samples do not cover the kernel's whole run, so sums are too low",
    [DROPPED] = "the profiler dropped samples (%s); raise ncu's --pm-sampling-buffer-size or "
                "--pm-sampling-interval",
    [MERGED] = "the profiler merged samples (%s), which hides detail; raise ncu's "
               "--pm-sampling-interval",
    [REPAIRED] = "first samples without a timestamp (%s) were put one interval before the second",
    [BAD] = "samples without a usable time or value (%s) were skipped",
};

/** The results that one caveat applies to. */
struct caveat_count {
    size_t count, results[NAMED_RESULTS], last;
    int64_t total, least;
};

static void tally_add(struct caveat_count *tally, size_t launch, int64_t samples)
{
    tally->least = tally->count ? MIN(tally->least, samples) : samples;
    tally->total = add_saturating(tally->total, samples);
    if (tally->count && tally->last == launch)
        return;
    if (tally->count < NAMED_RESULTS)
        tally->results[tally->count] = launch;
    tally->last = launch;
    tally->count++;
}

static void tally_pass(struct caveat_count *tallies, size_t number, const struct pass_group *pass,
                       const struct counter *counter)
{
    /* The sample in which the kernel starts, and those that start while it runs. */
    size_t filled =
        1 + count_below(counter->time, counter->count, MAX(pass->run.end, pass->run.start + 1)) -
        count_below(counter->time, counter->count, pass->run.start + 1);
    if (pass->alignment != ALIGNED_BY_WORKLOAD)
        tally_add(&tallies[pass->alignment == ALIGNED_BY_CONTEXT ? ROUGH_CONTEXT : ROUGH_ACTIVITY],
                  number, 0);
    if (counter->time[0] > pass->run.start || counter->end < pass->run.end)
        tally_add(&tallies[CUT_SHORT], number, 0);
    else if (filled < FEW_SAMPLES)
        tally_add(&tallies[FEW], number, (int64_t)filled);
    if (pass->dropped > 0)
        tally_add(&tallies[DROPPED], number, pass->dropped);
    if (pass->merged > 0)
        tally_add(&tallies[MERGED], number, pass->merged);
}

static void tally_result(struct caveat_count *tallies, const struct pm_selection *pm, size_t number)
{
    const struct profiled_launch *launch = profiled_launch(pm->profile, number);
    g_autofree bool *is_tallied = g_new0(bool, launch->passes->len);
    for (size_t i = 0; i < launch->sampled->len; i++) {
        const struct sampled_metric *metric = launch_metric(launch, i);
        if (is_tallied[metric->pass] ||
            !pm_selection_has_metric(pm, metric->counter->name, metric->counter->label))
            continue;
        is_tallied[metric->pass] = true;
        const struct pass_group *pass = launch_pass(launch, metric->pass);
        tally_pass(tallies, number, pass, metric->counter);
        if (launch->duration != NO_VALUE &&
            llabs(interval_length(pass->run) - launch->duration) > launch->duration / 4)
            tally_add(&tallies[OTHER_LENGTH], number, 0);
    }
    if (launch->repaired_count)
        tally_add(&tallies[REPAIRED], number, launch->repaired_count);
    if (launch->bad_count)
        tally_add(&tallies[BAD], number, launch->bad_count);
}

void pm_note_caveats(struct run *run, const struct pm_selection *pm)
{
    struct caveat_count tallies[CAVEATS] = {0};
    for (size_t i = 0; i < pm->launches->len; i++)
        tally_result(tallies, pm, pm_selection_number(pm, i));
    for (size_t caveat = 0; caveat < CAVEATS; caveat++) {
        const struct caveat_count *tally = &tallies[caveat];
        if (!tally->count)
            continue;
        g_autoptr(GString) note = g_string_new(tally->count == 1 ? "result" : "results");
        for (size_t i = 0; i < MIN(tally->count, NAMED_RESULTS); i++)
            g_string_append_printf(note, i ? ", %zu" : " %zu", tally->results[i]);
        if (tally->count > NAMED_RESULTS)
            g_string_append_printf(note, " and %zu more", tally->count - NAMED_RESULTS);
        g_autofree char *amount =
            g_strconcat(caveat == FEW ? "as few as " : "",
                        readable_count(caveat == FEW ? tally->least : tally->total).text, NULL);
        g_string_append_printf(g_string_append(note, ": "), caveat_texts[caveat], amount);
        result_note(run->result, "%s", note->str);
    }
}
