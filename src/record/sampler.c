/* An event that children inherit can only be mapped for one CPU, so each CPU has a ring. */
#include "record/sampler.h"

#include "base/keys.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#ifdef __x86_64__
#include <asm/perf_regs.h>
#define STACK_REGISTERS (1 << PERF_REG_X86_BP | 1 << PERF_REG_X86_SP | 1 << PERF_REG_X86_IP)
#else
#define STACK_REGISTERS 0
#endif

enum { LARGEST_RING = 8 << 20, SMALLEST_RING = 64 << 10, ALL_RINGS = 256 << 20 };
enum { LARGEST_RECORD = 1 << 16 };

struct ring {
    int event;
    struct perf_event_mmap_page *head;
    bool may_have_lost; /* the kernel tells of a loss only with that CPU's next record */
};

struct sampler {
    GArray *rings;
    size_t ring_bytes;
    int ready;
    uint64_t lost, throttled;
    struct keys earlier; /* each thread's last switch before the recording, a struct spool_task */
    uint64_t record[LARGEST_RECORD / sizeof(uint64_t)];
};

/** Ends every record but a sample, in which it follows the address. */
struct perf_origin {
    int32_t pid, tid;
    int64_t time;
    int32_t cpu, reserved;
};

static struct perf_event_attr describe_event(const struct record_request *request)
{
    bool has_stacks = request->sample_hz && STACK_REGISTERS != 0;
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = PERF_TYPE_SOFTWARE, /* virtual machines seldom have a counter of cycles */
        .config = request->sample_hz ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_DUMMY,
        .sample_period = request->sample_hz ? 1000000000 / request->sample_hz : 1,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
                       (has_stacks ? PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER : 0),
        .sample_regs_user = has_stacks ? STACK_REGISTERS : 0,
        .sample_stack_user = has_stacks ? STACK_COPY_BYTES : 0,
        .disabled = 1,
        .enable_on_exec = 1,
        .inherit = 1,
        .exclude_hv = 1,
        .exclude_kernel = !request->sample_hz,
        .mmap = 1,
        .comm = 1,
        .comm_exec = 1,
        .task = 1,
        .context_switch = (request->traced & TRACE_SCHEDULING) != 0,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .watermark = 1};
}

static void close_rings(struct sampler *sampler)
{
    for (size_t i = 0; i < sampler->rings->len; i++) {
        const struct ring *ring = &g_array_index(sampler->rings, struct ring, i);
        munmap(ring->head, getpagesize() + sampler->ring_bytes);
        close(ring->event);
    }
    g_array_set_size(sampler->rings, 0);
}

