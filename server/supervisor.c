/* The old generator and the new cannot overlap: they may want one machine ID, and the new one's
 * `after` is known only when the old has minted its last. So a change goes: publish "no generator",
 * wait for the grace period, close, open, publish. Workers park requests meanwhile. */
#include "supervisor.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <systemd/sd-daemon.h>
#include <time.h>

#include "common/report.h"
#include "common/stopwatch.h"
#include "network/network.h"

/* ---- The log of the clock's steps, the registry's failures, and when minting stops ----------- */

typedef struct {
    sleet_statistics seen; /* at the last update */
    bool stopped;
    int64_t wall_lead_ns;   /* the wall clock minus the boot clock, when a step was last logged */
    int64_t quiet_until_ms; /* about the registry, which may fail many times a second */
} journal;

enum { REGISTRY_QUIET_MS = 60 * 1000 };

static void log_machine(sleet *gen, const char *new_layout)
{
    sleet_description is;
    sleet_describe(gen, &is, sizeof is);
    cli_say("minting as datacenter=%" PRId64 " machine=%" PRId64 " in %s%s%s", is.datacenter,
            is.machine, is.registry, *new_layout ? ", which has moved on to " : "", new_layout);
    sd_notifyf(0, "STATUS=minting as datacenter=%" PRId64 " machine=%" PRId64, is.datacenter,
               is.machine);
}

/* Logs that `gen` now serves. `new_layout` is empty, or the layout that a cut-over has led to. */
static void journal_open(journal *self, sleet *gen, const char *new_layout)
{
    *self = (journal){.wall_lead_ns = stopwatch_to_wall_ns()};
    sleet_stats(gen, &self->seen, sizeof self->seen);
    log_machine(gen, new_layout);
}

/* The library counts the steps. Their size is measured here. */
static void log_steps(journal *self, const sleet_statistics *now)
{
    bool back = now->steps_back != self->seen.steps_back;
    bool forward = now->steps_forward != self->seen.steps_forward;
    if (!back && !forward)
        return;
    int64_t lead_ns = stopwatch_to_wall_ns(), step_ns = lead_ns - self->wall_lead_ns;
    self->wall_lead_ns = lead_ns;
    cli_say("the wall clock stepped %s by %s. IDs stay unique; check this host's time sync",
            back && forward ? "both ways, in all"
            : back          ? "back"
                            : "forward",
            cli_spell_duration((double)llabs(step_ns) / 1e9).text);
}

/* Without max_skew, only a step that is not yet followed leaves the generator's time behind. */
static bool lags(const sleet_statistics *statistics)
{
    return statistics->clock_offset_ns < 0 && !statistics->stalled;
}

static void log_lag(const journal *self, const sleet_statistics *now)
{
    if (lags(now) && !lags(&self->seen))
        cli_say("the step is not followed yet: %s", now->last_error);
    if (!lags(now) && lags(&self->seen))
        cli_say("IDs are no longer behind the wall clock");
}

static void log_registry(journal *self, sleet *gen, const sleet_statistics *now)
{
    if (now->registry_errors != self->seen.registry_errors &&
        monotonic_ms() >= self->quiet_until_ms) {
        self->quiet_until_ms = monotonic_ms() + REGISTRY_QUIET_MS;
        cli_say("a call to the registry has failed, and is tried again: %s", now->last_error);
    }
    if (now->claims != self->seen.claims) {
        cli_say("the claim on the machine ID was lost, and a new one is made%s%s",
                *now->last_error ? ". The last error: " : "", now->last_error);
        log_machine(gen, "");
    }
}

static void journal_update(journal *self, sleet *gen, const sleet_statistics *now)
{
    bool stopped = now->stalled || now->fence_ns == 0;
    log_steps(self, now);
    log_lag(self, now);
    log_registry(self, gen, now);
    if (stopped != self->stopped)
        cli_say("minting has %s%s", stopped ? "stopped: " : "resumed",
                stopped ? session_trouble(now) : "");
    self->stopped = stopped;
    self->seen = *now;
}

/* ---- The generator --------------------------------------------------------------------------- */

