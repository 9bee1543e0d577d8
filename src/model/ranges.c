#include "model/ranges.h"

#include "base/memory.h"
#include "base/suggest.h"
#include "base/units.h"

#include <inttypes.h>
#include <string.h>

/** The name column as `fold` changes it, kept under `key`. */
static const uint32_t *folded_names(struct trace *trace, const char *key,
                                    char *(*fold)(const char *name))
{
    const struct spans *ranges = trace_spans(trace, KIND_NVTX);
    uint32_t *names = trace_derived(trace, key);
    if (names)
        return names;
    names = array_new(uint32_t, ranges->count);
    g_autofree uint32_t *known = g_new0(uint32_t, strings_count(trace->strings));
    for (size_t row = 0; row < ranges->count; row++) {
        uint32_t name = ranges->name[row];
        if (!known[name]) {
            g_autofree char *text = fold(trace_text(trace, name));
            known[name] = strings_add(trace->strings, text);
        }
        names[row] = known[name];
    }
    return trace_set_derived(trace, key, names, g_free);
}

const uint32_t *range_names(struct trace *trace, bool folded)
{
    return folded ? folded_names(trace, "folded names", fold_name)
                  : trace_spans(trace, KIND_NVTX)->name;
}

uint32_t range_title(struct trace *trace, uint32_t name, int64_t domain)
{
    if (!domain)
        return name;
    g_autofree char *title =
        g_strconcat(trace_text(trace, domain), ":", trace_text(trace, name), NULL);
    return strings_add(trace->strings, title);
}

/** Appends the ranges called `name`. A NULL `domain` is any, and "" the default one. */
static void match(struct trace *trace, const uint32_t *names, const char *name, const char *domain,
                  GArray *rows)
{
    const struct spans *ranges = trace_spans(trace, KIND_NVTX);
    uint32_t wanted = strings_add(trace->strings, name);
    int64_t wanted_domain = domain ? (int64_t)strings_add(trace->strings, domain) : NO_VALUE;
    for (uint32_t row = 0; row < ranges->count; row++) {
        if (names[row] != wanted)
            continue;
        const struct track *track = span_track(trace, ranges, row);
        if (track->style != STYLE_MARK && (!domain || track->domain == wanted_domain))
            g_array_append_val(rows, row);
    }
}

/** Tries NAME, NAME@DOMAIN, and DOMAIN:NAME as reports print it. */
static void match_any_form(struct trace *trace, const uint32_t *names, const char *text,
                           GArray *rows)
{
    const char *at = strrchr(text, '@'), *colon = strchr(text, ':');
    match(trace, names, text, NULL, rows);
    if (!rows->len && at) {
        g_autofree char *name = g_strndup(text, at - text);
        match(trace, names, name, at + 1, rows);
    }
    if (!rows->len && colon) {
        g_autofree char *domain = g_strndup(text, colon - text);
        match(trace, names, colon + 1, domain, rows);
    }
}

/** Tries the names with all numbers folded, then with only the last, then with none. */
static void match_any_folding(struct trace *trace, const char *text, bool folded, GArray *rows)
{
    if (folded)
        match_any_form(trace, range_names(trace, true), text, rows);
    if (folded && !rows->len)
        match_any_form(trace, folded_names(trace, "names without ends", fold_name_end), text, rows);
    if (!rows->len)
        match_any_form(trace, range_names(trace, false), text, rows);
}

static void explain_no_match(struct trace *trace, const uint32_t *names, const char *text,
                             bool folded, GError **error)
{
    const struct spans *ranges = trace_spans(trace, KIND_NVTX);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    if (!ranges->count) {
        error_set(error, ERROR_INPUT, "no NVTX range '%s': NVTX ranges were not captured; %s", text,
                  trace_advice(trace, (enum topic)KIND_NVTX));
        return;
    }
    if (!folded)
        match_any_folding(trace, text, true, rows);
    if (rows->len) {
        error_set(error, ERROR_INPUT,
                  "no NVTX range '%s', but there are numbered ones such as '%s'; add --fold-names",
                  text, trace_text(trace, names[g_array_index(rows, uint32_t, 0)]));
        return;
    }
    g_autofree char *name = g_strndup(text, strcspn(text, "@"));
    local(suggestion) near = {name};
    g_autofree bool *is_offered = g_new0(bool, strings_count(trace->strings));
    for (size_t row = 0; row < ranges->count; row++) {
        if (!is_offered[names[row]] && span_track(trace, ranges, row)->style != STYLE_MARK) {
            is_offered[names[row]] = true;
            suggestion_offer(&near, trace_text(trace, names[row]));
        }
    }
    error_set(error, ERROR_INPUT, "no NVTX range '%s'; %s", text,
              suggestion_phrase(&near, "list them with `nspan stats -r nvtx_sum`"));
}

