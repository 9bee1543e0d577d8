#include "model/ranges.h"

#include "base/memory.h"
#include "base/suggest.h"
#include "base/units.h"

#include <inttypes.h>
#include <string.h>

/** The end of ", key = 123" if that starts at `text` and is a whole item; otherwise NULL. */
static const char *skip_numbered_item(const char *text)
{
    const char *end = text + 1;
    while (g_ascii_isalnum(*end) || *end == '_' || *end == ' ')
        end++;
    if (*end++ != '=')
        return NULL;
    end += strspn(end, " -");
    size_t digits = strspn(end, "0123456789");
    return digits && (!end[digits] || end[digits] == ',') ? end + digits : NULL;
}

char *fold_name(const char *name)
{
    char *folded = g_malloc(strlen(name) + 1), *out = folded;
    bool has_items = false;
    for (const char *in = name; *in;) {
        const char *after = *in == ',' && in > name ? skip_numbered_item(in) : NULL;
        has_items |= after != NULL;
        if (after)
            in = after;
        else
            *out++ = *in++;
    }
    *out = '\0';

    /* "layer 3" is numbered, but "conv3" and "2024" are names. */
    char *digits = out;
    while (digits > folded && g_ascii_isdigit(digits[-1]))
        digits--;
    char *stem = digits;
    while (stem > folded && strchr(" _-#:=", stem[-1]))
        stem--;
    if (!has_items && digits < out && stem < digits && stem > folded)
        *stem = '\0';
    return folded;
}

char *fold_every_number(const char *name)
{
    g_autofree char *folded = fold_name(name);
    GString *out = g_string_new(NULL);
    bool has_inner = false;
    for (const char *in = folded; *in;) {
        size_t digits = in > folded && strchr(" _-#:=.([", in[-1]) ? strspn(in, "0123456789") : 0;
        bool is_number = digits && !g_ascii_isalpha(in[digits]);
        g_string_append_c(out, is_number ? 'N' : *in);
        in += is_number ? digits : 1;
        has_inner |= is_number;
    }
    if (has_inner && strlen(folded) < strlen(name) && !strchr(name, ','))
        g_string_append(out, " N");
    return g_string_free(out, FALSE);
}

const uint32_t *range_names(struct trace *trace, bool folded)
{
    const struct spans *ranges = trace_spans(trace, KIND_NVTX);
    uint32_t *names = folded ? trace_derived(trace, "folded names") : ranges->name;
    if (names || !folded)
        return names;
    names = array_new(uint32_t, ranges->count);
    g_autofree uint32_t *known = g_new0(uint32_t, strings_count(trace->strings));
    for (size_t row = 0; row < ranges->count; row++) {
        uint32_t name = ranges->name[row];
        if (!known[name]) {
            g_autofree char *text = fold_name(trace_text(trace, name));
            known[name] = strings_add(trace->strings, text);
        }
        names[row] = known[name];
    }
    return trace_set_derived(trace, "folded names", names, g_free);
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
        match_any_form(trace, range_names(trace, true), text, rows);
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

/** Folding only removes from a comma on or at the end, and interning may change other bytes. */
static void add_name_start(GPtrArray *starts, const char *name, size_t length)
{
    size_t safe = 0;
    while (safe < length && name[safe] != ',' && (unsigned char)name[safe] < 0x80)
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
    const uint32_t *names = range_names(trace, folded);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autofree char *name = g_strdup(text);
    char *slash = strrchr(name, '/');
    int64_t index = NO_VALUE;
    match_any_form(trace, names, name, rows);
    if (!rows->len && slash && parse_integer(slash + 1, 0, INT64_MAX, &index, NULL)) {
        *slash = '\0';
        match_any_form(trace, names, name, rows);
    }
    if (!rows->len) {
        explain_no_match(trace, names, name, folded, error);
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
