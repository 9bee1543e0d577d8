#include "engine/choice.h"

#include "engine/identity.h"
#include "import/open.h"

#include <string.h>
#include <sys/stat.h>

/** What a note can be about. Those that start with "left out" may change the answer. */
enum remark {
    REMARK_REPEATED,
    REMARK_OTHER_FORM,
    REMARK_SMALLER_FORM,
    REMARK_UNREADABLE,
    REMARK_STALE,
    REMARK_NAMESAKE,
    REMARK_NOT_OPENED,
    REMARK_NO_CAPTURE,
    REMARKS
};

/* So that 500 ranks with their exports do not make 500 notes. */
enum { NOTES_OF_A_SORT = 3 };

struct offered_file {
    const char *path;
    bool was_named; /* rather than found in a folder */
    bool exists, is_left_out;
    struct stat status;
    struct identity *identity; /* NULL if it has no rival */
};

struct chooser {
    struct file_choice *choice;
    GArray *candidates;
    GPtrArray *remarks[REMARKS];
};

static void chooser_deinit(struct chooser *chooser)
{
    g_array_unref(chooser->candidates);
    for (size_t i = 0; i < REMARKS; i++)
        g_ptr_array_unref(chooser->remarks[i]);
}

static void clear_candidate(void *candidate)
{
    g_clear_pointer(&((struct offered_file *)candidate)->identity, identity_destroy);
}

static struct offered_file *candidate_at(const struct chooser *chooser, size_t index)
{
    return &g_array_index(chooser->candidates, struct offered_file, index);
}

#define REMARK(chooser, sort, ...) \
    g_ptr_array_add((chooser)->remarks[sort], g_strdup_printf(__VA_ARGS__))

/** As people sort names: rank2 before rank10. */
static int compare_names(const void *first, const void *second)
{
    const char *a = *(char *const *)first, *b = *(char *const *)second;
    for (; *a && *b; a++, b++) {
        size_t a_digits = strspn(a, "0123456789"), b_digits = strspn(b, "0123456789");
        if (a_digits && b_digits && a_digits != b_digits)
            return a_digits < b_digits ? -1 : 1;
        if (*a != *b)
            break;
    }
    return (unsigned char)*a - (unsigned char)*b;
}

static const char *keep_path(struct chooser *chooser, const char *path)
{
    char *kept = g_strdup(path);
    g_ptr_array_add(chooser->choice->paths, kept);
    return kept;
}

static void add_candidate(struct chooser *chooser, const char *path, bool was_named)
{
    struct offered_file candidate = {keep_path(chooser, path), was_named};
    candidate.exists = stat(path, &candidate.status) == 0;
    g_array_append_val(chooser->candidates, candidate);
}

/** Why a folder's file of that sort is not opened; NULL if it is. */
static const char *reason_to_pass_over(enum name_sort sort, bool has_systems)
{
    if (sort == NAMED_ARCHIVE)
        return "is an archive; if it holds captures, unpack it first";
    if (sort == NAMED_STREAM)
        return "is a raw stream, not yet a report; convert it with `nsys import`";
    return sort == NAMED_COMPUTE && has_systems
               ? "is from Nsight Compute, among captures of Nsight Systems; name it to read it"
               : NULL;
}

/** Of files that may be anything, such as .json, adds those that seem to hold the most. */
static void add_likeliest(struct chooser *chooser, GPtrArray *files)
{
    g_ptr_array_sort(files, compare_names);
    g_autofree enum standing *standings = g_new(enum standing, files->len);
    enum standing best = STANDING_RANGES;
    for (size_t i = 0; i < files->len; i++) {
        standings[i] = capture_standing(files->pdata[i]);
        best = MAX(best, standings[i]);
    }
    for (size_t i = 0; i < files->len; i++)
        if (standings[i] == best)
            add_candidate(chooser, files->pdata[i], false);
        else
            REMARK(chooser, REMARK_NO_CAPTURE, "left out %s: it is not %s",
                   keep_path(chooser, files->pdata[i]),
                   standings[i] ? "from a GPU profiler; name it to read it" : "a capture");
}

static bool add_folder(struct chooser *chooser, const char *path, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDir) folder = g_dir_open(path, 0, &cause);
    if (!folder)
        return fail(error, ERROR_INPUT, "%s", cause->message);
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
    bool has_systems = false;
    for (const char *name; (name = g_dir_read_name(folder));) {
        enum name_sort sort = *name == '.' ? NAMED_OTHER : capture_name_of(name).sort;
        has_systems |= sort == NAMED_SYSTEMS || sort == NAMED_EXPORT;
        if (sort != NAMED_OTHER)
            g_ptr_array_add(sort >= NAMED_JSON ? others : found,
                            g_build_filename(path, name, NULL));
    }
    g_ptr_array_sort(found, compare_names);
    size_t before = chooser->candidates->len;
    g_autofree char *hint = NULL;
    for (size_t i = 0; i < found->len; i++) {
        const char *file = found->pdata[i];
        const char *reason = reason_to_pass_over(capture_name_of(file).sort, has_systems);
        if (!reason) {
            add_candidate(chooser, file, false);
            continue;
        }
        REMARK(chooser, REMARK_NOT_OPENED, "left out %s: it %s", keep_path(chooser, file), reason);
        hint = hint ?: g_strdup_printf("%s %s", file, reason);
    }
    if (chooser->candidates->len == before)
        add_likeliest(chooser, others);
    return chooser->candidates->len > before ||
           fail(error, ERROR_INPUT,
                "%s: is a folder (directory) with no .sqlite, .nsys-rep, .qdrep or .ncu-rep file "
                "in it, nor a PyTorch trace or nvprof database; %s",
                path, hint ?: "name a capture");
}

