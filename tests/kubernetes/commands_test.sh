#!/usr/bin/env bash
# The commands on a Kubernetes registry, set up as docs/kubernetes.md says.
source "$SLEET_SOURCE/tests/fleet/support/fleet.sh"

hash "${SLEET_TEST_APISERVER:-kube-apiserver}" kubectl 2>/dev/null ||
    skip "no kube-apiserver or kubectl: see scripts/test-kubernetes-tools.sh"

apiserver() {
    bash "$SLEET_SOURCE/tests/kubernetes/apiserver.sh" "$1" "$cluster" "${@:2}"
}

cluster=$(mktemp -d)
trap 'apiserver stop; rm -rf "$cluster"' EXIT
apiserver start >/dev/null
url=$(<"$cluster/url")

# Both commands are told the server and its files, so a pod's own cluster is never reached.
export KUBERNETES_SERVICE_HOST=127.0.0.1 KUBERNETES_SERVICE_PORT=${url##*:}
export KUBECONFIG=$cluster/kubeconfig KUBECACHEDIR=$cluster/cache KUBERC=off
jq -n --arg server "$url" --arg ca "$cluster/ca.pem" --arg token "$cluster/admin.token" '{
    apiVersion: "v1", kind: "Config", "current-context": "test",
    clusters: [{name: "test", cluster: {$server, "certificate-authority": $ca}}],
    users: [{name: "test", user: {tokenFile: $token}}],
    contexts: [{name: "test", context: {cluster: "test", user: "test"}}]}' >"$KUBECONFIG"

token=$cluster/sleet.token
# use_registry [NAMESPACE/NAME]: from now on, `sleet` gets the flags for it.
use_registry() {
    local name=${FUNCNAME[1]//_/-}
    export SLEET_REGISTRY=kubernetes://${1:-sleet/${name:0:30}x}
    mkdir -p bin
    printf '#!/bin/sh\nexec %q "$@" --kubernetes-server %q --kubernetes-ca %q %s %q\n' \
        "$SLEET_BUILD/bin/sleet" "$url" "$cluster/ca.pem" --kubernetes-token-file "$token" >bin/sleet
    chmod +x bin/sleet
    PATH=$PWD/bin:$PATH
}

test_the_manuals_role_is_enough_and_a_missing_one_is_named() {
    kubectl create namespace shop >/dev/null
    kubectl -n shop create serviceaccount orders >/dev/null
    token=$PWD/token
    kubectl -n shop create token orders >"$token"
    use_registry shop/ids
    run 1 sleet next
    contains err "does not let this account get leases"
    local role
    role=$(sed 's/.*Role: //' err)
    run 1 sleet doctor --rate 1
    contains out "$role"

    example kubernetes "Setting up" >setup.sh
    contains setup.sh "$role"
    run 0 bash -e setup.sh
    eventually sleet next
    run 0 sleet doctor --rate 1
    example kubernetes "Looking at it" >look.sh
    run 0 bash -e look.sh
    contains out ids.charter

    example kubernetes "Deleting a registry" >delete.sh
    run 0 bash -e delete.sh
    equal "$(kubectl -n shop get leases -o name)" ""
}

# In a mount namespace of its own, whose service account is this server's.
test_a_pod_needs_no_option() {
    local inside=(unshare --map-root-user --mount sh -ec)
    "${inside[@]}" 'mount -t tmpfs pod /var/run' || skip "no mount namespace can be made here"
    # shellcheck disable=SC2016 # for the inner shell
    run 0 "${inside[@]}" 'mount -t tmpfs pod /var/run
        account=/var/run/secrets/kubernetes.io/serviceaccount
        mkdir -p $account
        cp "$0/ca.pem" $account/ca.crt
        cp "$0/sleet.token" $account/token
        sleet next --registry kubernetes://sleet/pod' "$cluster"
    run 0 kubectl -n sleet get lease pod.charter
}

test_a_missing_namespace_and_a_wrong_authority_are_named() {
    token=$cluster/admin.token use_registry absent/ids
    run 1 sleet next
    contains err 'namespaces "absent" not found'
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /O=stranger \
        -keyout stranger.key -out stranger.pem 2>/dev/null
    run 1 "$SLEET_BUILD/bin/sleet" next --kubernetes-server "$url" --kubernetes-ca stranger.pem \
        --kubernetes-token-file "$token"
    contains err certificate
}

test_migrate_moves_to_the_new_layout() {
    use_registry
    run 0 sleet next
    run 2 sleet next --epoch 2005-01-01
    run 0 sleet migrate --to-epoch 2005-01-01 --at $(($(date +%s%3N) + 5000)) --apply --json
    mv out plan
    run 0 sleet next --epoch 2005-01-01 --open-timeout 30s
    (($(<out) >= $(jq -r .lowest_new_id plan)))
    run 1 sleet next
    contains err "moved to another layout"
}

is_in_flow() {
    curl -sS --include --cacert "$cluster/ca.pem" --oauth2-bearer "$(<"$token")" \
        "$url/apis/coordination.k8s.io/v1/namespaces/sleet/leases/any" >reply
    grep -qi "^X-Kubernetes-PF-PriorityLevel-UID: $1" reply
}

test_the_flow_schema_takes_the_renewals() {
    sed 's/namespace: default/namespace: sleet/' "$SLEET_SOURCE/deploy/kubernetes/flowschema.yaml" |
        kubectl create --validate=strict -f - >/dev/null
    eventually is_in_flow "$(kubectl get prioritylevelconfiguration sleet -o 'jsonpath={.metadata.uid}')"
}

test_the_stored_sample_opens() {
    kubectl -n sleet create -f "$SLEET_SOURCE/tests/kubernetes/leases-v1.json" >/dev/null
    use_registry sleet/ids
    nodes_show '.machine == 9 and .state == "free" and .mark_ms == 1767225610000' >/dev/null
    run 0 sleet next --datacenter 3 --machine 9 --machines 2
}

run_tests
