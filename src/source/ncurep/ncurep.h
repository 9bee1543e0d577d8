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

/** An entry about a loaded module. Later entries with its id and no cubin add to it. */
struct ncu_module {
    uint64_t id;
    uint64_t process; /* or 0 */
    size_t results_before;
    struct protobuf cubin, sources, functions; /* each may be empty */
};

/** The module and all that it points to last only for the call. */
typedef void ncu_module_visitor(void *context, const struct ncu_module *module);

/** Reads the file again, for the entries that ncurep_read() skips. */
bool ncurep_read_modules(struct input *input, struct strings *strings, ncu_module_visitor *visit,
                         void *context, GError **error);

struct ncu_function {
    struct protobuf name; /* mangled */
    uint64_t address;     /* where it was loaded, or 0 */
    uint64_t symbol;      /* its index in the cubin's symbol table, or 0 */
};

/* These walk a copy of a module's list. */
bool ncu_next_source(struct protobuf *sources, struct protobuf *path, struct protobuf *contents);
bool ncu_next_function(struct protobuf *functions, struct ncu_function *function);

/** The id of the module that holds the kernel. */
uint64_t ncu_module_of(const struct ncu_result *result);