typedef void pair_rule(struct chooser *chooser, struct offered_file *first,
                       struct offered_file *second);

/** Applies the rule to every two files that are still in. */
static void compare_pairs(struct chooser *chooser, pair_rule *rule)
{
    for (size_t i = 1; i < chooser->candidates->len; i++)
        for (size_t j = 0; j < i && !candidate_at(chooser, i)->is_left_out; j++)
            if (!candidate_at(chooser, j)->is_left_out)
                rule(chooser, candidate_at(chooser, j), candidate_at(chooser, i));
}

/** Leaves out the one of the two that is not `kept`, and returns it. */
static const struct offered_file *give_way(struct offered_file *first, struct offered_file *second,
                                           struct offered_file *kept)
{
    struct offered_file *dropped = kept == first ? second : first;
    dropped->is_left_out = true;
    kept->was_named |= dropped->was_named;
    return dropped;
}

static bool is_link(const struct offered_file *file)
{
    return g_file_test(file->path, G_FILE_TEST_IS_SYMLINK);
}

static void drop_repeated(struct chooser *chooser, struct offered_file *first,
                          struct offered_file *second)
{
    if (!first->exists || !second->exists || first->status.st_ino != second->status.st_ino ||
        first->status.st_dev != second->status.st_dev)
        return;
    /* A link such as "latest" does not say which rank it is. */
    struct offered_file *kept = is_link(first) && !is_link(second) ? second : first;
    const struct offered_file *dropped = give_way(first, second, kept);
    if (strcmp(kept->path, dropped->path) == 0)
        REMARK(chooser, REMARK_REPEATED, "%s is given more than once, and counts once", kept->path);
    else
        REMARK(chooser, REMARK_REPEATED, "%s is the same file as %s, and counts once",
               dropped->path, kept->path);
}

/** Of two forms of one run. It may find that either cannot be read. */
static bool is_better_form(struct identity *a, struct identity *b)
{
    if (a->origin.form == b->origin.form) {
        int64_t more = identity_count_events(a) - identity_count_events(b);
        return more ? more > 0 : a->name.is_compressed < b->name.is_compressed;
    }
    struct identity *favourite = a->origin.form < b->origin.form ? a : b;
    struct identity *other = favourite == a ? b : a;
    /* An export can be damaged inside, or have stopped before its first event. */
    bool is_poorer = (favourite->origin.form == FORM_EXPORT && !identity_count_events(favourite) &&
                      identity_count_events(other) > 0) ||
                     (a->event_hashes && b->event_hashes &&
                      favourite->event_hashes->len < other->event_hashes->len);
    return (favourite == a) != is_poorer;
}

static void drop_other_form(struct chooser *chooser, struct offered_file *first,
                            struct offered_file *second)
{
    if (!identities_share_run(first->identity, second->identity))
        return;
    struct offered_file *kept = is_better_form(second->identity, first->identity) ? second : first;
    if (kept->identity->failure)
        kept = kept == first ? second : first;
    const struct offered_file *dropped = give_way(first, second, kept);
    if (dropped->identity->failure)
        REMARK(chooser, REMARK_UNREADABLE, "left out %s (%s is read instead)",
               dropped->identity->failure->message, kept->path);
    else if (dropped->identity->origin.form == FORM_PART_EXPORT)
        REMARK(chooser, REMARK_SMALLER_FORM,
               "%s is the same run as %s, which is read instead, as the first may hold only a part",
               dropped->path, kept->path);
    else
        REMARK(chooser, REMARK_OTHER_FORM, "%s is the same run as %s, which is read instead",
               dropped->path, kept->path);
}

static bool was_written_later(const struct offered_file *a, const struct offered_file *b)
{
    return a->status.st_mtime > b->status.st_mtime;
}

static void drop_unreadable(struct chooser *chooser, struct offered_file *bad,
                            struct offered_file *good)
{
    /* It may be a later run that crashed, for which the earlier run's export must not stand in. */
    bool may_be_later = bad->identity->name.sort != NAMED_EXPORT &&
                        good->identity->name.sort == NAMED_EXPORT && was_written_later(bad, good);
    if (may_be_later || !bad->exists)
        return;
    bad->is_left_out = true;
    REMARK(chooser, REMARK_UNREADABLE, "left out %s (%s is read instead)",
           bad->identity->failure->message, good->path);
}

