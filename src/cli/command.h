/* Commands and their flags. Parsing, help, the man page and completion all follow from these. */
#pragma once

#include "engine/engine.h"

enum exit_status { EXIT_DONE, EXIT_BAD_INPUT, EXIT_BAD_USAGE, EXIT_GATE_FAILED };

enum flag_form {
    FLAG_PLAIN,
    FLAG_OPTIONAL, /* its value may be left out */
    FLAG_BOOLEAN,  /* a switch for which flag_is_false() can be asked */
};

struct flag {
    const char *name;
    const char *value; /* "FILE"; NULL for a switch */
    const char *help;
    char letter;
    enum flag_form form;
};

#define CLASS_FLAG                                                                         \
    {                                                                                      \
        "class", "NAME=REGEX", "Put GPU work whose name matches in this class; may repeat" \
    }

/** Sets of flags that several commands share. */
enum { TAKES_SELECTION = 1, TAKES_OUTPUT = 2, TAKES_MANY_FILES = 4, TAKES_NSYS_FILTERS = 8 };

struct invocation;

struct command {
    const char *name;
    const char *operands; /* "FILE..." */
    const char *summary;
    const char *description;
    const char *examples;     /* one a line */
    const struct flag *flags; /* its own, up to a NULL name; may be NULL */
    unsigned shared_flags;
    bool (*run)(struct invocation *invocation, GError **error);
    bool is_unlisted;
    bool runs_program; /* its first operand ends the flags */
};

/** Ends with NULL. */
extern const struct command *const commands[];

extern const struct command why_command, iterations_command, kernel_command, summary_command,
    info_command, active_command, stats_command, analyze_command, reports_command, sql_command,
    view_command, export_command, diff_command, pm_command, record_command, generate_command;

struct flag_group {
    const char *title;
    GArray *flags; /* of struct flag */
};

/** All that the command takes, as struct flag_groups. */
GArray *command_flag_groups(const struct command *command);

/** One run of a command. */
struct invocation {
    const struct command *command;
    GPtrArray *operands;
    GPtrArray *names,
        *values; /* of the flags, in the order given; "" for a switch, or NULL if false */
    struct selector *selector;
    GPtrArray *report_dirs;
    struct team *team; /* or NULL */
    bool gate_failed;
    bool report_failed; /* one of several, which has been told */
    int program_status; /* of a recorded program; unless 0, it is nspan's own */
};

bool invocation_parse(struct invocation *invocation, char **words, GError **error);
void invocation_deinit(struct invocation *invocation);

/** The flag's last value, or NULL. */
const char *flag_value(const struct invocation *invocation, const char *name);

/** All its values, each also split at commas. */
GPtrArray *flag_list(const struct invocation *invocation, const char *name);

/** Passes each of the flag's values as the query's argument of the same name. */
bool flag_to_query(const struct invocation *invocation, const char *name, struct query *query,
                   GError **error);

/** Passes the operands as `files`, for the commands that a summary suggests. */
bool files_to_query(const struct invocation *invocation, struct query *query, GError **error);

/** Fails unless there are that many operands. `most` may be SIZE_MAX. */
bool expect_operands(const struct invocation *invocation, size_t least, size_t most,
                     GError **error);

/** A job over `count` operands from `first`, with the flags for many files and the progress bar. */
struct job *invocation_job(struct invocation *invocation, size_t first, size_t count,
                           GError **error);

/** The same over all operands, of which there must be at least one. */
struct job *invocation_whole_job(struct invocation *invocation, GError **error);

/** The same for a command that takes one file and no folder. */
struct job *invocation_single_job(struct invocation *invocation, size_t operand, GError **error);

/** Users' reports from --report-dir and NSPAN_REPORT_PATH; NULL on error. */
GPtrArray *invocation_user_reports(struct invocation *invocation, GError **error);

/** Runs the command line. Returns the exit status. */
int cli_main(char **words, struct team *team);

void print_help(const struct command *command); /* NULL for the program's */
