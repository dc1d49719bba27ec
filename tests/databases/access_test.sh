#!/usr/bin/env bash
# Reaching a real server of one kind, `postgresql` or `redis`, and each way in which that fails.
source "$SLEET_SOURCE/tests/fleet/support/fleet.sh"

kind=$1
servers=$(mktemp -d)
server() {
    database_script "$1" "$servers" "${@:2}"
}
trap 'server stop; rm -rf "$servers"' EXIT
ports=$(server start "$kind")
{ read -r port && read -r tls_port; } <<<"$ports" || tls_port=$port
standby=$(server follow)

# address PORT [USER:PASSWORD]
address() {
    local database=postgres
    [[ $kind == postgresql ]] || database=3
    echo "$kind://${2:-sleet:s3cr%40t%2F}@127.0.0.1:$1/$database"
}

# refused STATUS CAUSE ADDRESS [FLAG...]
refused() {
    run "$1" sleet next --registry "${@:3}"
    contains err "$2"
    lacks err s3cr
}

test_each_failure_names_its_cause() {
    local deaf
    deaf=$(source "$SLEET_SOURCE/tests/fleet/support/servers.sh" && free_port)
    refused 1 "127.0.0.1:$deaf: Connection refused" "$(address "$deaf")"
    refused 1 password "$(address "$port" sleet:s3cret)"
    refused 1 password "$kind://127.0.0.1:$port"
    refused 1 "; name the primary" "$(address "$standby")"
    refused 2 "at most 63 bytes" "$(address "$port")" --registry-name "$(printf %064d 0)"
}

test_a_password_that_breaks_the_address_is_not_shown() {
    local secret
    for secret in s3cr@s3cr s3cr/s3cr 's3cr?s3cr' s3cr%s3cr s3cr%00; do
        refused 2 registry "$(address "$port" "sleet:$secret")"
    done
    refused 2 registry "$kind://127.0.0.1:$port/x?password=s3cr&s3cr"
    refused 2 registry "$kind://[::1/?password=s3cr"
    refused 2 port "$(address 1x)"
    # With the option's name left out.
    refused 2 "unexpected argument" none "$(address "$port")"
    echo "$(address "$port")?a=b" >conf
    run 2 sleet-server --config conf
    lacks err s3cr
}

# The first host is a standby. The name and the label would each end a string in SQL or Lua.
test_sharing_shows_names_as_they_are_and_no_password() {
    local text="a'); -- \\ \"]] é" share
    share=$(mktemp -d /dev/shm/sleet-test-XXXXXX)
    # shellcheck disable=SC2064 # `share` is out of scope by then
    trap "rm -rf $share" EXIT
    SLEET_REGISTRY=$(address "$standby,127.0.0.1:$port")
    local flags=(--registry-name "$text" --share "$share" --label "$text")
    hold "${flags[@]}"
    run 0 sleet next "${flags[@]}"
    equal "$(sleet nodes --json --registry-name "$text" | jq -r .label)" "$text"
    equal "$(sleet nodes --json --registry-name a)" ""
    {
        sleet info "${flags[@]}"
        sleet doctor --rate 1 "${flags[@]}"
        sleet-stress --ids 1000 --min-rate 0 --json --threads 1 --registry-name "$text"
        cat "$share"/segment-*
        if [[ $kind == redis ]]; then
            server call 0 -n 3 HGETALL "sleet:$text"
        else
            server call 0 'TABLE sleet_registry'
        fi
    } >shown 2>&1
    sleet-server --http unix:http "${flags[@]}" 2>>shown &
    eventually curl -qsf --unix-socket http http://localhost/metrics -o metrics
    kill $!
    let_go
    contains metrics "registry=\"$kind://127.0.0.1:$standby,"
    contains shown "state=held"
    contains shown "so a failover"
    lacks shown s3cr
    lacks metrics s3cr
}