/** Without the sessions' starts, an export is taken to be older than what it could come from. */
static bool is_later_run(const struct offered_file *a, const struct offered_file *b)
{
    const struct capture_origin *of_a = &a->identity->origin, *of_b = &b->identity->origin;
    if (of_a->start_ns != NO_VALUE && of_b->start_ns != NO_VALUE &&
        of_a->start_ns != of_b->start_ns)
        return of_a->start_ns > of_b->start_ns;
    if ((of_a->form == FORM_ORIGINAL) != (of_b->form == FORM_ORIGINAL))
        return of_a->form == FORM_ORIGINAL;
    return was_written_later(a, b);
}

/** For files that are named alike, and are not known to be one run. */
static void settle_namesakes(struct chooser *chooser, struct offered_file *first,
                             struct offered_file *second)
{
    if (!identities_share_stem(first->identity, second->identity) ||
        (first->identity->failure && second->identity->failure))
        return;
    if (first->identity->failure) {
        drop_unreadable(chooser, first, second);
    } else if (second->identity->failure) {
        drop_unreadable(chooser, second, first);
    } else if (first->was_named && second->was_named) {
        REMARK(chooser, REMARK_NAMESAKE,
               "%s and %s are different runs, though named alike; both are counted", first->path,
               second->path);
    } else {
        struct offered_file *kept = first->was_named != second->was_named
                                        ? (first->was_named ? first : second)
                                        : (is_later_run(second, first) ? second : first);
        const struct offered_file *dropped = give_way(first, second, kept);
        REMARK(chooser, REMARK_STALE,
               "left out %s: it is another run than %s, which %s; name both to read both",
               dropped->path, kept->path, kept->was_named ? "was named" : "is taken as the newer");
    }
}

static void write_notes(struct chooser *chooser)
{
    static const char *const rest[REMARKS] = {
        [REMARK_REPEATED] = "%zu more files are given more than once, and count once",
        [REMARK_OTHER_FORM] = "%zu more files are other forms of runs that are read",
        [REMARK_SMALLER_FORM] = "%zu more files may hold only a part of runs that are read",
        [REMARK_UNREADABLE] =
            "left out %zu more files that cannot be read, for other forms of them",
        [REMARK_STALE] = "left out %zu more files, for other runs of the same names",
        [REMARK_NAMESAKE] = "%zu more pairs are different runs, though named alike",
        [REMARK_NOT_OPENED] = "left out %zu more archives, raw streams or Nsight Compute files",
        [REMARK_NO_CAPTURE] = "left out %zu more files that are not from a GPU profiler"};
    for (size_t sort = 0; sort < REMARKS; sort++) {
        const GPtrArray *all = chooser->remarks[sort];
        size_t shown = all->len > NOTES_OF_A_SORT + 1 ? NOTES_OF_A_SORT : all->len;
        for (size_t i = 0; i < shown; i++)
            g_ptr_array_add(chooser->choice->notes, g_strdup(all->pdata[i]));
        if (shown < all->len)
            g_ptr_array_add(chooser->choice->notes, g_strdup_printf(rest[sort], all->len - shown));
    }
}

static void count_runs_once(struct chooser *chooser, struct progress *progress)
{
    compare_pairs(chooser, drop_repeated);
    if (chooser->candidates->len - chooser->remarks[REMARK_REPEATED]->len == 1)
        return;
    for (size_t i = 0; i < chooser->candidates->len; i++)
        if (!candidate_at(chooser, i)->is_left_out)
            candidate_at(chooser, i)->identity =
                identity_create(candidate_at(chooser, i)->path, progress);
    compare_pairs(chooser, drop_other_form);
    compare_pairs(chooser, settle_namesakes);
}

bool file_choice_init(struct file_choice *choice, char *const *paths, size_t count,
                      struct progress *progress, GError **error)
{
    *choice = (struct file_choice){g_ptr_array_new_with_free_func(g_free),
                                   g_array_new(FALSE, FALSE, sizeof(struct chosen_file)),
                                   g_ptr_array_new_with_free_func(g_free)};
    local(chooser) chooser = {choice, g_array_new(FALSE, FALSE, sizeof(struct offered_file))};
    g_array_set_clear_func(chooser.candidates, clear_candidate);
    for (size_t i = 0; i < REMARKS; i++)
        chooser.remarks[i] = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < count; i++) {
        if (!g_file_test(paths[i], G_FILE_TEST_IS_DIR))
            add_candidate(&chooser, paths[i], true);
        else if (!add_folder(&chooser, paths[i], error))
            return false;
    }
    count_runs_once(&chooser, progress);
    write_notes(&chooser);
    for (size_t i = 0; i < chooser.candidates->len; i++) {
        const struct offered_file *candidate = candidate_at(&chooser, i);
        bool is_identified = candidate->identity && !candidate->identity->failure;
        struct chosen_file file = {candidate->path, is_identified,
                                   is_identified ? candidate->identity->mpi_rank : NO_VALUE};
        if (!candidate->is_left_out)
            g_array_append_val(choice->chosen, file);
    }
    return true;
}

void file_choice_deinit(struct file_choice *choice)
{
    g_clear_pointer(&choice->paths, g_ptr_array_unref);
    g_clear_pointer(&choice->chosen, g_array_unref);
    g_clear_pointer(&choice->notes, g_ptr_array_unref);
}