enum { STEP_MS = 100, RETRY_MS = 500, LOOK_PAUSE_MAX_MS = 10000, LEASE_END_MS = 4000 };

typedef struct {
    char text[256];
} layout_options;

typedef struct {
    const cli_arguments *arguments;
    server_config config;
    layout_options layout; /* that cut-overs have put in place of the configured one; or empty */
    sleet *gen;
    sleet_stream *stream;
    int64_t highest_id; /* of all earlier generators */
    bool announced;     /* the coming cut-over is in the log */
    journal journal;
    int64_t next_look_ms, look_pause_ms; /* for the layout that the cut-over leads to */
    service services[2];                 /* the published one, and the next */
    int published;
} supervisor;

typedef struct {
    char text[CLI_OPTIONS_SIZE + 512];
} option_string;

static void publish(supervisor *self, sleet *gen, const char *outage)
{
    service *next = &self->services[self->published ^= 1];
    next->config = self->config;
    next->gen = gen;
    next->stream = gen ? self->stream : NULL;
    snprintf(next->outage, sizeof next->outage, "%s", outage);
    self->highest_id = service_publish(next);
}

static option_string options_of(const server_config *config, const layout_options *layout)
{
    option_string options;
    snprintf(options.text, sizeof options.text, "%s %s", config->options, layout->text);
    return options;
}

/* Moves `layout` on to the one that the registry has after it. Returns 1, 0 if none, or a code. */
static int find_next_layout(const server_config *config, layout_options *layout, sleet_error *error)
{
    sleet_error why;
    layout_options next;
    sleet_registry *registry = sleet_registry_open(options_of(config, layout).text, &why);
    if (!registry && why.code == SLEET_EINVAL) /* registry=none */
        return 0;
    int length = registry ? sleet_registry_next_layout(registry, next.text, sizeof next.text, &why)
                          : why.code;
    sleet_registry_close(registry);
    if (length < 0)
        *error = why;
    if (length > 0)
        *layout = next;
    return length > 0 ? 1 : length;
}

/* Returns `gen`, or closes it. With `share`, it takes an ID to raise the stream above `after`.
 * Other members may have used up the tick, and a short `timeout` is no wish that this fails. */
static sleet *find_stream(supervisor *self, const server_config *config, sleet *gen,
                          sleet_error *error)
{
    int64_t deadline_ms = monotonic_ms() + session_change_patience_ms(config);
    while ((error->code = sleet_stream_find(gen, 0, &self->stream)) != 0 &&
           monotonic_ms() < deadline_ms)
        poll(NULL, 0, 1);
    if (error->code == 0)
        return gen;
    snprintf(error->message, sizeof error->message, "cannot mint above the earlier IDs: %s",
             sleet_strerror(error->code));
    sleet_close(gen);
    return NULL;
}

/* Opens with the first layout from `layout` on whose time is not over. A `limit_ms` of 0
 * or more stands in place of open_timeout. */
static sleet *open_generator(supervisor *self, const server_config *config, layout_options *layout,
                             int64_t limit_ms, sleet_error *error)
{
    for (;;) {
        option_string options = options_of(config, layout);
        size_t used = strlen(options.text);
        char after[32] = "", limit[48] = "";
        if (self->highest_id > 0 && self->highest_id > config->after)
            snprintf(after, sizeof after, "after=%" PRId64, self->highest_id);
        if (limit_ms >= 0)
            snprintf(limit, sizeof limit, "open_timeout=%" PRId64 "ms", limit_ms);
        snprintf(options.text + used, sizeof options.text - used, " %s %s", after, limit);
        sleet *gen = sleet_open(options.text, error);
        if (gen)
            return find_stream(self, config, gen, error);
        if (error->code != SLEET_EEXHAUSTED || find_next_layout(config, layout, error) <= 0)
            return NULL;
    }
}

static void serve_with(supervisor *self, sleet *gen)
{
    self->gen = gen;
    config_describe(&self->config, gen);
    self->announced = false;
    publish(self, gen, "");
    journal_open(&self->journal, gen, self->layout.text);
}