test_tls_checks_the_server() {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /O=other \
        -keyout /dev/null -out other.pem 2>/dev/null
    local secure flags=()
    secure=$(address "$tls_port")
    if [[ $kind == postgresql ]]; then
        secure+="?sslmode=verify-full&sslrootcert=$servers/ca.pem"
        refused 1 "certificate verify failed" "${secure/$servers\/ca/other}"
    else
        secure=rediss${secure#redis}
        refused 1 "need redis_cert" "$secure" --redis-ca "$servers/ca.pem"
        flags=(--redis-cert "$servers/ca.pem" --redis-key "$servers/key.pem")
        refused 1 "not trusted" "$secure" "${flags[@]}" --redis-ca other.pem
        refused 1 "cannot read redis_ca: No such file" "$secure" --redis-ca absent
        refused 2 "need rediss://" "$(address "$port")" "${flags[@]}"
        refused 1 "need rediss://" "$(address "$tls_port")"
        flags+=(--redis-ca "$servers/ca.pem")
    fi
    refused 1 name "${secure/127.0.0.1/localhost}" "${flags[@]}"
    run 0 sleet nodes --registry "$secure" "${flags[@]}"
}

# The sample's lines are a key, a version and a text.
test_the_stored_sample_opens() {
    local key version text
    [[ $kind == redis ]] || run 0 sleet next --registry "$(address "$port")"
    while read -r key version text; do
        if [[ $kind == redis ]]; then
            server call 0 -n 3 HSET sleet:sample "$key" "$version $text"
        else
            server call 0 "INSERT INTO sleet_registry VALUES ('sample', '$key', $version, '$text')"
        fi
    done <"$SLEET_SOURCE/tests/databases/samples/rows-1" >/dev/null
    run 0 sleet nodes --json --registry "$(address "$port")" --registry-name sample
    diff out "$SLEET_SOURCE/tests/databases/samples/rows-1.json"
    refused 2 "mixed layouts" "$(address "$port")" --registry-name sample --layout discord
}

if [[ $kind == postgresql ]]; then
    test_the_manuals_table_and_rights_are_enough() {
        server call 0 'CREATE DATABASE least'
        SLEET_REGISTRY="postgresql://sleet@127.0.0.1:$port/least?password=s3cr%40t%2F"
        refused 1 "permission denied for schema public" "$SLEET_REGISTRY"
        run 1 sleet doctor --rate 1
        contains out "neither write public.sleet_registry nor create it"
        contains out "fsync off"
        server call 0 -d least "$(sed -n '/^CREATE TABLE/,/^GRANT/p' \
            "$SLEET_SOURCE/docs/choosing-a-registry.md")"
        run 0 sleet next
        run 0 sleet doctor --rate 1
        lacks out s3cr
        server call 0 -d least 'ALTER TABLE sleet_registry SET UNLOGGED'
        run 1 sleet doctor --rate 1
        server call 0 -d least 'REVOKE UPDATE ON sleet_registry FROM sleet'
        refused 1 "permission denied for table sleet_registry" "$SLEET_REGISTRY"
    }

    test_the_environment_and_a_service_file_apply() {
        printf '[ids]\nhost=localhost\nport=%d\ndbname=postgres\n' "$port" >services
        PGSERVICEFILE=services PGUSER=sleet PGPASSWORD=s3cr@t/ \
            run 0 sleet next --registry 'postgres://?service=ids'
        run 0 sleet next --registry "postgresql:///postgres?host=$servers&port=$port&user=sleet"
    }

    # A constraint sees the settings of sleet's transaction.
    test_the_sessions_settings_do_not_apply() {
        server call 0 'CREATE DATABASE lax OWNER sleet'
        SLEET_REGISTRY=postgresql://sleet:s3cr%40t%2F@127.0.0.1:$port/lax
        run 0 sleet next
        server call 0 -d lax "
            ALTER DATABASE lax SET synchronous_commit = off;
            ALTER DATABASE lax SET default_transaction_isolation = serializable;
            ALTER DATABASE lax SET search_path = '';
            ALTER TABLE sleet_registry ADD CHECK (current_setting('synchronous_commit') = 'on' AND
                current_setting('transaction_isolation') = 'read committed')"
        run 0 sleet next
    }
else
    test_what_redis_cannot_do_is_refused() {
        SLEET_REGISTRY=$(address "$port")
        refused 2 "at most 10s" "$SLEET_REGISTRY" --window 11s
        run 1 sleet nodes --reserve 1
        contains err "nobody could then restore"
        refused 1 "DB index is out of range" "${SLEET_REGISTRY}00"
        refused 1 "Redis Cluster" "redis://127.0.0.1:$(server other --cluster-enabled yes)"
        refused 1 Sentinel "redis://127.0.0.1:$(server other --sentinel)"
        server call 0 ACL SETUSER timeless on '>s3cr' '~*' +@all -time >/dev/null
        refused 1 ' command ' "$(address "$port" timeless:s3cr)"
    }

    test_doctor_says_how_redis_loses_writes() {
        run 0 sleet doctor --rate 1 --registry "$(address "$port")"
        contains out "no append-only file"
        lacks out evict
        run 0 sleet doctor --rate 1 --registry "redis://127.0.0.1:$(server other --appendonly yes \
            --maxmemory 1gb --maxmemory-policy allkeys-lru)"
        contains out evict
        lacks out append-only
        lacks out failover
    }
fi

run_tests
