/* Takes results to their outputs, as the output flags say. */
#pragma once

#include "cli/command.h"
#include "output/destination.h"
#include "output/writer.h"

/** One output, which several queries can share. It opens when its first table arrives. */
struct printer {
    struct sink sink;
    const struct invocation *invocation;
    char *target; /* as destination_open() takes it */
    struct format format;
    size_t limit;
    bool has_several_tables;
    const struct query *query; /* whose tables come next; NULL if they are the command's own */
    bool is_shared;            /* by several queries, which must come in a row */
    json_t *statuses;          /* with --status, an array with an item for each query so far */
    struct destination *destination;
    struct writer *writer;
    struct result *notes; /* on its tables, for a document that travels without stderr */
    bool has_answer;      /* some query of it has run to its end */
    GError *error;
};

/**
 * `format` may be NULL or "." for the default: what the file's extension implies, otherwise
 * `usual`. `job`, which may be NULL, names the inputs that must not be overwritten.
 */
struct printer *printer_create(const struct invocation *invocation, const struct job *job,
                               const char *target, const char *format, enum format_type usual,
                               GError **error);

/** The printer that -f and -o ask for. */
struct printer *printer_from_flags(const struct invocation *invocation, const struct job *job,
                                   GError **error);

void printer_destroy(struct printer *printer);
DEFINE_GUARD(printer, printer_destroy)

/** Sends a finished result's tables, and tells its notes. */
bool printer_print(struct printer *printer, const struct result *result, GError **error);

/** Completes the output; a file appears only now. */
bool printer_finish(struct printer *printer, GError **error);

/**
 * For a run that `*error` has stopped: with --status, completes the output, which then says so.
 * Returns false.
 */
bool printer_fail(struct printer *printer, GError *const *error);

/**
 * Runs each query (struct query) into its printer. On success the caller finishes the printers. Of
 * several queries, one that fails is told and noted in the invocation, and the others go on.
 */
bool print_answers(struct invocation *invocation, struct job *job, const GPtrArray *queries,
                   struct printer *const *printers, GError **error);

/** Runs one query into the printer that the flags ask for, and finishes it. */
bool print_answer(struct invocation *invocation, struct job *job, struct query *query,
                  GError **error);

/** Writes texts to stderr, each only once in the process, unless --quiet was given. */
void tell_notes(const struct invocation *invocation, const GPtrArray *notes);

/** Fails if `path` is one of the job's files, under any name. */
bool check_not_input(const struct job *job, const char *path, GError **error);
