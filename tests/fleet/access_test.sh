#!/usr/bin/env bash
# Reaching a real etcd, or being refused: TLS, client certificates, user and password, limits.
# shellcheck disable=SC2031 # each test sets the registry in its own subshell
source "$SLEET_SOURCE/tests/fleet/support/fleet.sh"

unset SLEET_ETCD_PASSWORD
password=$'s3cret "p\xc3\xa4ss\\'

# start_etcd [ETCD_FLAG...]
start_etcd() {
    trap 'etcd_script stop etcd' EXIT
    endpoint=$(etcd_script start etcd 1 --bcrypt-cost 4 "$@")
}

# make_certificate NAME SUBJECT [OPENSSL_FLAG...]
make_certificate() {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj "$2" \
        -keyout "$1.key" -out "$1.pem" "${@:3}" 2>/dev/null
}

start_etcd_with_tls() {
    local signed=(-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE)
    make_certificate ca /O=authority
    make_certificate stranger /O=stranger
    make_certificate server /O=server "${signed[@]}" -addext subjectAltName=IP:127.0.0.1
    make_certificate client /O=client "${signed[@]}"
    make_certificate named /CN=somebody "${signed[@]}"
    start_etcd --cert-file "$PWD/server.pem" --key-file "$PWD/server.key" \
        --trusted-ca-file "$PWD/ca.pem" --client-cert-auth
    export SLEET_REGISTRY=etcds://$endpoint/ids
}

# enable_authentication [CURL_FLAG...]: the user `sleet` may use /ids/ and nothing else.
enable_authentication() {
    local path request
    while read -r path request; do
        run 0 etcd_script call etcd "auth/$path" "$request" "$@"
        contains out header
    done <<EOF
user/add {"name":"root","password":"root"}
role/add {"name":"root"}
user/grant {"user":"root","role":"root"}
user/add $(jq -cn --arg password "$password" '{name: "sleet", $password}')
role/add {"name":"sleet"}
role/grant {"name":"sleet","perm":{"permType":"READWRITE","key":"$(printf /ids/ | base64)","range_end":"$(printf /ids0 | base64)"}}
user/grant {"user":"sleet","role":"sleet"}
enable {}
EOF
}

test_tls_checks_both_sides() {
    start_etcd_with_tls
    local client=(--etcd-cert client.pem --etcd-key client.key)
    run 0 sleet next --etcd-ca ca.pem "${client[@]}"
    cat client.pem client.key >both.pem
    run 0 sleet next --etcd-ca ca.pem --etcd-cert both.pem

    run 1 sleet next "${client[@]}"
    contains err certificate
    run 1 sleet next --etcd-ca stranger.pem "${client[@]}"
    contains err certificate
    # The same server, by a name that its certificate lacks.
    run 1 sleet next --etcd-ca ca.pem "${client[@]}" --registry "etcds://localhost:${endpoint#*:}/ids"
    contains err "name"
    run 1 sleet next --etcd-ca ca.pem --window 3s
    run 1 sleet next --etcd-ca ca.pem --etcd-cert stranger.pem --etcd-key stranger.key --window 3s
    run 1 sleet next --registry "etcd://$endpoint/ids" --window 3s
}

test_a_common_name_is_explained() {
    start_etcd_with_tls
    enable_authentication --cacert ca.pem --cert client.pem --key client.key
    export SLEET_ETCD_PASSWORD=$password
    run 0 sleet next --etcd-user sleet --etcd-ca ca.pem --etcd-cert client.pem --etcd-key client.key
    run 1 sleet next --etcd-user sleet --etcd-ca ca.pem --etcd-cert named.pem --etcd-key named.key
    contains err "has a common name"
}

test_user_and_password() {
    start_etcd
    export SLEET_REGISTRY=etcd://$endpoint/ids
    enable_authentication
    run 1 sleet next
    contains err "set etcd_user"
    printf '%s\r\n' "$password" >password
    SLEET_ETCD_PASSWORD=overruled run 0 sleet next --etcd-user sleet --etcd-password-file password
    SLEET_ETCD_PASSWORD=$password run 0 sleet nodes --etcd-user sleet

    printf '\xef\xbb\xbf%s\n' "$password" >password
    run 1 sleet next --etcd-user sleet --etcd-password-file password
    contains err "byte-order mark"
    printf '%s\n\n' "$password" >password
    run 1 sleet next --etcd-user sleet --etcd-password-file password
    contains err "white space"

    SLEET_ETCD_PASSWORD=s3cret-but-wrong run 1 sleet doctor --etcd-user sleet
    contains out "wrong user or password"
    lacks out s3cret
    SLEET_ETCD_PASSWORD=$password run 1 sleet next --etcd-user sleet --registry "etcd://$endpoint/other"
    contains err "permission denied"
    lacks err s3cret
}

