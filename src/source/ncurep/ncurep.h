/* Reads an .ncu-rep, one profiled launch at a time. docs/pm.md says what is inferred. */
#pragma once

#include "base/input.h"
#include "source/ncurep/result.h"

enum { NCU_KNOWN_VERSION = 7, NCU_MAX_RESULTS = 1000000, NCU_MAX_NAMES = 1000000 };

/** What the file says apart from its results. Texts are ids in the pool, and 0 if absent. */
struct ncu_session {
    uint64_t format_version;
    uint64_t created; /* Unix seconds, or 0 */
    uint32_t release, cuda_version, driver_version;
    uint32_t host, system, command_line;
    bool is_compressed;
    uint64_t size;         /* all bytes read, after decompression */
    uint64_t unknown_size; /* of those, in entries that are neither modules nor results */
};

/** The result and all that it points to last only for the call. */
typedef bool ncu_visitor(void *context, const struct ncu_result *result, GError **error);

/** Reads the file to its last byte. `session` is complete only then. */
bool ncurep_read(struct input *input, struct strings *strings, ncu_visitor *visit, void *context,
                 struct ncu_session *session, GError **error);
