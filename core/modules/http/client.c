#include "client.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "attempt.h"
#include "base/common.h"
#include "base/error.h"

enum { ATTEMPTS_MAX = 12, UNDECIDED = 1, LOOKUP_POLL_MS = 2 };

typedef struct {
    const http_request *request;
    http_attempt attempts[ATTEMPTS_MAX];
    unsigned started;
    unsigned unusable; /* a bit for each endpoint */
    bool looking_up;
    int64_t next_start_ns;
    int64_t pause_ns;
    sleet_error last_failure;
} http_race;

static CURLcode curl_status;

static void start_libraries(void)
{
    curl_status = curl_global_init(CURL_GLOBAL_DEFAULT);
    json_object_seed(0); /* left to its first object, this too would open a file and take a lock */
}

int sleet_http_open(http_client *client, const char *service, const sleet_store_settings *settings,
                    sleet_error *error)
{
    client->service = service;
    client->guard = (sleet_guard){.reserve_stdio_fds = settings->reserve_stdio_fds,
                                  .release_stdio_fds = settings->release_stdio_fds};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    sleet_guard_enter(&client->guard);
    pthread_once(&once, start_libraries);
    sleet_guard_leave(&client->guard);
    return curl_status == CURLE_OK ? 0 : sleet_fail(error, SLEET_EIO, "cannot start libcurl");
}

void sleet_http_close(http_client *client)
{
    if (client->pool) {
        sleet_guard_enter(&client->guard);
        sleet_http_close_pool(client->pool);
        client->pool = NULL;
        sleet_guard_leave(&client->guard);
    }
    for (unsigned i = 0; i < client->endpoint_count; i++)
        sleet_endpoint_close(&client->endpoints[i]);
    sleet_http_drop_file(&client->ca);
    sleet_http_drop_file(&client->certificate);
    sleet_http_drop_file(&client->key);
}

/* libcurl's clean-up would end the parent's TLS session. */
void sleet_http_abandon(http_client *client)
{
    if (client->pool)
        sleet_http_abandon_pool(client->pool);
    client->pool = NULL;
}

static int64_t monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SLEET_SECOND_NS + now.tv_nsec;
}

void sleet_http_allow(http_client *client, sleet_time_limit limit)
{
    client->limit = limit;
    client->deadline_ns = monotonic_ns() + limit.allowed_ns;
}

static int fail_at(const http_client *client, unsigned endpoint, const char *reason,
                   sleet_error *error)
{
    return sleet_fail(error, SLEET_EIO, "%s at %.80s: %s", client->service,
                      client->endpoints[endpoint].name, reason);
}

int sleet_http_refused(const http_client *client, const char *reason, sleet_error *error)
{
    return fail_at(client, client->current, reason, error);
}

/* The endpoint that is left may have failed because its name has moved. */
static void move_on(http_client *client)
{
    sleet_endpoint_look_up(&client->endpoints[client->current]);
    client->current = (client->current + 1) % client->endpoint_count;
}

static void end_attempts(http_client *client, http_race *race)
{
    if (client->pool && !sleet_http_is_intact(client->pool))
        sleet_http_abandon(client);
    for (unsigned i = 0; i < ATTEMPTS_MAX; i++)
        sleet_http_end_attempt(&race->attempts[i], client->pool);
}

static void start_next(http_client *client, http_race *race)
{
    race->next_start_ns = monotonic_ns() + client->limit.patience_ns;
    for (unsigned i = 0; i < ATTEMPTS_MAX; i++) {
        if (race->attempts[i].in_use)
            continue;
        if (race->started++ > 0)
            move_on(client);
        client->unheard++;
        race->attempts[i] = (http_attempt){.in_use = true, .endpoint = client->current};
        return;
    }
}

/* An untried endpoint is asked at once. After that the pauses double, and the clock's low digits
 * keep a fleet from coming back in step. */
