/* Prints how long each GPU ran kernels: active_time FILE [START/END] */
#include <inttypes.h>
#include <nspan.h>
#include <stdio.h>

int main(int count, char **words)
{
    if (count < 2)
        return 2;
    char *error = NULL;
    struct nspan_result *result = NULL;
    struct nspan_trace *trace = nspan_open(words[1], &error);
    if (trace && nspan_select(trace, "kind", "kernel", &error) &&
        (count < 3 || nspan_select(trace, "time", words[2], &error)))
        result = nspan_run(trace, "active:by=gpu", &error);
    nspan_close(trace);
    if (!result) {
        fprintf(stderr, "%s\n", error);
        nspan_free(error);
        return 1;
    }

    const struct nspan_table *table = nspan_result_table(result, 0);
    for (size_t row = 0; row < nspan_table_rows(table); row++)
        printf("GPU %" PRId64 ": %" PRId64 " ns\n",
               nspan_cell_integer(table, row, nspan_column_find(table, "gpu")),
               nspan_cell_integer(table, row, nspan_column_find(table, "active_ns")));
    nspan_result_free(result);
    return 0;
}
