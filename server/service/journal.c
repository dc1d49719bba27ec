#include "service/supervisor.h"

#include <inttypes.h>
#include <stdlib.h>
#include <systemd/sd-daemon.h>

#include "common/report.h"
#include "common/stopwatch.h"
#include "protocol/session.h"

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

void journal_open(journal *self, sleet *gen, const char *new_layout)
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

void journal_update(journal *self, sleet *gen, const sleet_statistics *now)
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
