/* Holding machine IDs. A claim is a lease with a claim key for each machine ID; while the keys are
 * on that lease, nobody else has had them. */
#include <inttypes.h>

#include "base/common.h"
#include "base/error.h"
#include "lease.h"
#include "store.h"

/* A write of the marks has a condition for each claim key, and one more. etcd takes 128. */
enum { MACHINES_MAX = 127 };

/* A shared claim's lease ID, which every holder can work out. `auto` tries one nonce on several
 * machine IDs, and a late request of one try must not reach the lease of the next. */
static int64_t shared_lease(const sleet_claim *claim)
{
    uint64_t place = (uint64_t)claim->first.datacenter << 32 ^ (uint64_t)claim->first.machine;
    uint64_t bits = (uint64_t)claim->nonce ^ place * UINT64_C(0x9e3779b97f4a7c15);
    return sleet_max((int64_t)(bits & INT64_MAX), 1);
}

int sleet_etcd_drop_lease(sleet_store *store, sleet_error *error)
{
    bool is_ours = store->lease && !(store->holding && store->claim.nonce);
    int status = is_ours ? sleet_etcd_revoke(&store->client, store->lease, error) : 0;
    if (status == 0)
        store->lease = 0;
    return status;
}

static void stop_holding(sleet_store *store)
{
    if (store->claim.nonce)
        store->lease = 0; /* it is the segment's */
    store->holding = false;
}

static void start_holding(sleet_store *store, const sleet_claim *claim, const etcd_survey *survey,
                          int64_t *mark_ms)
{
    store->holding = true;
    store->claim = *claim;
    store->mark_revision = survey->first_mark_revision;
    *mark_ms = store->highest_ms = survey->highest_mark_ms;
    store->own_marks = (sleet_own_marks){.confirmed_ms = *mark_ms};
}

static void put_claims(const sleet_store *store, const sleet_claim *claim,
                       etcd_transaction *transaction)
{
    char key[ETCD_KEY_SIZE], value[ETCD_VALUE_SIZE];
    sleet_etcd_write_value(&claim->first, ETCD_CLAIM, value);
    for (int64_t i = 0; i < claim->machines; i++) {
        sleet_etcd_key_of(&store->client, claim, i, ETCD_CLAIM, key);
        sleet_etcd_put(transaction, key, value, store->lease);
    }
    if (!claim->nonce)
        return;
    sleet_etcd_key_of(&store->client, claim, 0, ETCD_SHARE, key);
    sleet_etcd_write_value(&claim->first, ETCD_SHARE, value);
    sleet_etcd_put(transaction, key, value, store->lease);
}

static int get_lease(sleet_store *store, const sleet_claim *claim, sleet_error *error)
{
    int status = 0;
    if (claim->nonce)
        store->lease = shared_lease(claim);
    else
        status = sleet_draw_nonce(&store->lease, error);
    return status ? status
                  : sleet_etcd_grant(&store->client, store->window_ns, store->lease, error);
}

/* SLEET_EAGAIN if the keys need another look. */
static int write_claims(sleet_store *store, const sleet_claim *claim, const etcd_survey *survey,
                        sleet_error *error)
{
    int status = store->lease ? 0 : get_lease(store, claim, error);
    if (status != 0)
        return status;

    etcd_transaction transaction = {0};
    sleet_etcd_if_unchanged(&transaction, &survey->span, survey->revision);
    put_claims(store, claim, &transaction);
    status = sleet_etcd_commit(&store->client, &transaction, NULL, error);
    if (status != SLEET_ELEASE)
        return status;
    store->lease = 0;
    return SLEET_EAGAIN;
}

int sleet_etcd_claim(sleet_store *store, const sleet_claim *claim, int64_t *mark_ms,
                     sleet_node *obstacle, sleet_error *error)
{
    if (claim->machines > MACHINES_MAX)
        return sleet_fail(error, SLEET_EINVAL,
                          "machines=%" PRId64 ": at most %d with etcd, which limits a transaction "
                          "to 128 operations",
                          claim->machines, MACHINES_MAX);
    sleet_etcd_start_call(store);
    /* A lease never serves two claims: a late request of the first would hang keys on it. */
    int status = sleet_etcd_drop_lease(store, error);
    if (status != 0)
        return status;

    etcd_survey survey;
    do {
        status = sleet_etcd_survey(&store->client, claim, store->lease, &survey, error);
        if (status != 0 || survey.ours == claim->machines)
            break;
        if (survey.obstacle.state == SLEET_NODE_HELD && store->clones_lease &&
            survey.obstacle_lease == store->clones_lease) {
            *obstacle = survey.obstacle;
            obstacle->state = SLEET_NODE_FREE;
            return sleet_fail_rival(error, SLEET_EBUSY, obstacle);
        }
        if (survey.obstacle.state != SLEET_NODE_FREE)
            return sleet_refuse_node("etcd", &survey.obstacle, obstacle, error);
        status = write_claims(store, claim, &survey, error);
    } while (status == SLEET_EAGAIN);
    if (status != 0)
        return status;
    start_holding(store, claim, &survey, mark_ms);
    store->named = true;
    return 0;
}