static void close_generator(supervisor *self)
{
    if (!self->gen)
        return;
    publish(self, NULL, "");
    sleet_close(self->gen);
    self->gen = NULL;
}

static void reopen(supervisor *self)
{
    sleet_error error;
    sleet *gen = open_generator(self, &self->config, &self->layout, -1, &error);
    if (gen) {
        serve_with(self, gen);
        return;
    }
    if (!*self->services[self->published].outage) {
        cli_say("cannot mint, and will keep trying: %s", error.message);
        sd_notify(0, "STATUS=cannot open the generator");
    }
    publish(self, NULL, error.message);
}

static int supervisor_open(supervisor *self, const cli_arguments *arguments,
                           const server_config *config)
{
    self->arguments = arguments;
    self->config = *config;
    sleet_error error;
    sleet *gen = open_generator(self, config, &self->layout, -1, &error);
    if (!gen)
        return cli_fail_with(&error);
    serve_with(self, gen);
    return CLI_OK;
}

/* Settings that the new layout cannot take should be heard of before the cut-over. */
static void announce_cut_over(supervisor *self, int64_t remaining_ms)
{
    int64_t cut_over_ms = stopwatch_wall_ns() / MILLISECOND + remaining_ms;
    const sleet_layout_info *info = sleet_layout_describe(sleet_layout_of(self->gen));
    sleet_error error;
    layout_options next = self->layout;
    if (self->announced || info->end_ms - cut_over_ms < 24 * 3600 * 1000 ||
        monotonic_ms() < self->next_look_ms)
        return;
    /* The migration may be unfinished, for a moment or for good, or the registry out of reach. */
    if (find_next_layout(&self->config, &next, &error) <= 0) {
        self->look_pause_ms += self->look_pause_ms < LOOK_PAUSE_MAX_MS ? STEP_MS : 0;
        self->next_look_ms = monotonic_ms() + self->look_pause_ms;
        return;
    }
    self->announced = true;
    self->look_pause_ms = 0;
    cli_say("the registry moves to %s in %s", next.text,
            cli_spell_duration((double)remaining_ms / 1e3).text);
    sleet *plan = sleet_inspect(options_of(&self->config, &next).text, &error);
    if (!plan)
        cli_say("minting will stop then, unless the settings are changed: %s", error.message);
    sleet_close(plan);
}

/* Follows a cut-over, and opens the generator again if there is none. Returns the milliseconds
 * until it is next due. */
static int64_t supervisor_step(supervisor *self)
{
    if (!self->gen) {
        reopen(self);
        return self->gen ? 0 : RETRY_MS;
    }
    sleet_statistics now;
    if (sleet_stats(self->gen, &now, sizeof now) != 0)
        return STEP_MS;
    announce_cut_over(self, now.remaining_ms);
    if (now.remaining_ms > 0 ||
        sleet_stream_try_next(self->gen, self->stream) != SLEET_EEXHAUSTED) {
        journal_update(&self->journal, self->gen, &now);
        return now.remaining_ms < STEP_MS ? now.remaining_ms + 1 : STEP_MS;
    }
    close_generator(self);
    /* If this fails, opening finds the old layout exhausted and looks again. */
    find_next_layout(&self->config, &self->layout, &(sleet_error){0});
    reopen(self);
    return self->gen ? 0 : RETRY_MS;
}

/* Moves `layout` past the cut-overs that are over. Returns 0 or a code. */
static int pass_cut_overs(const server_config *config, layout_options *layout, sleet_error *error)
{
    for (;;) {
        int64_t from_ms, until_ms;
        sleet_registry *registry = sleet_registry_open(options_of(config, layout).text, error);
        if (!registry)
            return error->code;
        int status = sleet_registry_span(registry, &from_ms, &until_ms, error);
        sleet_registry_close(registry);
        if (status != 0 || until_ms > stopwatch_wall_ns() / MILLISECOND)
            return status;
        status = find_next_layout(config, layout, error);
        if (status <= 0)
            return status;
    }
}

