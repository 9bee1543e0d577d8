/* What `export` writes and where, from its own flags or those of `nsys export`. */
#pragma once

#include "cli/command.h"

#define NSYS_EXPORT_FLAGS                                                                         \
    {"type", "TARGET", "As in nsys: --to", 't'},                                                  \
        {"force-overwrite", NULL, "As in nsys: without -o, replace the .sqlite beside the input", \
         'f', FLAG_BOOLEAN},                                                                      \
    {                                                                                             \
        "lazy", NULL, "Accepted for nsys's sake; it changes nothing", 'l', FLAG_BOOLEAN           \
    }

/** Returns the output's name, to be freed with g_free(), or NULL. There must be an operand. */
char *choose_export(const struct invocation *invocation, const char **target, GError **error);
