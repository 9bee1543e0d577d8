/* Small exports, and checks, for the tests of the public library. */
#pragma once

#include "support.h"

#include "nspan.h"

#define OPTIONS(...) ((const struct nspan_option[]){__VA_ARGS__, {0}})
#define PATHS(...) ((const char *const[]){__VA_ARGS__, NULL})

/**
 * In a folder that the group's teardown removes. Kernel i of `count` runs on GPU i % 2 from
 * 1000 * i for `duration`, and is gemm if i is even and otherwise relu. Each is inside "step i".
 */
const char *write_kernels(const char *name, int count, int duration);
const char *folder_of_kernels(void);
int remove_kernels(void **state);

/* Macros, as these helpers are also linked into programs without the library. */

/** `call` must use `&error`, and fail with that code and a message that has `phrase`. */
#define assert_refused(call, code, phrase)               \
    do {                                                 \
        char *error = NULL;                              \
        assert_false(call);                              \
        assert_int_equal(nspan_error_code(error), code); \
        if (!g_strrstr(error, phrase))                   \
            fail_msg("'%s' lacks '%s'", error, phrase);  \
        nspan_free(error);                               \
    } while (0)

#define INTEGER(table, row, name) nspan_cell_integer(table, row, nspan_column_find(table, name))
#define TEXT(table, row, name) nspan_cell_text(table, row, nspan_column_find(table, name))
