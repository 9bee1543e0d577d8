/* The man page and shell completion, from the registries of commands and reports. */
#include "cli/command.h"

#include "analysis/rules/rules.h"
#include "output/format.h"
#include "reports/registry.h"

#include <stdio.h>
#include <string.h>

static void print_roff(const char *prefix, const char *text)
{
    printf("%s\\&", prefix);
    for (; *text; text++)
        printf(*text == '\\'   ? "\\e"
               : *text == '-'  ? "\\-"
               : *text == '\'' ? "\\(aq"
               : *text == '`'  ? "\\(ga"
               : *text == '\n' ? "\n\\&"
                               : "%c",
               *text);
    putchar('\n');
}

static void print_roff_flags(const GArray *flags)
{
    for (const struct flag *flag = (struct flag *)flags->data;
         flag < (struct flag *)flags->data + flags->len; flag++) {
        g_autofree char *letter =
            flag->letter ? g_strdup_printf("-%c, ", flag->letter) : g_strdup("");
        g_autofree char *term =
            g_strdup_printf("%s--%s %s", letter, flag->name, flag->value ? flag->value : "");
        print_roff(".TP\n.B ", g_strchomp(term));
        print_roff("", flag->help);
    }
}

static void print_man_page(void)
{
    puts(".TH NSPAN 1 \"\" \"nspan " NSPAN_VERSION
         "\"\n.SH NAME\nnspan \\- where the time went in an NVIDIA Nsight capture\n"
         ".SH SYNOPSIS\n.B nspan\n.I FILE\n.br\n.B nspan\n.I COMMAND\n[\\fIFILE\\fR...] "
         "[\\fIOPTION\\fR...]\n.SH DESCRIPTION\n"
         "nspan reads .nsys\\-rep, .qdrep and .ncu\\-rep files, SQLite exports, PyTorch profiler "
         "traces and nvprof databases. It needs no "
         "GPU and no NVIDIA software, and never changes its input.\n"
         "It is not affiliated with NVIDIA.\n.SH COMMANDS");
    for (const struct command *const *command = commands; *command; command++) {
        if ((*command)->is_unlisted)
            continue;
        g_autofree char *usage =
            g_strdup_printf("nspan %s %s", (*command)->name, (*command)->operands);
        g_autofree char *text =
            g_strdup_printf("%s. %s", (*command)->summary, (*command)->description);
        g_autoptr(GArray) groups = command_flag_groups(*command);
        print_roff(".SS ", usage);
        print_roff("", text);
        print_roff(".PP\n.nf\n", (*command)->examples);
        puts(".fi");
        if ((*command)->flags)
            print_roff_flags(g_array_index(groups, struct flag_group, 0).flags);
    }
    puts(".SH SHARED OPTIONS");
    g_autoptr(GArray) shared = command_flag_groups(&stats_command);
    for (size_t i = 1; i < shared->len; i++) {
        print_roff(".SS ", g_array_index(shared, struct flag_group, i).title);
        print_roff_flags(g_array_index(shared, struct flag_group, i).flags);
    }
    puts(".SH REPORTS");
    for (size_t i = 0; report_at(i); i++) {
        if (!report_at(i)->is_unlisted) {
            print_roff(".TP\n.B ", report_at(i)->name);
            print_roff("", report_at(i)->summary);
        }
    }
    puts(".SH ENVIRONMENT\n.TP\n.B NSPAN_REPORT_PATH\nFolders with reports of your own, between "
         "colons.\n.TP\n.B NSPAN_THREADS\nHow many threads to use.\n"
         ".TP\n.B NSPAN_READER\nWith the value libsqlite3, exports are read without the page "
         "scanner.\n.TP\n.B NSPAN_PLAIN\nTreats a terminal like a pipe.\n.TP\n.B NO_COLOR\nTurns "
         "colour off.\n"
         ".TP\n.B NSPAN_LOAD\nWith the value whole, a narrow window is loaded like a wide one.\n"
         ".TP\n.B NSPAN_CUPTI\nThe CUPTI library for pm metrics and pm plan.\n"
         ".SH EXIT STATUS\n0 when done, 1 for bad input or an empty window, 2 for bad usage, and 3 "
         "if the gate of a diff failed.");
}

