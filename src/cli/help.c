/* --help. */
#include "cli/catalogue.h"

#include "base/text.h"

#include <stdio.h>

enum { HELP_WIDTH = 100, FLAG_COLUMN = 30 };

void print_wrapped(const char *text, size_t used, size_t indent)
{
    g_autoptr(GString) out = g_string_new(NULL);
    append_wrapped(out, text, used, indent, HELP_WIDTH);
    puts(out->str);
}

void print_entry(const char *term, const char *explanation, size_t column)
{
    if (display_width(term) + 4 > column)
        printf("  %s\n%*s", term, (int)column, "");
    else
        printf("  %-*s", (int)column - 2, term);
    print_wrapped(explanation, column, column);
}

static void print_flags(const struct flag_group *group)
{
    printf("\n%s:\n", group->title);
    for (size_t i = 0; i < group->flags->len; i++) {
        const struct flag *flag = &g_array_index(group->flags, struct flag, i);
        g_autoptr(GString) term = g_string_new(NULL);
        if (flag->letter)
            g_string_printf(term, "-%c, ", flag->letter);
        g_string_append_printf(term, "--%s", flag->name);
        if (flag->value)
            g_string_append_printf(term, flag->form == FLAG_OPTIONAL ? " [%s]" : " %s",
                                   flag->value);
        print_entry(term->str, flag->help, FLAG_COLUMN);
    }
}

static void print_program_help(void)
{
    puts("nspan tells you where the time went in a GPU program. It reads an NVIDIA Nsight capture\n"
         "(.nsys-rep, .qdrep, .sqlite export or .ncu-rep), a PyTorch profiler trace or an nvprof\n"
         "database. It needs no GPU and no NVIDIA software, and never changes the file.\n\n"
         "Usage: nspan FILE\n       nspan COMMAND [FILE...] [OPTION...]\n\nCommands:");
    for (const struct command *const *command = commands; *command; command++)
        if (!(*command)->is_unlisted)
            print_entry((*command)->name, (*command)->summary, 12);
    puts(
        "\nExamples:\n  nspan run.nsys-rep\n  nspan active run.sqlite --kind kernel --by gpu "
        "--time 100ms/150ms\n\n"
        "`nspan COMMAND --help` has its flags and examples; `nspan --version` prints the version.");
}

void print_help(const struct command *command)
{
    if (!command) {
        print_program_help();
        return;
    }
    printf("Usage: nspan %s %s [OPTION...]\n\n%s.\n", command->name, command->operands,
           command->summary);
    print_wrapped(command->description, 0, 0);
    g_auto(GStrv) examples = g_strsplit(command->examples, "\n", -1);
    puts("\nExamples:");
    for (char **example = examples; *example; example++)
        printf("  %s\n", *example);
    g_autoptr(GArray) groups = command_flag_groups(command);
    for (size_t i = 0; i < groups->len; i++)
        print_flags(&g_array_index(groups, struct flag_group, i));
}
