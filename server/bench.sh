#!/usr/bin/env bash
# Measures sleet-server beside redis-server and nginx, and prints the table of docs/server.md.
#
#   server/bench.sh                  the rates, and the memory after a few seconds of load
#   server/bench.sh soak [SECONDS]   the memory alone, over ten minutes by default
#
# $SLEET_BUILD names a build to use as it is.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../scripts/common.sh"

[[ ${1:-soak} == soak ]] || die "usage: server/bench.sh [soak [SECONDS]]"
need bench-server
if [[ -z ${SLEET_BUILD:-} ]]; then
    need build
    targets=sleet-server build build
fi

# Their packages would start services. redis-check-rdb is redis-server under another name.
tools=$PWD/build/tools/server
mkdir -p "$tools"
ln -sf "$(command -v redis-check-rdb)" "$tools/redis-server"
if [[ $# == 0 && ! -x $tools/usr/sbin/nginx ]]; then
    (cd "$tools" && apt-get download -qq nginx && dpkg-deb --extract nginx_*.deb .)
fi

PATH=$(realpath "${SLEET_BUILD:-build}")/bin:$tools:$tools/usr/sbin:$PATH
exec python3 -B server/bench/measure.py ${1:+"${2:-600}"}
