#!/usr/bin/env bash
# Records where a minting thread spends its time. See docs/profiling.md.
source "$(dirname "$0")/common.sh"

if [[ ${1:-} == --help ]]; then
    echo "usage: ./dev profile [SLEET-BENCH FLAG...]"
    echo "Profiles one thread that mints flat out for 3 s, unless the flags say otherwise."
    exit
fi

need build
# Ubuntu has no linux-perf: there, perf comes in a package for the running kernel.
command -v perf >/dev/null || need_packages linux-perf
targets=sleet-bench build build/profile -DSLEET_BUILD_TESTS=OFF -DSLEET_BUILD_COMMANDS=OFF
data=build/profile/perf.data

# can_record EVENT
can_record() {
    perf stat --event "$1" --field-separator , true 2>&1 | grep -qE '^[0-9]'
}

# Most virtual machines have no hardware counters.
event=cycles
can_record $event || event=cpu-clock
can_record $event || die "perf cannot record: it needs root, or kernel.perf_event_paranoid <= 2"

# The odd frequency stays out of step with the ticks.
perf record --quiet --no-buildid-cache --event $event --freq 4999 --call-graph fp --output $data \
    -- build/profile/bin/sleet-bench --benchmark_filter='^rate/next/threads:1/' --duration=3 "$@"
report() {
    say "by $1"
    perf report --input $data --stdio --no-children --sort "$2" --percent-limit 1 --call-graph none |
        sed -E '/^(#|$)/d; s/ +- +- *$//'
}
report "source file; sleet_inline.h is the quick path" dso,srcfile
report symbol dso,symbol
say "for single instructions: perf annotate --input $data"
