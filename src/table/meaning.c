#include "table/meaning.h"

static const struct {
    const char *name, *unit;
} meanings[] = {
    [COLUMN_TEXT] = {"text", ""},
    [COLUMN_ID] = {"id", ""},
    [COLUMN_ADDRESS] = {"address", ""},
    [COLUMN_COUNT] = {"count", ""},
    [COLUMN_DURATION] = {"duration", "ns"},
    [COLUMN_TIME] = {"time", "ns"},
    [COLUMN_BYTES] = {"size", "B"},
    [COLUMN_RATE] = {"rate", "B/s"},
    [COLUMN_PERCENT] = {"percent", "%"},
    [COLUMN_REAL] = {"real", ""},
    [COLUMN_JSON] = {"json", ""},
    [COLUMN_STRIP] = {"strip", ""},
    [COLUMN_ANY] = {"any", ""},
};

const char *column_type_name(enum column_type type)
{
    return meanings[type].name;
}

const char *column_unit(enum column_type type)
{
    return meanings[type].unit;
}
