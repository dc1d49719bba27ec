#!/usr/bin/env bash
# A throw-away kube-apiserver with RBAC, and its etcd, on free loopback ports. For tests only: it
# has no controllers and no nodes, so it stores objects and runs nothing.
#
#   apiserver.sh start DIRECTORY      prints sleet's options for it: the URL, the CA and a token file
#   apiserver.sh stop DIRECTORY
#   apiserver.sh kill DIRECTORY       the API server alone
#   apiserver.sh revive DIRECTORY
#   apiserver.sh call DIRECTORY METHOD PATH [CURL_FLAG...]     as the cluster's administrator
#   apiserver.sh account DIRECTORY NAME VERB...    prints a token that has these verbs on Leases
#
# DIRECTORY gets the files url, ca.pem, admin.token and sleet.token. The last is the service account
# sleet's, which has the Role that docs/kubernetes.md asks for in the namespace sleet.
#
# $SLEET_TEST_APISERVER names the binary; without one, `start` ends with status 77. The servers end
# with the process $SLEET_TEST_OWNER, if that is set.
set -euo pipefail

fleet=$(dirname "$(realpath "$0")")/../fleet
# shellcheck source=tests/fleet/support/servers.sh
source "$fleet/support/servers.sh"
apiserver=${SLEET_TEST_APISERVER:-kube-apiserver}

call() {
    local type=application/json
    [[ $1 != PATCH ]] || type=application/merge-patch+json
    [[ ${*:3} != *Content-Type* ]] || type=
    curl -q --silent --show-error --noproxy '*' --max-time 60 --cacert "$directory/ca.pem" \
        --header "Authorization: Bearer $(<"$directory/admin.token")" \
        ${type:+--header "Content-Type: $type"} --request "$1" "${@:3}" "$(<"$directory/url")$2"
}

create() {
    call POST "$1" --fail --data "$2"
}

account() {
    local name=$1 rbac=/apis/rbac.authorization.k8s.io/v1/namespaces/sleet verbs
    local named="\"metadata\": {\"name\": \"$name\"}"
    verbs=$(printf '"%s",' "${@:2}")
    {
        create /api/v1/namespaces/sleet/serviceaccounts "{$named}"
        create $rbac/roles "{$named, \"rules\": [{\"apiGroups\": [\"coordination.k8s.io\"],
            \"resources\": [\"leases\"], \"verbs\": [${verbs%,}]}]}"
        create $rbac/rolebindings "{$named, \"roleRef\": {\"kind\": \"Role\", \"name\": \"$name\"},
            \"subjects\": [{\"kind\": \"ServiceAccount\", \"name\": \"$name\"}]}"
    } >/dev/null
    create "/api/v1/namespaces/sleet/serviceaccounts/$name/token" '{}' | jq -er .status.token
}

make_secrets() {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /O=sleet \
        -addext subjectAltName=IP:127.0.0.1 -keyout "$directory/server.key" \
        -out "$directory/ca.pem" 2>/dev/null
    openssl ecparam -name prime256v1 -genkey -noout -out "$directory/accounts.key"
    openssl rand -hex 16 >"$directory/admin.token"
    echo "$(<"$directory/admin.token"),admin,admin,system:masters" >"$directory/tokens.csv"
}

plan() {
    local port
    port=$(free_port)
    echo "https://127.0.0.1:$port" >"$directory/url"
    printf '%s\n' --etcd-servers="http://$1" --cert-dir="$server.data" \
        --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port="$port" \
        --tls-cert-file="$directory/ca.pem" --tls-private-key-file="$directory/server.key" \
        --authorization-mode=RBAC --anonymous-auth=false --token-auth-file="$directory/tokens.csv" \
        --service-account-issuer="https://127.0.0.1:$port" \
        --service-account-key-file="$directory/accounts.key" \
        --service-account-signing-key-file="$directory/accounts.key" \
        --service-cluster-ip-range=10.0.0.0/24 --endpoint-reconciler-type=none \
        --allow-privileged >"$server.flags"
}

# Its own log comes first: a port that we lost to a stranger is never spoken to.
run_server() {
    local deadline=$((SECONDS + 180))
    launch "$apiserver" "$server"
    while ((SECONDS < deadline)) && is_running "$(<"$server.pid")"; do
        if grep -q 'Serving securely' "$server.log" && call GET /readyz --fail &>/dev/null; then
            return
        fi
        sleep 0.25
    done
    end_server "$server"
    return 1
}

stop() {
    end_server "$server"
    bash "$fleet/etcd.sh" stop "$directory/etcd"
}

start() {
    local etcd
    if ! command -v "$apiserver" >/dev/null; then
        echo "no $apiserver: run scripts/test-kubernetes-tools.sh, or set SLEET_TEST_APISERVER" >&2
        exit 77
    fi
    mkdir -p "$directory"
    make_secrets
    etcd=$(bash "$fleet/etcd.sh" start "$directory/etcd")
    # Another program may take the port before it does.
    if ! { plan "$etcd" && run_server; } && ! { plan "$etcd" && run_server; }; then
        stop
        die "kube-apiserver did not start: $(tail -n 5 "$server.log")"
    fi
    create /api/v1/namespaces '{"metadata": {"name": "sleet"}}' >/dev/null
    account sleet get list create update >"$directory/sleet.token"
    echo "kubernetes_server=$(<"$directory/url") kubernetes_ca=$directory/ca.pem" \
        "kubernetes_token_file=$directory/sleet.token"
}

(($# >= 2)) || die "usage: apiserver.sh start|stop|kill|revive|call|account DIRECTORY ..."
action=$1
directory=$(realpath -m "$2")
server=$directory/apiserver
shift 2
case $action in
start) start ;;
stop) stop ;;
kill) end_server "$server" ;;
revive) run_server || die "kube-apiserver did not start: $(tail -n 5 "$server.log")" ;;
call) call "$@" ;;
account) account "$@" ;;
*) die "unknown action $action" ;;
esac