int sleet_etcd_join(sleet_store *store, const sleet_claim *claim, int64_t *mark_ms,
                    sleet_error *error)
{
    sleet_etcd_start_call(store);
    etcd_survey survey;
    int status = sleet_etcd_survey(&store->client, claim, shared_lease(claim), &survey, error);
    if (status != 0)
        return status;
    if (survey.ours != claim->machines)
        return sleet_fail(error, SLEET_ELEASE, "the shared claim's lease in etcd has ended");
    /* A lease left by a claim of ours that failed ends by itself. */
    store->lease = shared_lease(claim);
    start_holding(store, claim, &survey, mark_ms);
    store->named = false;
    return 0;
}

/* Holds only while the claim stands and no holder has written since our last look. So a request
 * that comes late changes nothing. */
static etcd_transaction as_holder(const sleet_store *store)
{
    char key[ETCD_KEY_SIZE];
    etcd_transaction transaction = {0};
    sleet_etcd_key_of(&store->client, &store->claim, 0, ETCD_MARK, key);
    sleet_etcd_if_revision(&transaction, key, store->mark_revision);
    for (int64_t i = 0; i < store->claim.machines; i++) {
        sleet_etcd_key_of(&store->client, &store->claim, i, ETCD_CLAIM, key);
        sleet_etcd_if_lease(&transaction, key, store->lease);
    }
    return transaction;
}

static int write_marks_once(sleet_store *store, int64_t mark_ms, sleet_error *error)
{
    char key[ETCD_KEY_SIZE], value[ETCD_VALUE_SIZE];
    sleet_node marked = {.mark_ms = store->claim.nonce ? store->highest_ms : mark_ms};
    sleet_etcd_write_value(&marked, ETCD_MARK, value);
    etcd_transaction transaction = as_holder(store);
    for (int64_t i = 0; i < store->claim.machines; i++) {
        sleet_etcd_key_of(&store->client, &store->claim, i, ETCD_MARK, key);
        sleet_etcd_put(&transaction, key, value, 0);
    }
    uint64_t unheard = store->client.http.unheard;
    int status = sleet_etcd_commit(&store->client, &transaction, &store->mark_revision, error);
    sleet_own_marks_note(&store->own_marks, mark_ms, status == 0,
                         status == SLEET_EIO || store->client.http.unheard != unheard);
    return status;
}

static int write_marks(sleet_store *store, int64_t mark_ms, sleet_error *error)
{
    store->highest_ms = sleet_max(store->highest_ms, mark_ms);
    int status;
    while ((status = write_marks_once(store, mark_ms, error)) == SLEET_EAGAIN) {
        etcd_survey survey;
        status = sleet_etcd_survey(&store->client, &store->claim, store->lease, &survey, error);
        if (status != 0)
            return status;
        if (survey.ours != store->claim.machines)
            return sleet_fail(error, SLEET_ELEASE, "the claim's keys in etcd are gone or altered");
        if (store->claim.nonce) { /* another holder may have written */
            store->highest_ms = sleet_max(store->highest_ms, survey.highest_mark_ms);
            store->named = false;
        } else if (!sleet_own_marks_include(&store->own_marks, survey.highest_mark_ms)) {
            store->clones_lease = store->lease;
            store->lease = 0; /* to revoke it would be to fight back */
            return sleet_fail_rival(error, SLEET_ELEASE, &store->claim.first);
        }
        store->mark_revision = survey.first_mark_revision;
    }
    return status;
}

/* Puts this holder's name into the claim keys, for sleet nodes to show. That would not fit into one
 * transaction with the marks. */
static void name_holder(sleet_store *store)
{
    etcd_transaction transaction = as_holder(store);
    put_claims(store, &store->claim, &transaction);
    store->named = sleet_etcd_commit(&store->client, &transaction, NULL, NULL) == 0;
}

int sleet_etcd_extend(sleet_store *store, int64_t mark_ms, sleet_error *error)
{
    if (!store->holding)
        return sleet_fail(error, SLEET_ELEASE, "there is no claim to extend");
    sleet_etcd_start_call(store);
    int status = sleet_etcd_renew(&store->client, store->lease, error);
    if (status == 0)
        status = write_marks(store, mark_ms, error);
    if (status == 0 && !store->named)
        name_holder(store);
    if (status == SLEET_ELEASE)
        stop_holding(store);
    return status;
}

void sleet_etcd_release(sleet_store *store, int64_t mark_ms)
{
    if (!store->holding)
        return;
    sleet_etcd_start_call(store);
    if (mark_ms != SLEET_KEEP_MARK && !store->claim.nonce)
        write_marks(store, mark_ms, NULL);
    stop_holding(store);
    sleet_etcd_drop_lease(store, NULL);
}
