/* Takes running numbers out of NVTX names, so that the instances of a range share one name. */
#pragma once

#include <stddef.h>

/**
 * Drops items such as ", op_id = 7". A name whose only number then ends it loses that: "step 12"
 * gives "step". In any other, each number becomes N: "Step N to N", "blocks.N.attn". Digits that
 * are part of a word stay, as in "conv2d" and "fp16", and so do PyTorch's ", sizes = [...]".
 */
char *fold_name(const char *name);

/** Drops those items, or else a last number, and keeps all others: "GPU 0 step", "blocks.15". */
char *fold_name_end(const char *name);

/** How much of a name that either function gave is sure to be as it was before. */
size_t unfolded_length(const char *folded);
