/* From the words of a command line to an exit status. */
#include "cli/command.h"

#include "base/suggest.h"
#include "base/text.h"
#include "cli/progress.h"
#include "cli/switches.h"
#include "output/destination.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void say_at_once(const char *message)
{
    G_GNUC_UNUSED ssize_t written = write(STDERR_FILENO, message, strlen(message));
}

static void on_interrupt(int number)
{
    destinations_abandon(); /* NOLINT(bugprone-signal-handler): it only unlinks */
    say_at_once("\nnspan: interrupted\n");
    signal(number, SIG_DFL);
    raise(number);
}

/** GLib ends the program when a small allocation fails; this makes that an ordinary failure. */
static void on_glib_error(const char *domain, GLogLevelFlags level, const char *message,
                          void *unused)
{
    destinations_abandon();
    if (!strstr(message, "allocat")) {
        g_log_default_handler(domain, level, message, unused);
        return;
    }
    say_at_once("nspan: out of memory; select less with --time or --kind, or allow more memory\n");
    _exit(EXIT_BAD_INPUT);
}

static void handle_emergencies(void)
{
    static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < G_N_ELEMENTS(interrupts); i++)
        if (signal(interrupts[i], on_interrupt) == SIG_IGN)
            signal(interrupts[i], SIG_IGN); /* under nohup, say */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL | G_LOG_FLAG_RECURSION,
                      on_glib_error, NULL);
}

/** A first word that is no command is the start of `summary`'s arguments, if it can be a path. */
static const struct command *find_command(const char *word, bool *is_named, GError **error)
{
    local(suggestion) near = {word};
    *is_named = true;
    for (const struct command *const *command = commands; *command; command++) {
        if (strcmp(word, (*command)->name) == 0)
            return *command;
        suggestion_offer(&near, (*command)->name);
    }
    *is_named = false;
    if (*word == '-' || strpbrk(word, "./") || g_file_test(word, G_FILE_TEST_EXISTS))
        return &summary_command;
    error_set(error, ERROR_USAGE, "there is no command or file '%s'; %s", word,
              suggestion_phrase(&near, "see `nspan --help`"));
    return NULL;
}

static bool parse_words(struct invocation *invocation, char **words, GError **error)
{
    g_auto(GStrv) settled = settle_switches(invocation->command, words, error);
    return settled && invocation_parse(invocation, settled, error);
}

static bool dispatch(char **words, struct invocation *invocation, GError **error)
{
    const char *first = words[1];
    bool asks_for_help =
             strcmp(first, "help") == 0 || strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0,
         is_named;
    if (strcmp(first, "--version") == 0 || strcmp(first, "-V") == 0 || strcmp(first, "-v") == 0)
        return puts("nspan " NSPAN_VERSION) >= 0;
    const char *name = asks_for_help ? words[2] : first;
    if (name && !(invocation->command = find_command(name, &is_named, error)))
        return false;
    if (!asks_for_help && !parse_words(invocation, words + is_named, error))
        return false;
    if (!asks_for_help && !flag_value(invocation, "help"))
        return invocation->command->run(invocation, error);
    print_help(invocation->command);
    return true;
}

int cli_main(char **words, struct team *team)
{
    if (!words[0] || !words[1]) {
        print_help(NULL);
        return EXIT_BAD_USAGE;
    }
    handle_emergencies();
    local(invocation) invocation = {.team = team};
    g_autoptr(GError) error = NULL;
    bool ok = dispatch(words, &invocation, &error);
    progress_stop();
    if (ok && invocation.report_failed)
        return EXIT_BAD_INPUT;
    if (ok && invocation.program_status)
        return invocation.program_status;
    if (ok)
        return invocation.gate_failed ? EXIT_GATE_FAILED : EXIT_DONE;
    tell("%s", error ? error->message : "cannot write the output");
    if (invocation.program_status)
        return invocation.program_status;
    return error && error->code == ERROR_USAGE ? EXIT_BAD_USAGE : EXIT_BAD_INPUT;
}
