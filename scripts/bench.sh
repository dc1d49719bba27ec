#!/usr/bin/env bash
# Measures sleet, and prints a verdict on each of its speed targets. With no arguments, it also
# rewrites the figures of docs/performance.md and the README.
source "$(dirname "$0")/common.sh"

last_release=f775c23
programs=build/benchmarks/bin

if [[ ${1:-} == --help ]]; then
    echo "usage: ./dev bench [--processes=N] [FAMILY...]"
    echo "With no arguments it takes about three minutes, and rewrites the manual's figures."
    echo "The families are warm, cold, cold_clock, quiet, gateway, neighbour, tail, rate and locked."
    exit
fi

need build bench
wanted=(sleet-bench) flags=("$@") earlier=''
if git cat-file -e $last_release 2>/dev/null; then
    earlier=$PWD/build/benchmarks/$last_release
    wanted+=(sleet-bench-earlier) flags+=("--earlier=$programs/sleet-bench-earlier")
    if [[ ! -e $earlier/build/lib/libsleet.so ]]; then
        mkdir -p "$earlier"
        git archive $last_release | tar --extract -C "$earlier"
        (cd "$earlier" && targets=sleet build build -DSLEET_BUILD_{BENCH,COMMANDS,ETCD,TESTS}=OFF)
    fi
else
    say "this copy lacks the git history, so the last release is not timed"
fi
(($#)) || wanted+=(sleet-alternatives)
targets=${wanted[*]} build build/benchmarks -DSLEET_BUILD_ALTERNATIVES=ON \
    -DSLEET_BUILD_{COMMANDS,SERVER,TESTS}=OFF -DSLEET_BENCH_EARLIER="$earlier"

if (($# == 0)); then
    say "scoring UUIDs and ticket servers"
    bash bench/alternatives/run.sh $programs/sleet-alternatives 1 >build/benchmarks/alternatives.jsonl
    flags+=(--page --alternatives=build/benchmarks/alternatives.jsonl)
fi
say "measuring"
python3 -B -m bench.report $programs/sleet-bench "${flags[@]}"
(($#)) || python3 -B -m scripts.manual.headline