/** The words that a flag of that command can be followed by; empty for files or free text. */
static char *choices_of(const struct flag *flag)
{
    static const char *const fixed[][2] = {
        {"edges", "clip overlap inside"},
        {"by", "kind name class gpu stream process thread rank all"},
        {"align", "clock start collective nvtx:"},
        {"timeunit", "ns us ms s"},
        {"to", "perfetto folded sqlite html"},
        {"gate-on", "wall gpu_active idle exposed_communication"},
        {"kind", "gpu"}};
    GString *words = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
        if (strcmp(flag->name, fixed[i][0]) == 0)
            g_string_append_printf(words, " %s", fixed[i][1]);
    for (size_t i = 0; strcmp(flag->name, "kind") == 0 && i < BUILTIN_KINDS; i++)
        g_string_append_printf(words, " %s", builtin_kinds[i].name);
    for (size_t i = 0; strcmp(flag->name, "format") == 0 && i < FORMATS; i++)
        g_string_append_printf(words, " %s", formats[i].name);
    for (size_t i = 0; strcmp(flag->name, "rule") == 0 && rules[i].name; i++)
        g_string_append_printf(words, " %s", rules[i].name);
    for (size_t i = 0; strcmp(flag->name, "report") == 0 && report_at(i); i++)
        if (!report_at(i)->is_unlisted)
            g_string_append_printf(words, " %s", report_at(i)->name);
    return g_strchug(g_string_free(words, FALSE));
}

/** A shell function, for bash and zsh alike, that sets `choices` from the command and two words. */
static void print_chooser(void)
{
    puts("_nspan_choose() {\n  choices=\n  case \"$1 $2 $3\" in");
    g_autoptr(GString) names = g_string_new(NULL);
    for (const struct command *const *command = commands; *command; command++) {
        if ((*command)->is_unlisted)
            continue;
        g_string_append_printf(names, "%s ", (*command)->name);
        g_autoptr(GArray) groups = command_flag_groups(*command);
        g_autoptr(GString) all = g_string_new(NULL);
        for (size_t g = 0; g < groups->len; g++) {
            const GArray *flags = g_array_index(groups, struct flag_group, g).flags;
            for (const struct flag *flag = (struct flag *)flags->data;
                 flag < (struct flag *)flags->data + flags->len; flag++) {
                g_autofree char *choices = choices_of(flag);
                g_string_append_printf(all, " --%s", flag->name);
                if (*choices && flag->letter)
                    printf("    '%s -%c '*|\\\n", (*command)->name, flag->letter);
                if (*choices)
                    printf("    '%s --%s '*) choices='%s' ;;\n", (*command)->name, flag->name,
                           choices);
            }
        }
        printf("    '%s '*' -'*) choices='%s' ;;\n", (*command)->name, all->str + 1);
    }
    g_autofree char *reports = choices_of(&(struct flag){"report"});
    printf("    'reports reports '*) choices='%s' ;;\n    'pm pm '*) choices='list stats timeline "
           "raw stalls metrics plan' ;;\n",
           reports);
    printf("    ' '*) choices='%s--help --version' ;;\n  esac\n}\n", names->str);
}

static bool run_generate(struct invocation *invocation, GError **error)
{
    const char *what = invocation->operands->len == 1 ? invocation->operands->pdata[0] : "";
    if (strcmp(what, "man") == 0) {
        print_man_page();
    } else if (strcmp(what, "bash") == 0) {
        print_chooser();
        puts("_nspan() {\n  local choices command= word=${COMP_WORDS[COMP_CWORD]}\n  ((COMP_CWORD "
             "> 1)) && command=${COMP_WORDS[1]}\n"
             "  _nspan_choose \"$command\" \"${COMP_WORDS[COMP_CWORD - 1]}\" \"$word\"\n"
             "  mapfile -t COMPREPLY < <(compgen -W \"$choices\" -- \"$word\")\n}\ncomplete -o "
             "default -F _nspan nspan");
    } else if (strcmp(what, "zsh") == 0) {
        puts("#compdef nspan");
        print_chooser();
        puts("local choices command=\n((CURRENT > 2)) && command=$words[2]\n_nspan_choose "
             "\"$command\" \"$words[CURRENT - 1]\" \"$words[CURRENT]\"\n"
             "compadd -- ${=choices} || _files");
    } else {
        return fail(error, ERROR_USAGE, "generate takes one of man, bash and zsh");
    }
    return true;
}

const struct command generate_command = {"generate",
                                         "man|bash|zsh",
                                         "Print the man page, or completion for a shell",
                                         "`make install` runs it.",
                                         "nspan generate bash",
                                         .run = run_generate,
                                         .is_unlisted = true};
