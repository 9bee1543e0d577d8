#pragma once

#include "select/origins.h"
#include "table/result.h"

/** Says how much GPU time was given to ranges that do not enclose its launch. */
static inline void note_indirect_time(struct result *result, const struct indirect_time *time)
{
    for (enum link link = 0; link < LINKS; link++) {
        g_autofree char *text = describe_indirect_time(time, link);
        if (text)
            result_note(result, "%s", text);
    }
}
