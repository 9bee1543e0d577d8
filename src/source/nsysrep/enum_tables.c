/* A .nsys-rep holds no ENUM_ tables. These are the ones that scripts join to label CUDA work. */
#include "source/nsysrep/rows.h"

struct constant {
    const char *name, *label; /* the id is the position */
};

static const struct column_map columns[] = {{"id", 1}, {"name", 2, TEXT}, {"label", 3, TEXT}, {0}};

static bool generate(const struct constant *constants, struct rows *rows, GError **error)
{
    for (size_t id = 0; constants[id].name; id++) {
        record_set_integer(rows->outer, 1, id);
        record_set_text(rows->outer, 2, constants[id].name);
        record_set_text(rows->outer, 3, constants[id].label);
        if (!rows_add(rows, error))
            return false;
    }
    return rows_flush(rows, 0, error);
}

static bool generate_copy_kinds(const struct nsysrep *file G_GNUC_UNUSED, struct rows *rows,
                                GError **error)
{
    static const struct constant constants[] = {
        {"CUDA_MEMCPY_KIND_UNKNOWN", "Unknown"},
        {"CUDA_MEMCPY_KIND_HTOD", "Host-to-Device"},
        {"CUDA_MEMCPY_KIND_DTOH", "Device-to-Host"},
        {"CUDA_MEMCPY_KIND_HTOA", "Host-to-Array"},
        {"CUDA_MEMCPY_KIND_ATOH", "Array-to-Host"},
        {"CUDA_MEMCPY_KIND_ATOA", "Array-to-Array"},
        {"CUDA_MEMCPY_KIND_ATOD", "Array-to-Device"},
        {"CUDA_MEMCPY_KIND_DTOA", "Device-to-Array"},
        {"CUDA_MEMCPY_KIND_DTOD", "Device-to-Device"},
        {"CUDA_MEMCPY_KIND_HTOH", "Host-to-Host"},
        {"CUDA_MEMCPY_KIND_PTOP", "Peer-to-Peer"},
        {"CUDA_MEMCPY_KIND_UVM_HTOD", "Unified Host-to-Device"},
        {"CUDA_MEMCPY_KIND_UVM_DTOH", "Unified Device-to-Host"},
        {"CUDA_MEMCPY_KIND_UVM_DTOD", "Unified Device-to-Device"},
        {0},
    };
    return generate(constants, rows, error);
}

static bool generate_memory_kinds(const struct nsysrep *file G_GNUC_UNUSED, struct rows *rows,
                                  GError **error)
{
    static const struct constant constants[] = {
        {"CUDA_MEMOPR_MEMORY_KIND_PAGEABLE", "Pageable"},
        {"CUDA_MEMOPR_MEMORY_KIND_PINNED", "Pinned"},
        {"CUDA_MEMOPR_MEMORY_KIND_DEVICE", "Device"},
        {"CUDA_MEMOPR_MEMORY_KIND_ARRAY", "Array"},
        {"CUDA_MEMOPR_MEMORY_KIND_MANAGED", "Managed"},
        {"CUDA_MEMOPR_MEMORY_KIND_DEVICE_STATIC", "Device Static"},
        {"CUDA_MEMOPR_MEMORY_KIND_MANAGED_STATIC", "Managed Static"},
        {"CUDA_MEMOPR_MEMORY_KIND_UNKNOWN", "Unknown"},
        {0},
    };
    return generate(constants, rows, error);
}

static bool generate_sync_types(const struct nsysrep *file G_GNUC_UNUSED, struct rows *rows,
                                GError **error)
{
    static const struct constant constants[] = {
        {"CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_UNKNOWN", "Unknown"},
        {"CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_EVENT_SYNCHRONIZE", "Event sync"},
        {"CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_WAIT_EVENT", "Stream wait sync"},
        {"CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE", "Stream sync"},
        {"CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_CONTEXT_SYNCHRONIZE", "Context sync"},
        {0},
    };
    return generate(constants, rows, error);
}

const struct table_map enum_tables[] = {
    {"ENUM_CUDA_MEMCPY_OPER", columns, .generate = generate_copy_kinds},
    {"ENUM_CUDA_MEM_KIND", columns, .generate = generate_memory_kinds},
    {"ENUM_CUPTI_SYNC_TYPE", columns, .generate = generate_sync_types},
    {0},
};
