#include "mint/refusal.h"

#include <inttypes.h>

#include "base/error.h"
#include "ids/spell.h"
#include "mint/thread_cache.h"

enum { NO_CAUSE, TIME_AHEAD, ID_AHEAD, DAMAGED };

/* Whether the caller's time or ID is further ahead than a call may wait. While the generator's
 * clock is stalled, that is to blame. */
static sleet_refusal judge(const sleet_minter *minter, const sleet_request *request,
                           const sleet_moment *moment)
{
    const sleet_layout *layout = &minter->options->layout;
    bool is_time = request->at_ns != SLEET_NOW;
    uint64_t given = is_time ? (uint64_t)request->at_ns : request->after;
    int64_t tick = is_time ? sleet_layout_tick_at(layout, request->at_ns / SLEET_MS_NS)
                           : (int64_t)(given >> minter->lanes.geometry.time_shift);
    if (moment->fence.refusal || moment->tick < 0 || tick - 1 <= moment->tick)
        return (sleet_refusal){0};
    sleet_wide ahead_ns =
        (sleet_wide)(uint64_t)(tick - 1 - moment->tick) * (uint64_t)minter->tick_ns +
        (uint64_t)moment->left_ns;
    if (ahead_ns <= (uint64_t)minter->options->timeout_ns)
        return (sleet_refusal){0};
    uint64_t ahead_ms =
        ahead_ns >> 64 ? UINT64_MAX / SLEET_MS_NS : (uint64_t)ahead_ns / SLEET_MS_NS;
    return (sleet_refusal){is_time ? TIME_AHEAD : ID_AHEAD, given, .ahead_ms = ahead_ms};
}

static int explain(const sleet_minter *minter, const sleet_refusal *refusal, sleet_error *error)
{
    if (refusal->cause == DAMAGED)
        return sleet_fail(error, SLEET_EIO,
                          "the generator's memory is damaged, probably by a stray write; close it, "
                          "in every process that shares it, and open it again");
    bool is_time = refusal->cause == TIME_AHEAD;
    sleet_keeper_state state;
    sleet_latch_read(minter->latch, &state, sizeof state);
    const char *advice =
        state.timeline.behind_since_ns
            ? "the wall clock has stepped forward, and the generator has not followed it yet"
        : is_time
            ? "check that it is Unix nanoseconds in UTC, not TAI or local time"
            : "check that it has this layout and epoch, and the clock of the host that made it";
    return sleet_fail(error, SLEET_ECLOCK,
                      "the %s that the caller gave, %" PRIu64
                      ", is %s ahead of the generator's clock, and "
                      "timeout is %s; %s",
                      is_time ? "time" : "ID", refusal->given,
                      sleet_spell_duration((int64_t)refusal->ahead_ms).text,
                      sleet_spell_duration(minter->options->timeout_ns / SLEET_MS_NS).text, advice);
}

/* Two threads may write at once, and leave a mix of their numbers: it is only a message. */
static void note(sleet_minter *minter, sleet_refusal refusal)
{
    sleet_refusal *noted = &minter->process->refusal;
    if (refusal.cause != NO_CAUSE) {
        sleet_keeper_state state;
        sleet_latch_read(minter->latch, &state, sizeof state);
        sleet_arch_store(&noted->registry_errors, state.registry_errors);
        sleet_arch_store(&noted->given, refusal.given);
        sleet_arch_store(&noted->ahead_ms, refusal.ahead_ms);
    }
    if (sleet_arch_load(&noted->cause) != refusal.cause)
        sleet_arch_store(&noted->cause, refusal.cause);
}

int sleet_refuse_as_damaged(sleet_minter *minter)
{
    note(minter, (sleet_refusal){.cause = DAMAGED});
    return SLEET_EIO;
}

int sleet_refuse(sleet_minter *minter, int code, const sleet_request *request,
                 const sleet_moment *moment)
{
    if (code == SLEET_EIO)
        return sleet_refuse_as_damaged(minter);
    sleet_refusal refusal =
        code == SLEET_EFORKED ? (sleet_refusal){0} : judge(minter, request, moment);
    if (refusal.cause == NO_CAUSE && code == SLEET_EAGAIN)
        return code;
    note(minter, refusal);
    /* A caller that tried again on SLEET_EAGAIN would do so for as long as its time is ahead. */
    return code == SLEET_EAGAIN ? SLEET_ECLOCK : code;
}

bool sleet_report_refusal(const sleet_minter *minter, sleet_statistics *statistics)
{
    const sleet_refusal *noted = &minter->process->refusal;
    sleet_refusal refusal = {sleet_arch_load(&noted->cause), sleet_arch_load(&noted->given),
                             sleet_arch_load(&noted->ahead_ms),
                             sleet_arch_load(&noted->registry_errors)};
    if (refusal.cause == NO_CAUSE || statistics->stalled ||
        refusal.registry_errors != statistics->registry_errors)
        return false;
    sleet_error error;
    (void)explain(minter, &refusal, &error);
    snprintf(statistics->last_error, sizeof statistics->last_error, "%s", error.message);
    return true;
}

static int check(sleet *gen, int64_t given, sleet_request request, sleet_error *error)
{
    sleet_minter *minter = sleet_minter_of(gen);
    int status = given < 0 ? SLEET_EINVAL : sleet_prepare_process(minter);
    if (status != 0)
        return sleet_fail(error, status, "%s",
                          given < 0 ? "a time or an ID cannot be negative"
                                    : sleet_strerror(status));
    if (!minter->latch) /* a manual clock follows its caller */
        return 0;
    sleet_moment moment;
    sleet_read_moment(minter, (sleet_reading){.cpu = UINT32_MAX}, &moment);
    sleet_refusal refusal = judge(minter, &request, &moment);
    return refusal.cause == NO_CAUSE ? 0 : explain(minter, &refusal, error);
}

int sleet_check_time(sleet *gen, int64_t unix_ns, sleet_error *error)
{
    return check(gen, unix_ns, (sleet_request){.at_ns = unix_ns}, error);
}

int sleet_check_id(sleet *gen, int64_t id, sleet_error *error)
{
    return check(gen, id, (sleet_request){.after = (uint64_t)id, .at_ns = SLEET_NOW}, error);
}
