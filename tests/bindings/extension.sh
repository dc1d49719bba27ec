# shellcheck shell=bash
# Servers that have the extension. Source it after tests/support/script.sh.
source "$SLEET_SOURCE/tests/bindings/install.sh"
source "$SLEET_SOURCE/tests/bindings/postgresql.sh"

trap 'postgresql_stop; rm -rf "$stage" "$segments"' EXIT
((EUID != 0)) || chown nobody "$segments"
install_library
install_postgresql

# sleet_as RUNNER ARGUMENT...: the command sleet, by a function such as as_server. Other users may
# not be able to reach the build directory.
cp "$SLEET_BUILD/bin/sleet" "$stage/prefix/"
sleet_as() {
    "$1" env LD_LIBRARY_PATH="$(pkg-config --variable=libdir sleet)" "$stage/prefix/sleet" "${@:2}"
}

sql() {
    psql --quiet --no-align --tuples-only --set=ON_ERROR_STOP=1 "${@/#/--command=}"
}

# Copying a cluster takes a fraction of the time that making one does.
postgresql_create "shared_buffers = 32MB" "wal_level = replica"
postgresql_control start
sql 'CREATE EXTENSION sleet' 'CREATE TABLE t (id bigint DEFAULT sleet.next_id())'
postgresql_control stop
template=$PGDATA

# set_options OPTIONS: with a segment of this server's own. The registry is $SLEET_REGISTRY.
set_options() {
    postgresql_set "sleet.options = 'share=$segments/${PGHOST##*.} $1'"
}

# copy_server: a stopped server with the extension and the table t, but without the preload.
copy_server() {
    postgresql_home
    cp -a "$template" "$PGDATA"
    postgresql_set "unix_socket_directories = '$PGHOST'"
    export SLEET_REGISTRY=$PGHOST/registry
}

# start_server OPTIONS [SETTING...]
start_server() {
    copy_server
    set_options "$1"
    postgresql_set "shared_preload_libraries = 'sleet'" "${@:2}"
    postgresql_control start
}
