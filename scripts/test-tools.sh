#!/usr/bin/env bash
# Gets the servers that the tests start for themselves, unless they are there. Installing most of
# their packages would start system services, so they are only unpacked, into build/tools/bin.
source "$(dirname "$0")/common.sh"

tools=$PWD/build/tools

is_offered() {
    [[ $(apt-cache show --no-all-versions "$1" 2>/dev/null) == *Filename:* ]]
}

# unpack PROGRAM PACKAGE...: takes the program from the first package that this release has.
unpack() {
    local program=$1 package scratch=$tools/unpacking
    shift
    ! PATH=$PATH:$tools/bin command -v "$program" >/dev/null || return 0
    command -v apt-get >/dev/null || die "the tests need $program on PATH"
    is_offered "${!#}" || as_root apt-get update -qq
    for package in "$@"; do
        ! is_offered "$package" || break
    done

    say "unpacking $program from $package"
    rm -rf "$scratch"
    mkdir -p "$scratch"
    # A download fails when the package lists are older than the archive.
    (cd "$scratch" && { apt-get download -qq "$package" ||
        { as_root apt-get update -qq && apt-get download -qq "$package"; }; })
    dpkg-deb --extract "$scratch"/*.deb "$scratch"
    mv "$scratch"/usr/*bin/"$program" "$tools/bin/"
    rm -rf "$scratch"
}

# PostgreSQL needs its libraries and shared files, so it is installed, but with no cluster to start.
install_postgresql() (
    command -v apt-get >/dev/null && [[ ! -x $(pg_config --bindir)/postgres ]] || return 0
    setting=/etc/postgresql-common/createcluster.d/sleet.conf
    trap 'as_root rm -f $setting' EXIT
    echo 'create_main_cluster = false' | as_root install -D -m 644 /dev/stdin $setting
    need_packages postgresql
)

need build test
mkdir -p "$tools/bin"
install_postgresql
[[ -n ${SLEET_TEST_ETCD:-} ]] || unpack etcd etcd-server
unpack promtool promtool prometheus
unpack pgbouncer pgbouncer
# Debian's redis-server is such a link to a program of redis-tools, and a service.
command -v redis-server >/dev/null ||
    ln -sf "$(command -v redis-check-rdb)" "$tools/bin/redis-server"
bash scripts/test-kubernetes-tools.sh
bash tests/bindings/pythons.sh