/** Interning may change the bytes beyond ASCII. */
static void add_name_start(GPtrArray *starts, const char *name, size_t length)
{
    size_t safe = 0;
    length = MIN(length, unfolded_length(name));
    while (safe < length && (unsigned char)name[safe] < 0x80)
        safe++;
    g_ptr_array_add(starts, g_strndup(name, safe));
}

void add_range_name_starts(GPtrArray *starts, const char *text)
{
    /* The shortest reading of each form is a start of the longer ones. */
    const char *colon = strchr(text, ':');
    add_name_start(starts, text, strcspn(text, "@/"));
    if (colon)
        add_name_start(starts, colon + 1, strcspn(colon + 1, "/"));
}

GArray *find_ranges(struct trace *trace, const char *text, bool folded, GError **error)
{
    const struct spans *ranges = trace_spans(trace, KIND_NVTX);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autofree char *name = g_strdup(text);
    char *slash = strrchr(name, '/');
    int64_t index = NO_VALUE;
    match_any_folding(trace, name, folded, rows);
    if (!rows->len && slash && parse_integer(slash + 1, 0, INT64_MAX, &index, NULL)) {
        *slash = '\0';
        match_any_folding(trace, name, folded, rows);
    }
    if (!rows->len) {
        explain_no_match(trace, range_names(trace, folded), name, folded, error);
        return NULL;
    }
    sort_rows((uint32_t *)rows->data, rows->len, ranges->start, ranges->end);
    if (index >= rows->len) {
        error_set(
            error, ERROR_INPUT,
            "NVTX range '%s' has %u instance(s), numbered from 0, so there is no instance %" PRId64,
            name, rows->len, index);
        return NULL;
    }
    if (index != NO_VALUE) {
        g_array_index(rows, uint32_t, 0) = g_array_index(rows, uint32_t, index);
        g_array_set_size(rows, 1);
    }
    return g_steal_pointer(&rows);
}

static bool matches_any(const GPtrArray *patterns, const char *name, GError **cause)
{
    for (size_t i = 0; i < patterns->len && !*cause; i++)
        if (g_regex_match_full(patterns->pdata[i], name, -1, 0, 0, NULL, cause))
            return true;
    return false;
}

GArray *find_matching_ranges(struct trace *trace, const GPtrArray *patterns, GError **error)
{
    enum { UNTRIED, MATCHES, DIFFERS };
    const struct spans *ranges = trace_spans(trace, KIND_NVTX);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autofree uint8_t *verdicts = g_new0(uint8_t, strings_count(trace->strings));
    g_autoptr(GError) cause = NULL;
    for (uint32_t row = 0; row < ranges->count && !cause; row++) {
        uint32_t name = ranges->name[row];
        if (verdicts[name] == UNTRIED)
            verdicts[name] =
                matches_any(patterns, trace_text(trace, name), &cause) ? MATCHES : DIFFERS;
        if (verdicts[name] == MATCHES && span_track(trace, ranges, row)->style != STYLE_MARK)
            g_array_append_val(rows, row);
    }
    if (rows->len && !cause) {
        sort_rows((uint32_t *)rows->data, rows->len, ranges->start, ranges->end);
        return g_steal_pointer(&rows);
    }
    if (cause)
        error_set(error, ERROR_INPUT, "--nvtx-match: %s", cause->message);
    else
        error_set(error, ERROR_INPUT, "no NVTX range matches '%s'%s%s%s",
                  g_regex_get_pattern(patterns->pdata[0]),
                  patterns->len > 1 ? " or the other expressions" : "",
                  ranges->count ? "; " : ": NVTX ranges were not captured; ",
                  ranges->count ? "list them with `nspan stats -r nvtx_sum`"
                                : trace_advice(trace, (enum topic)KIND_NVTX));
    return NULL;
}