test_a_password_in_the_address_is_never_shown() {
    local command
    for command in next nodes doctor info; do
        run 2 sleet "$command" --registry etcd://sleet:s3cret@127.0.0.1:1/ids
        lacks err s3cret
        lacks out s3cret
    done
}

# The generator starts before etcd asks for a user, and each of its tokens lasts 3 s at most.
test_a_generator_outlives_its_tokens() {
    openssl ecparam -name prime256v1 -genkey -noout -out token.key
    openssl ec -in token.key -pubout -out token.pem 2>/dev/null
    start_etcd --auth-token "jwt,pub-key=$PWD/token.pem,priv-key=$PWD/token.key,sign-method=ES256,ttl=3s"
    export SLEET_REGISTRY=etcd://$endpoint/ids SLEET_ETCD_PASSWORD=$password
    hold --etcd-user sleet --window 6s
    enable_authentication
    local now
    now=$(date +%s%3N)
    eventually nodes_show ".state == \"held\" and .since_ms < $now and .mark_ms > $now + 6000 + 5000" \
        --etcd-user sleet
    # Neither the password nor a token (a JWT begins with eyJ) is stored or shown.
    etcdctl --endpoints "$endpoint" --user root:root get --prefix /ids/ >stored
    contains stored "pid=$holder"
    run 0 sleet doctor --rate 1 --etcd-user sleet --machine auto
    cat stored out err >seen
    lacks seen s3cret
    lacks seen eyJ
    let_go
}

test_an_unreachable_etcd_fails_each_command() {
    start_etcd
    etcd_script stop etcd
    export SLEET_REGISTRY=etcd://$endpoint/ids
    run 1 sleet next
    contains err "etcd at $endpoint"
    run 1 sleet nodes --reserve 0-31
    equal "$(grep -c "etcd at" err)" 1
    run 1 sleet migrate --at 2040-01-01 --to-epoch 2005-01-01 --apply
    run 1 sleet doctor
    contains out "etcdctl endpoint health"
}

# The server comes back with a certificate of another authority, whose file has taken the old one's.
test_a_replaced_ca_file_is_used() {
    make_certificate server /O=first -addext subjectAltName=IP:127.0.0.1
    start_etcd --cert-file "$PWD/server.pem" --key-file "$PWD/server.key"
    export SLEET_REGISTRY=etcds://$endpoint/ids
    hold --etcd-ca server.pem --window 4s
    etcd_script kill etcd 0
    make_certificate server /O=second -addext subjectAltName=IP:127.0.0.1
    (exec {held}<&- && etcd_script revive etcd 0) # or it would keep the pipe open
    eventually nodes_show ".mark_ms > $(date +%s%3N) + 4000" --etcd-ca server.pem
    let_go
}

test_a_full_etcd_fails_the_doctor_and_recovers_as_the_manual_says() {
    start_etcd --quota-backend-bytes $((2 << 20))
    export SLEET_REGISTRY=etcd://$endpoint/ids ETCDCTL_API=3 ETCDCTL_ENDPOINTS=$endpoint
    run 0 sleet next --machine 9
    mv out before
    while head -c 400000 /dev/zero | tr '\0' x | etcdctl put filler >/dev/null 2>&1; do :; done
    run 1 sleet next --machine 9
    contains err "database space exceeded"
    run 1 sleet doctor --rate 1
    contains out NOSPACE

    example etcd "A full etcd" >recover.sh
    run 0 bash -e recover.sh
    run 0 sleet doctor --rate 1
    lacks out NOSPACE
    run 0 sleet next --machine 9
    (($(<out) > $(<before)))
}

test_the_manuals_user_may_mint_and_run_the_doctor() {
    start_etcd
    export ETCDCTL_API=3 ETCDCTL_ENDPOINTS=$endpoint SLEET_REGISTRY=etcd://$endpoint/sleet
    echo s3cret >password
    run 0 etcdctl user add root:root
    run 0 etcdctl auth enable
    example etcd Authentication >user.sh
    ETCDCTL_USER=root:root run 0 bash -e user.sh
    run 0 sleet doctor --rate 1 --etcd-user sleet --etcd-password-file password
}

test_too_many_machines_are_refused() {
    start_etcd
    run 0 sleet next --registry "etcd://$endpoint/ids" --layout tsid --machines 127
    segments=$(mktemp -d -p /dev/shm)
    trap 'etcd_script stop etcd; rm -rf "$segments"' EXIT
    run 0 sleet next --registry "etcd://$endpoint/ids" --layout tsid --machines 127 --share "$segments"
    run 2 sleet next --registry "etcd://$endpoint/ids" --layout tsid --machines 128
    contains err "at most 127"
}

run_tests
