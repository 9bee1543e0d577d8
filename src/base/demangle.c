#include "base/demangle.h"

#include <glib.h>
#include <setjmp.h>

enum { LONGEST_SIGNATURE = 1 << 16 };

/* GCC's libsupc++ has no header for it. Unlike __cxa_demangle(), it can be stopped. */
int demangle_in_pieces(const char *name, void (*receive)(const char *, size_t, void *),
                       void *context) __asm__("__gcclibcxx_demangle_callback");

struct signature {
    GString *text;
    jmp_buf too_long;
};

/** A name that refers back to its own parts can double with every few letters. */
static void add_piece(const char *piece, size_t size, void *context)
{
    struct signature *signature = context;
    if (g_string_append_len(signature->text, piece, (gssize)size)->len > LONGEST_SIGNATURE)
        longjmp(signature->too_long, 1); /* the demangler allocates only on the stack */
}

char *demangle(const char *name)
{
    if (!g_str_has_prefix(name, "_Z"))
        return NULL;
    struct signature signature = {g_string_new(NULL)};
    if (setjmp(signature.too_long))
        return g_string_free(signature.text, TRUE);
    return g_string_free(signature.text, demangle_in_pieces(name, add_piece, &signature) != 0);
}
