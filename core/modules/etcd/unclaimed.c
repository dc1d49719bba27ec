/* Changing a machine ID that nobody holds: reservations and back-fills. */
#include "base/common.h"
#include "modules/common/remote.h"
#include "store.h"

/* What the machine ID is now. Fails if it is held or damaged. */
static int look(sleet_store *store, const sleet_claim *place, etcd_survey *survey,
                sleet_node *obstacle, sleet_error *error)
{
    int status = sleet_etcd_survey(&store->client, place, 0, survey, error);
    sleet_node *found = &survey->obstacle;
    found->datacenter = place->first.datacenter;
    found->machine = place->first.machine;
    found->mark_ms = survey->highest_mark_ms;
    if (status == 0 && (found->state == SLEET_NODE_HELD || found->state == SLEET_NODE_DAMAGED))
        return sleet_refuse_node("etcd", found, obstacle, error);
    return status;
}

/* Makes the machine ID `node` with the place's mark, or a higher one that it has. */
static etcd_transaction rewrite(const sleet_store *store, const sleet_claim *place,
                                const etcd_survey *survey, sleet_node node)
{
    char key[ETCD_KEY_SIZE], value[ETCD_VALUE_SIZE];
    sleet_etcd_key_of(&store->client, place, 0, ETCD_MARK, key);
    node.mark_ms = sleet_max(place->first.mark_ms, survey->highest_mark_ms);
    sleet_etcd_write_value(&node, ETCD_MARK, value);
    etcd_transaction transaction = {0};
    sleet_etcd_if_unchanged(&transaction, &survey->span, survey->revision);
    sleet_etcd_put(&transaction, key, value, 0);
    return transaction;
}

int sleet_etcd_reserve(sleet_store *store, int era, const sleet_node *node, sleet_node *obstacle,
                       sleet_error *error)
{
    sleet_etcd_start_call(store);
    sleet_claim place = {.era = era, .first = *node, .machines = 1};
    int status;
    do {
        etcd_survey survey;
        status = look(store, &place, &survey, obstacle, error);
        if (status != 0)
            return status;
        etcd_transaction transaction = rewrite(store, &place, &survey, *node);
        status = sleet_etcd_commit(&store->client, &transaction, NULL, error);
    } while (status == SLEET_EAGAIN);
    return status;
}

/* A rival may write the very same mark, so only a signature tells that a write whose reply was lost
 * was ours. */
int sleet_etcd_backfill(sleet_store *store, int era, const sleet_node *node, int64_t below_ms,
                        sleet_node *obstacle, sleet_error *error)
{
    sleet_etcd_start_call(store);
    sleet_claim place = {.era = era, .first = *node, .machines = 1};
    int64_t nonce;
    int status = sleet_draw_nonce(&nonce, error);
    if (status != 0)
        return status;
    char key[ETCD_KEY_SIZE], signature[ETCD_VALUE_SIZE];
    sleet_etcd_key_of(&store->client, &place, 0, ETCD_BACKFILL, key);
    sleet_etcd_write_nonce(nonce, signature);

    for (;;) {
        etcd_survey survey;
        status = look(store, &place, &survey, obstacle, error);
        if (status != 0)
            return status;
        if (survey.highest_mark_ms >= below_ms)
            return sleet_refuse_node("etcd", &survey.obstacle, obstacle, error);

        etcd_transaction transaction = rewrite(store, &place, &survey, survey.obstacle);
        sleet_etcd_put(&transaction, key, signature, 0);
        status = sleet_etcd_commit(&store->client, &transaction, NULL, error);
        if (status != SLEET_EAGAIN)
            return status;
        etcd_entry last;
        status = sleet_etcd_get(&store->client, key, &last, error);
        if (status != 0 || strcmp(last.value, signature) == 0)
            return status;
    }
}
