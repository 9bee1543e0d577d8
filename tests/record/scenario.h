/* A program of known behaviour: its first argument names one of its scenarios. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define CHECK(condition)                                                \
    do {                                                                \
        if (!(condition)) {                                             \
            fprintf(stderr, "line %d: not %s\n", __LINE__, #condition); \
            exit(99);                                                   \
        }                                                               \
    } while (0)

#define KEPT static __attribute__((noinline))

struct scenario {
    const char *name;
    void (*run)(long count); /* its second argument, or 0 */
};

static inline int64_t clock_ns(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

/** Tells the test when, by the program's own clock, it came here. */
static inline void print_time(const char *what)
{
    printf("%s %lld\n", what, (long long)clock_ns(CLOCK_MONOTONIC));
}

static inline int run_scenario(const struct scenario *scenarios, char **words)
{
    for (; scenarios->name && words[1]; scenarios++) {
        if (strcmp(scenarios->name, words[1]) == 0) {
            scenarios->run(words[2] ? strtol(words[2], NULL, 10) : 0);
            return 0;
        }
    }
    return 98;
}
