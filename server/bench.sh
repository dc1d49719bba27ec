#!/usr/bin/env bash
# Measures sleet-server, and prints the tables of docs/server.md.
#
#   server/bench.sh                  the rates beside redis-server and nginx, then overload, then
#                                    the memory after a few seconds of load
#   server/bench.sh overload         the IDs served at saturation, and at 15 times that load
#   server/bench.sh against PROGRAM  the rates beside another sleet-server, such as the last release
#   server/bench.sh soak [SECONDS]   the memory alone, over ten minutes by default
#
# $SLEET_BUILD names a build to use as it is.
source "$(dirname "$0")/../scripts/common.sh"

case ${1:-}:$# in
:0 | overload:1 | against:2 | soak:[12]) ;;
*) die "usage: server/bench.sh [overload | against PROGRAM | soak [SECONDS]]" ;;
esac
need bench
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
exec python3 -B server/bench/measure.py "$@"