static bool may_want_same_machine(const server_config *old, const server_config *fresh)
{
    return (fresh->datacenter < 0 || fresh->datacenter == old->datacenter) &&
           (fresh->machine < 0 || (fresh->machine < old->machine + old->machines &&
                                   old->machine < fresh->machine + fresh->machines));
}

/* How long the new generator of a reload may take to open. */
static int64_t open_limit_ms(const server_config *old, const server_config *fresh)
{
    /* With `share`, closing leaves the machine ID reserved for up to a window, and a lease ends a
     * little later. Only the old segment can use that time, and new options may have replaced it,
     * so going back to the old settings would be no quicker. */
    if (old->shared_window_ms && may_want_same_machine(old, fresh))
        return old->shared_window_ms + LEASE_END_MS + fresh->tick_ms;
    /* Half of the parked requests' patience is kept for going back. */
    return session_change_patience_ms(old) / 2 + fresh->tick_ms;
}

static int replace_generator(supervisor *self, const server_config *fresh)
{
    /* This also tries a remote registry while the old generator still serves, as a wrong address
     * takes seconds to fail. A directory need not exist yet. */
    sleet_error error;
    layout_options layout = {""};
    if (pass_cut_overs(fresh, &layout, &error) != 0 && fresh->has_remote_registry)
        return cli_fail_with(&error);

    int64_t limit_ms =
        self->gen && !fresh->has_open_timeout ? open_limit_ms(&self->config, fresh) : -1;
    close_generator(self);
    sleet *gen = open_generator(self, fresh, &layout, limit_ms, &error);
    if (!gen) {
        cli_say("%s", error.message);
        reopen(self);
        return CLI_FAILED;
    }
    self->config = *fresh;
    self->layout = layout;
    serve_with(self, gen);
    return CLI_OK;
}

static int reload(supervisor *self)
{
    server_config fresh;
    if (config_load(&fresh, self->arguments) != CLI_OK)
        return CLI_FAILED;
    const char *fixed = config_fixed_change(&self->config, &fresh);
    if (fixed)
        return cli_fail(CLI_FAILED, "a change of %s needs a restart", fixed);
    fresh.workers = self->config.workers;
    if (!self->gen || strcmp(fresh.options, self->config.options) != 0)
        return replace_generator(self, &fresh);
    config_describe(&fresh, self->gen);
    self->config = fresh;
    publish(self, self->gen, "");
    return CLI_OK;
}

/* Reads the settings again. If they cannot serve, it reports that and keeps the old ones. */
static void supervisor_reload(supervisor *self)
{
    sd_notify(0, "RELOADING=1");
    bool done = reload(self) == CLI_OK;
    count_up(&counter_sets[COUNTERS_OF_SUPERVISOR], done ? COUNT_RELOADS : COUNT_RELOAD_FAILURES,
             1);
    cli_say(done ? "reloaded" : "not reloaded: the old settings stay");
    sd_notify(0, "READY=1");
}

static void supervise_until_stopped(supervisor *self, const sigset_t *signals)
{
    for (;;) {
        int64_t due_ms = supervisor_step(self);
        struct timespec nap = {due_ms / 1000, due_ms % 1000 * 1000000};
        int caught = sigtimedwait(signals, NULL, &nap);
        if (caught == SIGHUP)
            supervisor_reload(self);
        else if (caught > 0)
            return;
    }
}

int supervisor_serve(const cli_arguments *arguments, const server_config *config)
{
    /* Before any thread starts, so that all inherit the mask. */
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);

    static supervisor control;
    static acceptor network;
    /* Listening comes first: a port that is taken should leave no trace in the registry. */
    int status = acceptor_listen(&network, config);
    if (status == CLI_OK)
        status = supervisor_open(&control, arguments, config);
    if (status == CLI_OK)
        status = acceptor_start(&network, config->workers);
    if (status == CLI_OK) {
        cli_say("ready");
        sd_notify(0, "READY=1");
        supervise_until_stopped(&control, &signals);
        cli_say("stopping");
        sd_notify(0, "STOPPING=1");
    }
    acceptor_close(&network);
    close_generator(&control);
    return status;
}
