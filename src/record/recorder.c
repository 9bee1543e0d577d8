#include "record/recorder.h"

#include "record/child.h"
#include "record/convert/convert.h"
#include "record/gpu_metrics.h"
#include "record/relay.h"
#include "record/sampler.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum { TICK_MS = 50 };

/* Time for threads to finish the entries that they began before the recording stopped. */
#define SETTLING_NS INT64_C(50000000)
#define SILENCE_NS INT64_C(1000000000)
#define LONGEST_WAIT_NS INT64_C(30000000000)

struct recorder {
    struct outcome outcome;
    struct spool *spool;
    struct child child;
    struct relay *relays[2];
    struct sampler *sampler;
    struct metric_sampler *metrics;
    sigset_t usual_mask;
    int signals, interrupts;
};

static void hold_signals(struct recorder *recorder)
{
    static const int held[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGCHLD};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(held); i++)
        sigaddset(&set, held[i]);
    signal(SIGCHLD, SIG_DFL); /* if it is ignored, the program's status is lost */
    pthread_sigmask(SIG_BLOCK, &set, &recorder->usual_mask);
    recorder->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

static void take_signals(struct recorder *recorder)
{
    struct signalfd_siginfo info;
    while (read(recorder->signals, &info, sizeof info) == sizeof info) {
        /* The terminal has sent its keys' signals to the program too. */
        bool is_key =
            info.ssi_code == SI_KERNEL && (info.ssi_signo == SIGINT || info.ssi_signo == SIGQUIT);
        if (info.ssi_signo != SIGCHLD && !is_key && recorder->child.pid)
            kill(recorder->child.pid, (int)info.ssi_signo);
        if (info.ssi_signo == SIGINT && ++recorder->interrupts > 1)
            stop_recording(recorder->spool->control, monotonic_ns());
    }
}

static void set_control(struct spool_control *control, const struct record_request *request)
{
    control->traced = request->traced;
    control->traces_graph_nodes = request->traces_graph_nodes;
    control->trigger = request->trigger;
    control->trigger_name = request->trigger_name ? text_hash(request->trigger_name) : 0;
    control->os_threshold_ns = request->os_threshold_ns;
    control->duration_ns = request->duration_ns;
}

struct recorder *recorder_create(const struct record_request *request, GError **error)
{
    owned(recorder) recorder = g_new0(struct recorder, 1);
    recorder->child.gate = -1;
    outcome_init(&recorder->outcome, request);
    hold_signals(recorder);
    if (!(recorder->spool = spool_create(error)))
        return NULL;
    set_control(recorder->spool->control, request);
    g_auto(GStrv) environment = recording_environment(request, recorder->spool->folder, error);
    if (!environment)
        return NULL;
    int inlets[2] = {-1, -1};
    for (int i = 0; i < 2 && request->traced & TRACE_OUTPUT; i++)
        recorder->relays[i] = relay_create(STDOUT_FILENO + i, &inlets[i]);
    bool exists =
        child_create(&recorder->child, request, environment, inlets, &recorder->usual_mask, error);
    for (int i = 0; i < 2; i++)
        if (inlets[i] >= 0)
            close(inlets[i]);
    recorder->outcome.pid = recorder->child.pid;
    return exists ? g_steal_pointer(&recorder) : NULL;
}

void recorder_destroy(struct recorder *recorder)
{
    if (!recorder)
        return;
    child_deinit(&recorder->child);
    sampler_destroy(recorder->sampler);
    metric_sampler_destroy(recorder->metrics);
    for (int i = 0; i < 2; i++)
        relay_destroy(recorder->relays[i]);
    if (recorder->spool)
        take_signals(recorder); /* those that came too late for the program end nothing else */
    spool_destroy(recorder->spool);
    close(recorder->signals);
    pthread_sigmask(SIG_SETMASK, &recorder->usual_mask, NULL);
    outcome_deinit(&recorder->outcome);
    g_free(recorder);
}

const struct outcome *recorder_outcome(const struct recorder *recorder)
{
    return &recorder->outcome;
}

bool recorder_is_running(const struct recorder *recorder)
{
    return recorder->child.pid;
}

/** Whether the program has ended. */
static bool attend(struct recorder *recorder)
{
    struct pollfd watched[] = {{recorder->signals, POLLIN},
                               {sampler_descriptor(recorder->sampler), POLLIN}};
    poll(watched, G_N_ELEMENTS(watched), TICK_MS);
    take_signals(recorder);
    return child_reap(&recorder->child, false);
}

static void keep_output(struct recorder *recorder)
{
    for (int i = 0; i < 2; i++) {
        bool is_cut = false;
        if (!recorder_is_running(recorder))
            relay_finish(recorder->relays[i]);
        if (recorder->relays[i])
            recorder->outcome.output[i] = relay_text(recorder->relays[i], &is_cut);
        if (relay_failure(recorder->relays[i]))
            outcome_remark(&recorder->outcome, REMARK_WARNING, 0,
                           "Some of the program's %s could not be passed on: %s",
                           i ? "stderr" : "stdout", g_strerror(relay_failure(recorder->relays[i])));
        if (is_cut)
            outcome_remark(&recorder->outcome, REMARK_WARNING, 0,
                           "Only the first %d MiB of %s are kept", KEPT_OUTPUT_BYTES >> 20,
                           i ? "stderr" : "stdout");
    }
}

/** Processes that still run hand over their last CUDA records. One that was killed falls silent. */
static void await_cuda(struct recorder *recorder)
{
    const struct spool_control *control = recorder->spool->control;
    while (control->cuda_sessions > 0 && monotonic_ns() - SILENCE_NS < control->cuda_beat_ns &&
           monotonic_ns() - LONGEST_WAIT_NS < recorder->outcome.end_ns)
        attend(recorder);
}

bool recorder_run(struct recorder *recorder, GError **error)
{
    struct outcome *outcome = &recorder->outcome;
    struct spool_control *control = recorder->spool->control;
    if (outcome->request->gpu_metrics->len &&
        !(recorder->metrics = metric_sampler_create(outcome, recorder->spool, error)))
        return false;
    recorder->sampler = sampler_create(outcome);
    outcome->launch_utc_ns = g_get_real_time() * 1000;
    outcome->launch_ns = monotonic_ns();
    if (outcome->request->trigger == TRIGGER_NONE)
        start_recording(control, outcome->launch_ns + outcome->request->delay_ns);
    if (!child_start(&recorder->child, outcome->request, error))
        return false;
    while (!attend(recorder) && monotonic_ns() - SETTLING_NS < control->stop_ns)
        sampler_drain(recorder->sampler, recorder->spool);
    outcome->end_ns = monotonic_ns();
    outcome->has_ended = outcome->end_ns < control->stop_ns;
    stop_recording(control, outcome->end_ns);
    sampler_finish(recorder->sampler, recorder->spool, outcome);
    sampler_destroy(g_steal_pointer(&recorder->sampler));
    metric_sampler_destroy(g_steal_pointer(&recorder->metrics));
    spool_flush(recorder->spool);
    await_cuda(recorder);
    keep_output(recorder);
    return true;
}

bool recorder_write(struct recorder *recorder, const char *path, const char *name, GError **error)
{
    return convert_spool(recorder->spool, &recorder->outcome, path, name, error);
}

int recorder_wait(struct recorder *recorder)
{
    while (recorder->outcome.launch_ns && recorder_is_running(recorder) && !attend(recorder))
        ;
    for (int i = 0; i < 2; i++)
        relay_finish(recorder->relays[i]);
    return recorder->child.status;
}
