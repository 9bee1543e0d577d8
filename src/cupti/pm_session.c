/* The argument blocks here have the layout that CUPTI's API reference gives for each function. */
#include "cupti/pm_session.h"

#include "cupti/host.h"
#include "cupti/library.h"

enum { BY_TIME = 1, STOPPED_FOR_ROOM = 1 };
enum { HARDWARE_BUFFER_BYTES = 256 << 20, SAMPLES_AT_ONCE = 4096 };

struct pm_session {
    const GPtrArray *names;
    void *host, *sampler, *image;
    size_t image_size;
    bool has_begun; /* the first sample has no real start */
};

static bool refuse(const char *step, GError **error)
{
    enum { NO_PRIVILEGES = 35 };
    if (cupti_last_result() == NO_PRIVILEGES)
        return fail(error, ERROR_INPUT,
                    "the GPU's counters need root, or the driver's option "
                    "NVreg_RestrictProfilingToAdminUsers=0");
    return fail(error, ERROR_INPUT,
                "CUPTI could not %s (error %d); another profiler or monitor may hold the counters",
                step, cupti_last_result());
}

char *chip_of_ordinal(int ordinal, GError **error)
{
    struct {
        struct cupti_head head;
    } start;
    struct {
        struct cupti_head head;
        size_t ordinal;
        const char *chip;
    } block = {.ordinal = ordinal};
    if (CUPTI_CALL(CUPTI_START_PROFILER, start, head) && CUPTI_CALL(CUPTI_NAME_CHIP, block, chip))
        return g_strdup(block.chip);
    refuse("start its profiler", error);
    return NULL;
}

static bool open_own_host(struct pm_session *session, int ordinal, const char *chip)
{
    struct {
        struct cupti_head head;
        size_t ordinal, size;
        void *image;
    } available = {.ordinal = ordinal};
    if (!CUPTI_CALL(CUPTI_PM_AVAILABILITY, available, image))
        return false;
    g_autofree void *image = g_malloc0(available.size);
    available.image = image;
    return CUPTI_CALL(CUPTI_PM_AVAILABILITY, available, image) &&
           (session->host = open_host(chip, image));
}

static bool configure(struct pm_session *session, int64_t interval_ns)
{
    size_t size = 0;
    g_autofree void *image = configure_host(
        session->host, (const char *const *)session->names->pdata, session->names->len, &size);
    struct {
        struct cupti_head head;
        void *sampler;
        size_t size;
        void *image;
        size_t buffer_size;
        uint64_t interval;
        int trigger, keeps_latest;
    } block = {
        .sampler = session->sampler, size, image, HARDWARE_BUFFER_BYTES, interval_ns, BY_TIME};
    return image && CUPTI_CALL(CUPTI_PM_CONFIGURE, block, keeps_latest);
}

static bool clear_image(struct pm_session *session)
{
    struct {
        struct cupti_head head;
        void *sampler;
        size_t size;
        void *image;
    } block = {.sampler = session->sampler, session->image_size, session->image};
    return CUPTI_CALL(CUPTI_PM_CLEAR_DATA, block, image);
}

static bool create_image(struct pm_session *session)
{
    struct {
        struct cupti_head head;
        void *sampler, *names;
        size_t count;
        uint32_t samples;
        size_t size;
    } block = {
        .sampler = session->sampler, session->names->pdata, session->names->len, SAMPLES_AT_ONCE};
    if (!CUPTI_CALL(CUPTI_PM_MEASURE_DATA, block, size))
        return false;
    session->image = g_malloc0(session->image_size = block.size);
    return clear_image(session);
}

struct pm_session *pm_session_create(int ordinal, const char *chip, const GPtrArray *names,
                                     int64_t interval_ns, GError **error)
{
    struct pm_session *session = g_new(struct pm_session, 1);
    *session = (struct pm_session){names};
    struct {
        struct cupti_head head;
        size_t ordinal;
        void *sampler;
    } block = {.ordinal = ordinal};
    if (open_own_host(session, ordinal, chip) && CUPTI_CALL(CUPTI_PM_ENABLE, block, sampler) &&
        (session->sampler = block.sampler) && configure(session, interval_ns) &&
        create_image(session) && cupti_call_on(CUPTI_PM_START, session->sampler))
        return session;
    refuse("start sampling", error);
    pm_session_destroy(session);
    return NULL;
}

void pm_session_destroy(struct pm_session *session)
{
    if (!session)
        return;
    cupti_call_on(CUPTI_PM_STOP, session->sampler);
    cupti_call_on(CUPTI_PM_DISABLE, session->sampler);
    cupti_call_on(CUPTI_CLOSE_HOST, session->host);
    g_free(session->image);
    g_free(session);
}

static bool read_sample(struct pm_session *session, size_t index, GArray *times, GArray *values)
{
    g_autofree double *found = g_new(double, session->names->len);
    struct {
        struct cupti_head head;
        void *sampler, *image;
        size_t size, index;
        int64_t times[2];
    } sample = {.sampler = session->sampler, session->image, session->image_size, index};
    struct {
        struct cupti_head head;
        void *host, *image;
        size_t size, index;
        void *names;
        size_t count;
        double *values;
    } block = {.host = session->host,
               session->image,
               session->image_size,
               index,
               session->names->pdata,
               session->names->len,
               found};
    if (!CUPTI_CALL(CUPTI_PM_DESCRIBE_SAMPLE, sample, times) ||
        !CUPTI_CALL(CUPTI_EVALUATE, block, values))
        return false;
    if (session->has_begun) {
        g_array_append_vals(times, sample.times, 2);
        g_array_append_vals(values, found, session->names->len);
    }
    return session->has_begun = true;
}

bool pm_session_read(struct pm_session *session, GArray *times, GArray *values, GError **error)
{
    struct {
        struct cupti_head head;
        void *sampler, *image;
        size_t size;
        int stop_reason;
        uint8_t has_overflowed;
    } block = {.sampler = session->sampler, session->image, session->image_size};
    struct {
        struct cupti_head head;
        void *image;
        size_t size, total, populated, completed;
    } counts = {.image = session->image, session->image_size};
    if (!CUPTI_CALL(CUPTI_PM_DECODE, block, has_overflowed) ||
        !CUPTI_CALL(CUPTI_PM_COUNT_SAMPLES, counts, completed))
        return refuse("fetch the samples", error);
    for (size_t i = 0; i < counts.completed; i++)
        if (!read_sample(session, i, times, values))
            return refuse("evaluate a sample", error);
    if (block.has_overflowed || block.stop_reason == STOPPED_FOR_ROOM)
        return fail(error, ERROR_INPUT, "the samples came faster than they could be read");
    return clear_image(session) || refuse("clear its buffer", error);
}
