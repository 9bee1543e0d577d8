/* The binary interface through which NVTX 3 calls a tool, so that building needs no SDK. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { NVTX_CALLBACK_TABLE = 1 };
enum { NVTX_MODULE_CORE = 1, NVTX_MODULE_DOMAINS = 5 };
enum { NVTX_TEXT_NARROW = 1, NVTX_TEXT_WIDE, NVTX_TEXT_REGISTERED };
enum { NVTX_LEVEL_FAILED = -1, NVTX_LEVEL_UNTRACKED = -2 };

struct nvtx_attributes {
    uint16_t version, size;
    uint32_t category;
    int32_t color_type;
    uint32_t color;
    int32_t payload_type, reserved;
    uint64_t payload;
    int32_t text_type;
    const void *text;
};

struct nvtx_callbacks {
    size_t size;
    int (*get_slots)(int module, void ****slots, unsigned *count);
};

/** Called once by each copy of NVTX in a process. Returns 0 on failure. */
int InitializeInjectionNvtx2(const void *(*get_table)(uint32_t id));
