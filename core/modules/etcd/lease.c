#include "lease.h"

#include "base/common.h"
#include "base/error.h"
#include "wire.h"

int sleet_etcd_grant(etcd_client *client, int64_t window_ns, int64_t lease, sleet_error *error)
{
    int64_t seconds = (window_ns - 1) / SLEET_SECOND_NS + 1;
    json_t *request =
        json_pack("{s:o,s:o}", "ID", sleet_etcd_number(lease), "TTL", sleet_etcd_number(seconds));
    int status = sleet_etcd_call(client, "lease/grant", request, "already exists", NULL, error);
    return status == ETCD_EXPECTED_REFUSAL ? 0 : status;
}

int sleet_etcd_renew(etcd_client *client, int64_t lease, sleet_error *error)
{
    json_t *request = json_pack("{s:o}", "ID", sleet_etcd_number(lease));
    json_t *body;
    int status = sleet_etcd_call(client, "lease/keepalive", request, NULL, &body, error);
    if (status != 0)
        return status;
    /* etcd answers for a lease that has ended too, with no time to live. */
    bool alive = sleet_etcd_read_number(body, "TTL") > 0;
    json_decref(body);
    return alive ? 0 : sleet_fail(error, SLEET_ELEASE, "the claim's lease in etcd has ended");
}

int sleet_etcd_revoke(etcd_client *client, int64_t lease, sleet_error *error)
{
    json_t *request = json_pack("{s:o}", "ID", sleet_etcd_number(lease));
    int status = sleet_etcd_call(client, "lease/revoke", request, "lease not found", NULL, error);
    return status == ETCD_EXPECTED_REFUSAL ? 0 : status;
}
