#include "protocol/session.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The IDs that all workers' parked requests ask for: the small ones, and the large. It is only an
 * estimate of the wait, so nothing is ordered by it. */
static _Atomic int64_t backlogs[2];

static _Atomic int64_t *backlog_for(size_t count)
{
    return &backlogs[count > SMALL_BATCH_MAX];
}

static void drop_ids(batch *taken)
{
    if (taken->ids != &taken->first)
        free(taken->ids);
    if (taken->wanted)
        atomic_fetch_sub_explicit(backlog_for(taken->wanted), (int64_t)taken->wanted,
                                  memory_order_relaxed);
    taken->ids = NULL;
    taken->count = taken->wanted = 0;
}

ssize_t session_answer(session *client, protocol_kind kind, const char *data, size_t length)
{
    length = length < REQUEST_MAX ? length : REQUEST_MAX;
    ssize_t used = (kind == PROTOCOL_HTTP ? http_answer : resp_answer)(client, data, length);
    if (used > 0) {
        count_up(client->context->counters,
                 kind == PROTOCOL_HTTP ? COUNT_HTTP_REQUESTS : COUNT_RESP_REQUESTS, 1);
        drop_ids(&client->batch);
    }
    return used;
}

void session_end(session *client)
{
    drop_ids(&client->batch);
    free(client->transaction);
    client->transaction = NULL;
}

int64_t session_change_patience_ms(const server_config *config)
{
    /* A short `timeout` is no wish that reloads fail; and opening waits for a tick to pass. */
    return (config->timeout_ms > 2000 ? config->timeout_ms : 2000) + 2 * config->tick_ms;
}

const char *session_trouble(const sleet_statistics *statistics)
{
    if (statistics->stalled)
        return "the wall clock has stepped by more than max-skew; correct the clock, or restart "
               "the server if its new time is right";
    return *statistics->last_error ? statistics->last_error
                                   : "the registry is slow to answer; minting resumes when it does";
}

/* Returns 0 once the batch is full, or what stands in the way. */
static int fill(session *client, size_t count)
{
    context *shared = client->context;
    batch *taken = &client->batch;
    const service *now = shared->service;
    if (!now->gen)
        return SLEET_EAGAIN;
    /* No room is made before the first ID, so that a crowd of parked requests takes no memory. */
    if (taken->count == 0 && count > 0) {
        int64_t id = sleet_stream_try_next(now->gen, now->stream);
        if (id < 0)
            return (int)id;
        taken->ids = count == 1 ? &taken->first : malloc(count * sizeof id);
        if (!taken->ids) {
            client->output.failed = true;
            return SLEET_EIO;
        }
        shared->highest_id = taken->ids[taken->count++] = id;
    }
    if (taken->count == count)
        return 0;
    int64_t got = sleet_stream_try_next_batch(now->gen, now->stream, taken->ids + taken->count,
                                              count - taken->count);
    if (got < 0)
        return (int)got;
    taken->count += (size_t)got;
    shared->highest_id = taken->ids[taken->count - 1];
    return taken->count == count ? 0 : SLEET_EAGAIN;
}

/* Whether the layout has enough IDs within `timeout` for this request and those ahead of it. While
 * the generator is replaced, they may wait for longer than that. */
static bool has_a_chance(const service *now, size_t count)
{
    const server_config *config = &now->config;
    int64_t ids = atomic_load_explicit(backlog_for(count), memory_order_relaxed) + (int64_t)count;
    return !now->gen || ids <= config->ids_per_tick ||
           (ids - 1) / config->ids_per_tick <= config->timeout_ms / config->tick_ms + 1;
}

static mint_result fail(session *client, int code)
{
    context *shared = client->context;
    const service *now = shared->service;
    const char *cause = sleet_strerror(code);
    sleet_statistics statistics;
    if (!now->gen) {
        cause = *now->outage ? now->outage : "the generator is being replaced; try again";
    } else if (code != SLEET_EEXHAUSTED &&
               sleet_stats(now->gen, &statistics, sizeof statistics) == 0 &&
               (statistics.stalled || statistics.fence_ns == 0)) {
        cause = session_trouble(&statistics);
    } else if (code == SLEET_EAGAIN) {
        cause = "IDs are asked for faster than the layout gives them; try again later, or raise "
                "the server's machines or timeout";
        count_up(shared->counters, COUNT_REFUSED_OVERLOAD, 1);
        client->met_overload = true;
    }
    count_up(shared->counters, COUNT_UNAVAILABLE, 1);
    snprintf(shared->reason, sizeof shared->reason, "cannot mint: %s", cause);
    /* It may quote a path, and must stay one line of valid text in every protocol. */
    for (char *letter = shared->reason; *letter; letter++)
        if (*letter < ' ' || *letter > '~')
            *letter = '?';
    return MINT_FAILED;
}

mint_result session_mint(session *client, size_t count, int64_t patience_ms)
{
    context *shared = client->context;
    const service *now = shared->service;
    batch *taken = &client->batch;
    if (!taken->wanted && !has_a_chance(now, count))
        return fail(client, SLEET_EAGAIN);
    size_t had = taken->count;
    bool queues = shared->others_wait && patience_ms > 0 && count > 0;
    int code = queues ? SLEET_EAGAIN : fill(client, count);
    if (code == 0) {
        count_up(shared->counters, COUNT_IDS, count);
        taken->since_ms = 0;
        taken->saw_change = false;
        return MINT_DONE;
    }

    /* A request that has begun is finished, or its IDs would be wasted when they are scarcest.
     * After a failure the time stays, so that the requests pipelined behind do not each wait. */
    if (!taken->since_ms || taken->count > had)
        taken->since_ms = shared->now_ms;
    taken->saw_change |= code == SLEET_EEXHAUSTED || (!now->gen && !*now->outage);
    if (taken->saw_change)
        patience_ms = session_change_patience_ms(&now->config) + now->config.shared_window_ms;
    taken->deadline_ms = taken->since_ms + patience_ms;
    if (shared->now_ms >= taken->deadline_ms)
        return fail(client, code);
    if (!taken->wanted) {
        count_up(shared->counters, COUNT_PARKED, 1);
        atomic_fetch_add_explicit(backlog_for(count), (int64_t)count, memory_order_relaxed);
        taken->wanted = count;
    }
    return MINT_PARKED;
}

bool session_token_matches(const session *client, const char *given, size_t length)
{
    const char *token = client->context->service->config.token;
    if (length > TOKEN_MAX)
        return false;
    /* The buffer is zeros past the token, so neither its length nor its bytes steer the loop. */
    volatile unsigned difference = (unsigned char)token[length];
    for (size_t i = 0; i < length; i++)
        difference |= (unsigned char)(token[i] ^ given[i]) | (unsigned)!given[i];
    return difference == 0;
}

size_t session_read_count(session *client, const char *text, size_t length)
{
    context *shared = client->context;
    int64_t most = shared->service->config.max_batch, count = 0;
    for (size_t i = 0; i < length && count <= most; i++)
        count = text[i] >= '0' && text[i] <= '9' ? count * 10 + text[i] - '0' : most + 1;
    if (count >= 1 && count <= most)
        return (size_t)count;
    snprintf(shared->reason, sizeof shared->reason,
             "n must be a whole number from 1 to %" PRId64 " (max-batch)", most);
    return 0;
}