static void back_off(http_client *client, http_race *race, int64_t asked_ns)
{
    int64_t now_ns = monotonic_ns();
    if (race->started >= client->endpoint_count)
        race->pause_ns = sleet_min(sleet_max(2 * race->pause_ns, 10 * SLEET_MS_NS),
                                   client->limit.patience_ns / 4);
    int64_t pause_ns = race->pause_ns - now_ns % (race->pause_ns / 2 + 1);
    race->next_start_ns = sleet_min(race->next_start_ns, now_ns + pause_ns);
    /* A server that asks for a longer pause would cost a holder its claim. */
    if (client->limit.is_urgent)
        asked_ns = sleet_min(asked_ns, client->limit.patience_ns);
    if (asked_ns > 0)
        race->next_start_ns = client->not_before_ns = now_ns + asked_ns + now_ns % (asked_ns / 8);
}

static int settle(http_client *client, http_race *race, http_attempt *attempt, http_verdict verdict,
                  int64_t asked_ns, const char *reason)
{
    unsigned endpoint = attempt->endpoint;
    sleet_http_end_attempt(attempt, client->pool);
    if (verdict == HTTP_ANSWERED) {
        client->current = endpoint;
        return 0;
    }
    fail_at(client, endpoint, reason, &race->last_failure);
    race->unusable &= ~(1U << endpoint);
    race->unusable |= (verdict == HTTP_UNUSABLE ? 1U : 0U) << endpoint;
    if (race->unusable == (1U << client->endpoint_count) - 1)
        return SLEET_EIO;
    back_off(client, race, asked_ns);
    return UNDECIDED;
}

/* Sends the attempts whose addresses have become known. */
static int send_ready(http_client *client, http_race *race)
{
    race->looking_up = false;
    int status = UNDECIDED;
    for (unsigned i = 0; i < ATTEMPTS_MAX && status == UNDECIDED; i++) {
        http_attempt *attempt = &race->attempts[i];
        const char *addresses, *failure;
        if (!attempt->in_use || attempt->handle)
            continue;
        if (!sleet_endpoint_addresses(&client->endpoints[attempt->endpoint], &addresses,
                                      &failure)) {
            race->looking_up = true;
        } else if (failure) {
            char reason[HTTP_REASON_SIZE];
            snprintf(reason, sizeof reason, "cannot resolve its name: %s", failure);
            status = settle(client, race, attempt, HTTP_UNUSABLE, 0, reason);
        } else if (!sleet_http_send_attempt(attempt, client, addresses, race->request)) {
            status = sleet_fail(&race->last_failure, SLEET_EIO, "libcurl cannot start a request");
        }
    }
    return status;
}

static int take_finished(http_client *client, http_race *race)
{
    int status = UNDECIDED, left;
    const CURLMsg *news;
    while (status == UNDECIDED && (news = curl_multi_info_read(client->pool->multi, &left))) {
        http_attempt *attempt = race->attempts;
        while (attempt->handle != news->easy_handle)
            attempt++;
        int64_t asked_ns;
        char reason[HTTP_REASON_SIZE] = "";
        http_verdict verdict =
            sleet_http_judge_attempt(attempt, news->data.result, race->request, &asked_ns, reason);
        /* libcurl repeats a request by itself, on a new connection, if the old one breaks. */
        long connections = 1;
        curl_easy_getinfo(attempt->handle, CURLINFO_NUM_CONNECTS, &connections);
        client->unheard -= verdict == HTTP_ANSWERED && connections == 0;
        status = settle(client, race, attempt, verdict, asked_ns, reason);
    }
    return status;
}

