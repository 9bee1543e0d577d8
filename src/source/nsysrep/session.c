/* Times here wrap around as unsigned numbers, which is also how the file stores negative ones. */
#include "source/nsysrep/session.h"

#include "source/nsysrep/rows.h"

enum { SESSION_TARGET = 1, SESSION_CONVERSIONS = 16, SESSION_START = 17, SESSION_STOP = 18 };

struct wall_clock {
    bool has_utc, has_zone;
    uint64_t utc_ns;  /* at the session's start */
    uint64_t zone_ns; /* local time minus UTC */
};

/** To 2025: {1 from, 2 to, 5 a decimal number, 6 "Offset"}, where `to` = `from` + the number. */
static bool find_offset(struct protobuf conversions, uint64_t from, uint64_t to, uint64_t *offset)
{
    for (struct protobuf entry; protobuf_next_child(&conversions, 1, &entry);) {
        struct protobuf digits = protobuf_child(entry, 5);
        if (protobuf_integer(entry, 1, 0) != from || protobuf_integer(entry, 2, 0) != to ||
            !protobuf_equals(protobuf_child(entry, 6), "Offset") || !protobuf_size(digits))
            continue;
        g_autofree char *text = g_strndup((const char *)digits.at, protobuf_size(digits));
        *offset = g_ascii_strtoull(text, NULL, 10);
        return true;
    }
    return false;
}

static struct wall_clock clock_from_offsets(struct protobuf conversions)
{
    enum { HOST = 1, TARGET = 3, SESSION = 7, UTC = 9, LOCAL = 10 };
    uint64_t session = 0, host = 0, utc = 0, zone = 0;
    bool has_utc = find_offset(conversions, SESSION, HOST, &session) &&
                   find_offset(conversions, HOST, TARGET, &host) &&
                   find_offset(conversions, TARGET, UTC, &utc);
    bool has_zone = find_offset(conversions, UTC, LOCAL, &zone);
    return (struct wall_clock){has_utc, has_zone, -(session + host + utc), -zone};
}

/** From 2026, clocks have ids, and {1 id, 2 kind} tells which is which. */
static bool is_clock(struct protobuf clocks, struct protobuf id, uint64_t kind)
{
    enum { MAX_CLOCKS = 256 };
    size_t count = 0, size = protobuf_size(id);
    for (struct protobuf clock; count < MAX_CLOCKS && protobuf_next_child(&clocks, 1, &clock);
         count++) {
        struct protobuf other = protobuf_child(clock, 1);
        if (size && protobuf_size(other) == size && memcmp(other.at, id.at, size) == 0)
            return protobuf_integer(clock, 2, 0) == kind;
    }
    return false;
}

/** How far one clock is ahead of another, from a reading of both. */
static bool find_lead(struct protobuf section, uint64_t ahead, uint64_t behind, uint64_t *lead)
{
    struct protobuf clocks = protobuf_child(section, 1), links = protobuf_child(section, 2);
    for (struct protobuf link; protobuf_next_child(&links, 1, &link);) {
        if (is_clock(clocks, protobuf_child(link, 1), ahead) &&
            is_clock(clocks, protobuf_child(link, 2), behind)) {
            struct protobuf reading = protobuf_child(protobuf_child(link, 3), 1);
            *lead = protobuf_integer(reading, 1, 0) - protobuf_integer(reading, 2, 0);
            return true;
        }
    }
    return false;
}

static struct wall_clock clock_from_readings(struct protobuf section, uint64_t start_ns)
{
    enum { MONOTONIC = 7, UTC = 11, LOCAL = 12 };
    struct wall_clock clock = {0};
    clock.has_utc = find_lead(section, UTC, MONOTONIC, &clock.utc_ns);
    clock.has_zone = find_lead(section, LOCAL, UTC, &clock.zone_ns);
    clock.utc_ns += start_ns;
    return clock;
}

static char *format_time(uint64_t ns)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc((int64_t)(ns / 1000000000));
    return g_date_time_format(time, "%Y-%m-%dT%H:%M:%S");
}

bool session_generate_start(const struct nsysrep *file, struct rows *rows, GError **error)
{
    local(frame_buffer) session_buffer = {0};
    local(frame_buffer) clocks_buffer = {0};
    struct protobuf session, clocks;
    if (!nsysrep_read(file, PART_SESSION, &session_buffer, &session, error) ||
        !nsysrep_read(file, PART_CLOCKS, &clocks_buffer, &clocks, error))
        return false;
    uint64_t start_ns = protobuf_integer(session, SESSION_START, 0);
    struct wall_clock clock = clock_from_offsets(protobuf_child(session, SESSION_CONVERSIONS));
    if (!clock.has_utc) {
        clock = clock_from_readings(clocks, start_ns);
        record_set_integer(rows->outer, START_SYSTEM_NS, start_ns);
    }
    g_autofree char *utc = format_time(clock.utc_ns);
    g_autofree char *local_time = format_time(clock.utc_ns + clock.zone_ns);
    record_set_integer(rows->outer, START_UTC_NS, clock.utc_ns);
    record_set_text(rows->outer, START_UTC_TEXT, utc);
    if (clock.has_zone)
        record_set_text(rows->outer, START_LOCAL_TEXT, local_time);
    return (!clock.has_utc || rows_add(rows, error)) && rows_flush(rows, 0, error);
}

bool session_generate_details(const struct nsysrep *file, struct rows *rows, GError **error)
{
    local(frame_buffer) buffer = {0};
    struct protobuf session;
    if (!nsysrep_read(file, PART_SESSION, &buffer, &session, error))
        return false;
    uint64_t start = protobuf_integer(session, SESSION_START, 0);
    uint64_t stop = protobuf_integer(session, SESSION_STOP, 0);
    record_set_integer(rows->outer, DETAILS_TARGET,
                       protobuf_integer(protobuf_child(session, SESSION_TARGET), 3, 0));
    record_set_integer(rows->outer, DETAILS_DURATION, stop - start);
    record_set_integer(rows->outer, DETAILS_START, start);
    record_set_integer(rows->outer, DETAILS_STOP, stop);
    return (!stop || rows_add(rows, error)) && rows_flush(rows, 0, error);
}