/** Returns an errno: ENOMEM if the rings are too large. */
static int open_rings(struct sampler *sampler, struct perf_event_attr *attributes, int pid)
{
    attributes->wakeup_watermark = sampler->ring_bytes / 8;
    for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
        int event =
            (int)syscall(SYS_perf_event_open, attributes, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
        if (event < 0 && errno == ENODEV)
            continue; /* offline */
        int cause = event < 0 ? errno : ENOMEM;
        void *head = event < 0 ? MAP_FAILED
                               : mmap(NULL, getpagesize() + sampler->ring_bytes,
                                      PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
        if (head == MAP_FAILED) {
            if (event >= 0)
                close(event);
            close_rings(sampler);
            return cause;
        }
        g_array_append_vals(sampler->rings, &(struct ring){event, head}, 1);
        epoll_ctl(sampler->ready, EPOLL_CTL_ADD, event, &(struct epoll_event){EPOLLIN | EPOLLET});
    }
    return sampler->rings->len ? 0 : ENODEV;
}

static int open_largest_rings(struct sampler *sampler, struct perf_event_attr *attributes, int pid)
{
    int cause = ENOMEM;
    for (size_t bytes = LARGEST_RING; bytes >= SMALLEST_RING && cause == ENOMEM; bytes /= 2) {
        sampler->ring_bytes = bytes;
        if (bytes * sysconf(_SC_NPROCESSORS_CONF) <= ALL_RINGS)
            cause = open_rings(sampler, attributes, pid);
    }
    return cause;
}

static void explain_refusal(struct outcome *outcome, int cause)
{
    g_autofree char *level = NULL;
    g_file_get_contents("/proc/sys/kernel/perf_event_paranoid", &level, NULL, NULL);
    const char *remedy =
        cause == ENOMEM ? "raise kernel.perf_event_mlock_kb or `ulimit -l`"
        : level && g_ascii_strtoll(level, NULL, 10) > 2
            ? "it needs `sysctl kernel.perf_event_paranoid=2` or less"
            : "a container needs CAP_PERFMON, and a seccomp profile that allows this call";
    bool has_samples = outcome->request->sample_hz,
         has_switches = outcome->request->traced & TRACE_SCHEDULING;
    outcome_remark(outcome, REMARK_WARNING, 0,
                   "Collection of %s%s%s failed (perf_event_open: %s); %s",
                   has_samples ? "CPU IP samples" : "", has_samples && has_switches ? " and " : "",
                   has_switches ? "scheduling data" : "", g_strerror(cause), remedy);
}

struct sampler *sampler_create(struct outcome *outcome)
{
    if (!outcome->request->sample_hz && !(outcome->request->traced & TRACE_SCHEDULING))
        return NULL;
    struct sampler *sampler = g_new0(struct sampler, 1);
    sampler->rings = g_array_new(FALSE, FALSE, sizeof(struct ring));
    sampler->earlier = (struct keys){2, sizeof(struct spool_task)};
    sampler->ready = epoll_create1(EPOLL_CLOEXEC);
    struct perf_event_attr attributes = describe_event(outcome->request);
    int cause = open_largest_rings(sampler, &attributes, outcome->pid);
    if ((cause == EACCES || cause == EPERM) && !attributes.exclude_kernel) {
        attributes.exclude_kernel = 1;
        if (!(cause = open_largest_rings(sampler, &attributes, outcome->pid)))
            outcome_remark(outcome, REMARK_WARNING, 0,
                           "Time in the kernel is not sampled; that needs "
                           "`sysctl kernel.perf_event_paranoid=1` or less");
    }
    if (!cause)
        return sampler;
    explain_refusal(outcome, cause);
    sampler_destroy(sampler);
    return NULL;
}

int sampler_descriptor(const struct sampler *sampler)
{
    return sampler ? sampler->ready : -1;
}

static struct spool_task task_of(enum entry_type type, unsigned detail,
                                 const struct perf_origin *origin)
{
    return (struct spool_task){
        {0, type, detail, origin->time}, origin->pid, origin->tid, .cpu = origin->cpu};
}

static void take_sample(struct spool *spool, const struct perf_event_header *header)
{
    const uint64_t *words = (const uint64_t *)(header + 1);
    bool is_in_kernel = (header->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
    struct spool_sample sample = {task_of(ENTRY_SAMPLE, is_in_kernel, (const void *)(words + 1)),
                                  {.ip = is_in_kernel ? 0 : words[0]}};
    const uint64_t *stack = NULL;
    words += 1 + sizeof(struct perf_origin) / sizeof *words;
    if (STACK_REGISTERS != 0 && words[0] == PERF_SAMPLE_REGS_ABI_64) {
        stack = words + 5; /* after the registers and its size; the part that is filled follows */
        sample.stack = (struct stack_copy){.fp = words[1], .sp = words[2], .ip = words[3]};
        sample.stack.length = words[4] ? stack[words[4] / sizeof *words] : 0;
    }
    if (is_recorded(spool->control, sample.task.entry.time))
        spool_add(spool, &sample.task.entry, sizeof sample, stack, sample.stack.length);
}

static void take_switch(struct sampler *sampler, struct spool *spool, struct spool_task task,
                        bool is_in)
{
    task.entry = (struct spool_entry){0, ENTRY_SWITCH, is_in, task.entry.time};
    if (!(spool->control->traced & TRACE_SCHEDULING))
        return;
    if (task.entry.time >= spool->control->start_ns) {
        spool_add(spool, &task.entry, sizeof task, NULL, 0);
        return;
    }
    struct spool_task *last = keys_at(&sampler->earlier, KEY(task.pid, task.tid));
    if (task.entry.time >= last->entry.time)
        *last = task;
}

static void take_record(struct sampler *sampler, struct spool *spool,
                        const struct perf_event_header *header)
{
    const struct perf_origin *origin = (const void *)((const char *)header + header->size);
    const int32_t *ids = (const int32_t *)(header + 1);
    const uint64_t *words = (const uint64_t *)(header + 1);
    if (header->type == PERF_RECORD_SAMPLE) {
        take_sample(spool, header);
        return;
    }
    if (header->type == PERF_RECORD_LOST)
        sampler->lost += words[1];
    if ((--origin)->time >= spool->control->stop_ns)
        return;
    if (header->type == PERF_RECORD_SWITCH) {
        take_switch(sampler, spool, task_of(ENTRY_SWITCH, 0, origin),
                    !(header->misc & PERF_RECORD_MISC_SWITCH_OUT));
    } else if (header->type == PERF_RECORD_MMAP) {
        struct spool_mapping mapping = {task_of(ENTRY_MAPPING, 0, origin), words[1], words[2],
                                        words[3]};
        const char *path = (const char *)(words + 4);
        spool_add(spool, &mapping.task.entry, sizeof mapping, path, strlen(path) + 1);
    } else if (header->type == PERF_RECORD_COMM) {
        bool is_exec = header->misc & PERF_RECORD_MISC_COMM_EXEC;
        struct spool_task task = {
            {0, ENTRY_THREAD_NAME, is_exec ? NAMED_BY_EXEC : NAMED_BY_SYSTEM, origin->time},
            ids[0],
            ids[1],
            .cpu = origin->cpu};
        const char *name = (const char *)(words + 1);
        spool_add(spool, &task.entry, sizeof task, name, strlen(name) + 1);
        if (is_exec) /* the first one is on its CPU already */
            take_switch(sampler, spool, task, true);
    } else if (header->type == PERF_RECORD_FORK || header->type == PERF_RECORD_EXIT) {
        enum entry_type type = header->type == PERF_RECORD_FORK ? ENTRY_FORK : ENTRY_EXIT;
        struct spool_task task = {{0, type, 0, origin->time}, ids[0], ids[2], ids[1], origin->cpu};
        spool_add(spool, &task.entry, sizeof task, NULL, 0);
        if (type == ENTRY_EXIT)
            take_switch(sampler, spool, task, false);
    } else if (header->type == PERF_RECORD_THROTTLE) {
        sampler->throttled += is_recorded(spool->control, origin->time);
    }
}

static void drain_ring(struct sampler *sampler, struct ring *ring, struct spool *spool)
{
    const char *data = (char *)ring->head + getpagesize();
    size_t bytes = sampler->ring_bytes;
    uint64_t head = __atomic_load_n(&ring->head->data_head, __ATOMIC_ACQUIRE),
             tail = ring->head->data_tail;
    if (head != tail)
        ring->may_have_lost = head - tail + STACK_COPY_BYTES + 256 > bytes;
    while (tail < head) {
        size_t at = tail % bytes;
        const struct perf_event_header *header = (const void *)(data + at);
        size_t size = header->size, before_end = bytes - at;
        if (size > before_end) {
            memcpy(sampler->record, header, before_end);
            memcpy((char *)sampler->record + before_end, data, size - before_end);
            header = (const void *)sampler->record;
        }
        take_record(sampler, spool, header);
        __atomic_store_n(&ring->head->data_tail, tail += size, __ATOMIC_RELEASE);
    }
}

void sampler_drain(struct sampler *sampler, struct spool *spool)
{
    if (!sampler)
        return;
    struct epoll_event ready[64];
    while (epoll_wait(sampler->ready, ready, G_N_ELEMENTS(ready), 0) == G_N_ELEMENTS(ready))
        ;
    for (size_t i = 0; i < sampler->rings->len; i++)
        drain_ring(sampler, &g_array_index(sampler->rings, struct ring, i), spool);
}

void sampler_finish(struct sampler *sampler, struct spool *spool, struct outcome *outcome)
{
    if (!sampler)
        return;
    sampler_drain(sampler, spool);
    for (uint32_t i = 0; i < sampler->earlier.count; i++) {
        const struct spool_task *task = keys_value(&sampler->earlier, i);
        if (task->entry.detail)
            spool_add(spool, &task->entry, sizeof *task, NULL, 0);
    }
    uint64_t lost = sampler->lost;
    for (size_t i = 0; i < sampler->rings->len; i++)
        lost += g_array_index(sampler->rings, struct ring, i).may_have_lost;
    outcome->has_lost_switches = lost;
    if (lost)
        outcome_remark(outcome, REMARK_ERROR, 0,
                       LACKS "%" PRIu64
                             " or more CPU samples and scheduling events, as the kernel's "
                             "buffers overflowed; lower --sample-rate, or raise `ulimit -l`",
                       lost);
    if (sampler->throttled)
        outcome_remark(outcome, REMARK_ERROR, 0,
                       LACKS "CPU samples, as the kernel throttled them; keep --sample-rate below "
                             "kernel.perf_event_max_sample_rate");
}

void sampler_destroy(struct sampler *sampler)
{
    if (!sampler)
        return;
    close_rings(sampler);
    close(sampler->ready);
    keys_deinit(&sampler->earlier);
    g_array_unref(sampler->rings);
    g_free(sampler);
}