/* Does all that can be done without waiting. */
static int step(http_client *client, http_race *race)
{
    if (client->pool && !sleet_http_is_intact(client->pool)) {
        end_attempts(client, race);
        race->started = 0;
        race->next_start_ns = client->not_before_ns;
    }
    if (!client->pool && !(client->pool = sleet_http_open_pool()))
        return sleet_fail(&race->last_failure, SLEET_EIO, "libcurl lacks memory or descriptors");
    if (monotonic_ns() >= race->next_start_ns)
        start_next(client, race);
    int status = send_ready(client, race), running;
    if (status != UNDECIDED)
        return status;
    CURLMcode code = curl_multi_perform(client->pool->multi, &running);
    if (code != CURLM_OK)
        return sleet_fail(&race->last_failure, SLEET_EIO, "libcurl: %s", curl_multi_strerror(code));
    return take_finished(client, race);
}

/* Outside the guard: curl_multi_wait takes no lock and, unlike curl_multi_poll, reads no
 * descriptor. It sleeps only if it has one to watch. */
static void await_news(const http_client *client, const http_race *race)
{
    int64_t wait_ns = sleet_min(race->next_start_ns, client->deadline_ns) - monotonic_ns();
    int64_t wait_ms = sleet_max(wait_ns, 0) / SLEET_MS_NS + 1;
    if (race->looking_up)
        wait_ms = sleet_min(wait_ms, LOOKUP_POLL_MS);
    struct curl_waitfd none = {.fd = CURL_SOCKET_BAD};
    curl_multi_wait(client->pool->multi, &none, 1, (int)wait_ms, NULL);
}

static int run_race(http_client *client, http_race *race)
{
    int status = UNDECIDED;
    while (status == UNDECIDED && monotonic_ns() < client->deadline_ns) {
        sleet_guard_enter(&client->guard);
        status = step(client, race);
        sleet_guard_leave(&client->guard);
        if (status == UNDECIDED)
            await_news(client, race);
    }
    sleet_guard_enter(&client->guard);
    end_attempts(client, race);
    sleet_guard_leave(&client->guard);
    return status;
}

int sleet_http_ask(http_client *client, http_request request, sleet_error *error)
{
    sleet_http_reload_file(&client->guard, &client->ca);
    sleet_http_reload_file(&client->guard, &client->certificate);
    sleet_http_reload_file(&client->guard, &client->key);

    http_race race = {.request = &request, .next_start_ns = client->not_before_ns};
    if (client->not_before_ns >= client->deadline_ns)
        return sleet_http_refused(client, "it is overloaded, and has asked for a pause", error);
    if (run_race(client, &race) == 0)
        return 0;
    if (!race.last_failure.code)
        sleet_set_error(&race.last_failure, SLEET_EIO,
                        "%s at %.80s%s: no answer in %" PRId64 " ms%s", client->service,
                        client->endpoints[client->current].name,
                        client->endpoint_count > 1 ? " and the other endpoints" : "",
                        client->limit.allowed_ns / SLEET_MS_NS,
                        race.looking_up ? ": the look-up of its name hangs" : "");
    /* The next call should not begin with the endpoint that has just failed. */
    if (race.started > 0)
        move_on(client);
    return sleet_fail(error, SLEET_EIO, "%s", race.last_failure.message);
}

int sleet_http_ask_json(http_client *client, http_request request, const json_t *body,
                        sleet_error *error)
{
    struct curl_slist no_expect = {"Expect:", (struct curl_slist *)request.headers};
    struct curl_slist accept = {"Accept: application/json", &no_expect};
    request.headers = &(struct curl_slist){"Content-Type: application/json", &accept};
    if (!body)
        return sleet_http_ask(client, request, error);

    /* Into a buffer of our own: the program may have given Jansson another allocator. */
    size_t length = json_dumpb(body, NULL, 0, JSON_COMPACT);
    char *text = length ? calloc(length + 1, 1) : NULL;
    request.body = text;
    int status = text && json_dumpb(body, text, length, JSON_COMPACT) == length
                     ? sleet_http_ask(client, request, error)
                     : sleet_fail(error, SLEET_EIO, "out of memory");
    sleet_http_drop_secret(text);
    return status;
}
