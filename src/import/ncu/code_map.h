/* One module's way from the address of an instruction to its place in the source. */
#pragma once

#include "model/code.h"
#include "source/cubin/cubin.h"

struct code_map;

/** Adds the cubin's places to `code`, which must outlive the map, as must `strings`. */
struct code_map *code_map_create(const struct cubin *cubin, struct code *code,
                                 struct strings *strings);
void code_map_destroy(struct code_map *map);

/** Says where a function was loaded. Its symbol's index, which may be 0, tells namesakes apart. */
void code_map_load(struct code_map *map, uint32_t name, uint64_t symbol, uint64_t address);

/** Where a function was loaded; or NO_VALUE. */
int64_t code_map_address(const struct code_map *map, uint32_t name);

/** Sets the places of a launch's struct instructions. False if the kernel is not in the cubin. */
bool code_map_place(struct code_map *map, uint32_t kernel, int64_t address, GArray *instructions);
