/*
 * client FILE WORD...: uses every function of the released nspan.h, and prints JSON. A word is a
 * report to run, --FLAG[=VALUE] to select, or -- to select everything again.
 */
#include <inttypes.h>
#include <nspan.h>
#include <stdio.h>
#include <string.h>

static void print_text(const char *text)
{
    putchar('"');
    for (const unsigned char *c = (const unsigned char *)text; c && *c; c++)
        printf(*c < ' ' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);
    putchar('"');
}

static void print_cell(const struct nspan_table *table, size_t row, size_t column)
{
    enum nspan_type type = nspan_cell_type(table, row, column);
    if (type == NSPAN_INTEGER)
        printf("%" PRId64, nspan_cell_integer(table, row, column));
    else if (type == NSPAN_REAL)
        printf("{\"real\": %.17e}", nspan_cell_real(table, row, column));
    else if (type == NSPAN_TEXT)
        print_text(nspan_cell_text(table, row, column));
    else
        printf("null");
}

static void print_table(const struct nspan_table *table)
{
    enum { MAX_ROWS = 200 };
    size_t rows = nspan_table_rows(table);
    print_text(nspan_table_name(table));
    printf(": {\"count\": %zu, \"finds absent\": %d, \"type outside\": %d, \"rows\": [", rows,
           nspan_column_find(table, "absent") != SIZE_MAX, (int)nspan_cell_type(table, rows, 0));
    for (size_t row = 0; row < rows && row < MAX_ROWS; row++) {
        printf("%s{", row ? ",\n" : "");
        for (size_t column = 0; column < nspan_table_columns(table); column++) {
            const char *name = nspan_column_name(table, column);
            printf("%s", column ? ", " : "");
            print_text(name);
            printf(": ");
            print_cell(table, row, nspan_column_find(table, name));
        }
        putchar('}');
    }
    printf("]}");
}

static void print_result(const struct nspan_result *result)
{
    printf(", \"is captured\": %d, \"tables\": {", nspan_result_is_captured(result));
    for (size_t i = 0; nspan_result_table(result, i); i++) {
        printf("%s", i ? ",\n" : "");
        print_table(nspan_result_table(result, i));
    }
    putchar('}');
    for (size_t i = 0; nspan_result_note(result, i); i++)
        fprintf(stderr, "%s\n", nspan_result_note(result, i));
}

static void follow(struct nspan_trace *trace, char *word, char **error)
{
    if (strcmp(word, "--") == 0) {
        nspan_select_all(trace);
    } else if (strncmp(word, "--", 2) == 0) {
        char *value = strchr(word, '=');
        if (value)
            *value++ = '\0';
        printf(", \"is taken\": %d", nspan_select(trace, word + 2, value, error));
    } else {
        struct nspan_result *result = nspan_run(trace, word, error);
        if (result)
            print_result(result);
        nspan_result_free(result);
    }
}

int main(int count, char **words)
{
    struct nspan_trace *trace = count > 1 && *nspan_version() ? nspan_open(words[1], NULL) : NULL;
    if (!trace)
        return 1;
    putchar('{');
    for (int i = 2; i < count; i++) {
        char *error = NULL;
        printf("%s\"word %d\": {\"is\": ", i > 2 ? ",\n" : "", i);
        print_text(words[i]);
        follow(trace, words[i], &error);
        printf(", \"has error\": %d}", error != NULL);
        nspan_free(error);
    }
    puts("}");
    nspan_close(trace);
    return 0;
}
