#pragma once

#include <stdint.h>

/** An integer that the capture does not have. */
#define NO_VALUE INT64_MIN

/** Timestamps lie within this of 0 (146 years), so their differences cannot overflow. */
#define MAX_TIME (INT64_MAX / 2)

/** For totals of non-negative values. A total that reaches INT64_MAX is refused by table_add(). */
static inline int64_t add_saturating(int64_t a, int64_t b)
{
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

static inline int compare_integers(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static inline uint64_t hash_mix(uint64_t a, uint64_t b)
{
    __uint128_t product = (__uint128_t)(a ^ 0x9e3779b97f4a7c15) * (b ^ 0xd1b54a32d192ed03);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}
