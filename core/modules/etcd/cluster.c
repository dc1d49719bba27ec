#include "cluster.h"

#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <time.h>

#include "base/common.h"
#include "base/error.h"

enum { ATTEMPTS_MAX = 12, UNDECIDED = 1 };

typedef struct {
    etcd_attempt attempts[ATTEMPTS_MAX];
    unsigned started;
    unsigned unusable; /* a bit for each endpoint */
    int64_t next_start_ns;
    int64_t pause_ns;
    sleet_error last_failure;
} etcd_race;

static CURLcode curl_status;

static void start_curl(void)
{
    curl_status = curl_global_init(CURL_GLOBAL_DEFAULT);
}

int sleet_etcd_open_cluster(const sleet_store_settings *settings, etcd_cluster *cluster,
                            sleet_error *error)
{
    int status = sleet_etcd_parse_address(settings->address, &cluster->address, error);
    if (status == 0)
        status = sleet_etcd_load_credentials(settings, cluster->address.tls, &cluster->credentials,
                                             error);
    if (status != 0)
        return status;

    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_curl);
    cluster->pool = curl_status == CURLE_OK ? curl_multi_init() : NULL;
    if (!cluster->pool)
        return sleet_fail(error, SLEET_EIO, "cannot start libcurl");
    /* Every idle connection that an outage has killed in silence would cost a turn to find out. */
    curl_multi_setopt(cluster->pool, CURLMOPT_MAXCONNECTS, 1L);
    return 0;
}

/* Before 7.87, libcurl lets TLS write to a closed socket in a way that raises SIGPIPE. */
static sigset_t block_broken_pipe(void)
{
    sigset_t broken_pipe, before;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
    return before;
}

static void restore_signals(const sigset_t *before)
{
    if (sigismember(before, SIGPIPE))
        return;
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

void sleet_etcd_close_cluster(etcd_cluster *cluster)
{
    sigset_t signals = block_broken_pipe();
    if (cluster->pool)
        curl_multi_cleanup(cluster->pool);
    restore_signals(&signals);
    sleet_etcd_drop_credentials(&cluster->credentials);
}

static int64_t monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SLEET_SECOND_NS + now.tv_nsec;
}

void sleet_etcd_allow(etcd_cluster *cluster, int64_t allowed_ns, int64_t patience_ns)
{
    cluster->allowed_ns = allowed_ns;
    cluster->deadline_ns = monotonic_ns() + allowed_ns;
    cluster->patience_ns = patience_ns;
}

static etcd_attempt *find_attempt(etcd_race *race, const CURL *handle)
{
    for (unsigned i = 0; i < ATTEMPTS_MAX; i++)
        if (race->attempts[i].handle == handle)
            return &race->attempts[i];
    return NULL;
}

static void move_on(etcd_cluster *cluster)
{
    cluster->current = (cluster->current + 1) % cluster->address.endpoint_count;
}

static bool start_next(etcd_cluster *cluster, etcd_race *race, const etcd_request *request)
{
    race->next_start_ns = monotonic_ns() + cluster->patience_ns;
    etcd_attempt *unused = find_attempt(race, NULL);
    if (!unused)
        return true;
    if (race->started++ > 0)
        move_on(cluster);
    return sleet_etcd_start_attempt(unused, cluster->pool, &cluster->address, cluster->current,
                                    &cluster->credentials, request);
}

/* An untried endpoint is asked at once. After that the pauses double, and the clock's low digits
 * keep a fleet from coming back in step. */
static void back_off(const etcd_cluster *cluster, etcd_race *race)
{
    int64_t now_ns = monotonic_ns();
    if (race->started >= cluster->address.endpoint_count)
        race->pause_ns =
            sleet_min(sleet_max(2 * race->pause_ns, 10 * SLEET_MS_NS), cluster->patience_ns / 4);
    int64_t pause_ns = race->pause_ns - now_ns % (race->pause_ns / 2 + 1);
    race->next_start_ns = sleet_min(race->next_start_ns, now_ns + pause_ns);
}

static int take_finished(etcd_cluster *cluster, etcd_race *race, etcd_reply *reply)
{
    int left;
    for (const CURLMsg *news; (news = curl_multi_info_read(cluster->pool, &left));) {
        etcd_attempt *attempt = find_attempt(race, news->easy_handle);
        unsigned endpoint = attempt->endpoint;
        etcd_verdict verdict = sleet_etcd_judge_attempt(attempt, news->data.result, reply);
        sleet_etcd_end_attempt(attempt, cluster->pool);
        if (verdict == ETCD_ANSWERED) {
            cluster->current = endpoint;
            return 0;
        }
        sleet_set_error(&race->last_failure, SLEET_EIO, "etcd at %.80s: %s",
                        cluster->address.endpoints[endpoint], reply->reason);
        race->unusable &= ~(1U << endpoint);
        race->unusable |= (verdict == ETCD_UNUSABLE ? 1U : 0U) << endpoint;
        if (race->unusable == (1U << cluster->address.endpoint_count) - 1)
            return SLEET_EIO;
        back_off(cluster, race);
    }
    return UNDECIDED;
}

static int run_race(etcd_cluster *cluster, etcd_race *race, const etcd_request *request,
                    etcd_reply *reply)
{
    while (monotonic_ns() < cluster->deadline_ns) {
        if (monotonic_ns() >= race->next_start_ns && !start_next(cluster, race, request))
            return sleet_fail(&race->last_failure, SLEET_EIO, "libcurl cannot start a request");
        int64_t wait_ns = sleet_min(race->next_start_ns, cluster->deadline_ns) - monotonic_ns();
        int wait_ms = (int)(sleet_max(wait_ns, 0) / SLEET_MS_NS) + 1;
        int running;
        CURLMcode code = curl_multi_poll(cluster->pool, NULL, 0, wait_ms, NULL);
        if (code == CURLM_OK)
            code = curl_multi_perform(cluster->pool, &running);
        if (code != CURLM_OK)
            return sleet_fail(&race->last_failure, SLEET_EIO, "libcurl: %s",
                              curl_multi_strerror(code));
        int status = take_finished(cluster, race, reply);
        if (status != UNDECIDED)
            return status;
    }
    return SLEET_EIO;
}

int sleet_etcd_ask(etcd_cluster *cluster, const etcd_request *request, etcd_reply *reply,
                   sleet_error *error)
{
    etcd_race race = {0};
    sleet_set_error(&race.last_failure, SLEET_EIO, "etcd at %.80s%s: no answer in %" PRId64 " ms",
                    cluster->address.endpoints[cluster->current],
                    cluster->address.endpoint_count > 1 ? " and the other endpoints" : "",
                    cluster->allowed_ns / SLEET_MS_NS);

    sigset_t signals = block_broken_pipe();
    int status = run_race(cluster, &race, request, reply);
    for (unsigned i = 0; i < ATTEMPTS_MAX; i++)
        sleet_etcd_end_attempt(&race.attempts[i], cluster->pool);
    restore_signals(&signals);
    if (status == 0)
        return 0;
    /* Or the next call would spend its first turn where this one spent its last. */
    if (race.started > 0)
        move_on(cluster);
    return sleet_fail(error, SLEET_EIO, "%s", race.last_failure.message);
}
