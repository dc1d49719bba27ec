#!/usr/bin/env bash
# Measures sleet, and rewrites the tables and plots of docs/performance.md.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

all_steps=(cost rate latency wake disturbance open memory clock alternatives)

usage() {
    cat <<END
usage: ./dev bench [FLAG...]

  --quick                 short runs; writes to build/bench/quick, not to docs/
  --only=STEP[,STEP...]   run these again, and keep the other steps' last results:
                          ${all_steps[*]}
                          --only=report runs none
  --clock-seconds=N       how long to watch the clock and the memory (30)
  --interrupt-seconds=N   how long each count of interrupts takes (2)
  --peer=NAME:FILE        also time the generator in this shared object (a full path)
  --variant=NAME:OPTIONS  also time sleet with these options
END
}

wrong_usage() {
    echo "error: $*" >&2
    usage >&2
    exit 2
}

# seconds_of FLAG=VALUE
seconds_of() {
    [[ ${1#*=} =~ ^[1-9][0-9]*$ ]] || wrong_usage "${1%%=*} takes a whole number of seconds"
    echo "${1#*=}"
}

quick=false steps=("${all_steps[@]}") clock_seconds='' interrupt_seconds='' subjects=()
for argument in "$@"; do
    case $argument in
    --quick) quick=true ;;
    --only=?*) IFS=, read -ra steps <<<"${argument#*=}" ;;
    --clock-seconds=*) clock_seconds=$(seconds_of "$argument") ;;
    --interrupt-seconds=*) interrupt_seconds=$(seconds_of "$argument") ;;
    --peer=* | --variant=*) subjects+=("$argument") ;;
    --help) usage && exit ;;
    *) wrong_usage "unknown argument '$argument'" ;;
    esac
done
for step in "${steps[@]}"; do
    [[ " ${all_steps[*]} report " == *" $step "* ]] || wrong_usage "there is no step '$step'"
done

# Lengths are in seconds. A shared host changes speed from moment to moment, so costs and rates
# take many short runs.
if $quick; then
    results=build/bench/quick/results page=build/bench/quick/performance.md
    repetitions=3 many=5 short=0.02 medium=0.1 long=0.3
    : "${clock_seconds:=2}" "${interrupt_seconds:=0.5}"
else
    results=build/bench/results page=docs/performance.md
    repetitions=7 many=31 short=0.03 medium=0.4 long=1
    : "${clock_seconds:=30}" "${interrupt_seconds:=2}"
fi

# bench FILE FILTER [FLAG...]. The report lists failed runs, so one does not end the script.
bench() {
    local file=$results/$1.json status=0
    build/bench/bin/sleet-bench --benchmark_filter="$2" --benchmark_out="$file" "${@:3}" \
        >"${file%.json}.log" 2>&1 || status=$?
    if ((status > 1)) || [[ ! -s $file ]]; then
        die "sleet-bench failed: $(tail -n 5 "${file%.json}.log")"
    fi
}

# repeat FILE FILTER SECONDS [FLAG...]
repeat() {
    bench "$1" "$2" --duration="$3" --benchmark_min_time="$3" "${subjects[@]}" \
        --benchmark_repetitions=$repetitions --benchmark_enable_random_interleaving=true "${@:4}"
}

step_cost() {
    repeat cost '^(call|batch|burst)/' $short --benchmark_repetitions=$many
}

step_rate() {
    repeat rate '^rate/' $short --benchmark_repetitions=$many
    repeat rate-sustained '^sustained/sleet/' $long --benchmark_repetitions=3
}

step_latency() {
    repeat latency-fresh '^fresh/' $long
    if (($(nproc) > 1)); then
        repeat latency '^paced/|^(alone|neighbour.*)/(sleet|mutex|cas|floor)/' $medium
    fi
}

step_wake() {
    repeat wake '^wake.*/sleet/' $medium
}

step_disturbance() {
    repeat disturbance '^disturbance.*/(sleet|sleet_kernel|floor)/' "$interrupt_seconds" \
        --benchmark_repetitions=3
}

# A new process each time: the first sleet_open is the slowest.
step_open() {
    local i
    for ((i = 0; i < repetitions; i++)); do
        bench "open-tmpfs-$i" '^open/sleet/' --scratch=/dev/shm
        bench "open-disk-$i" '^open/sleet/' --scratch="$PWD/build/bench"
    done
}

step_memory() {
    local cores
    bench memory-host '^memory/'
    for cores in 16 64 256; do
        HWLOC_SYNTHETIC="package:2 numa:1 core:$cores pu:2" \
            bench "memory-simulated-$cores" '^memory/'
    done
}

# Both sleep nearly all the time, so they can share it.
step_clock() {
    bench clock-growth '^growth/sleet/' --duration="$clock_seconds" &
    local growth=$!
    bench clock '^clock/sleet/' --duration="$clock_seconds"
    wait $growth
}

step_alternatives() {
    bash bench/alternatives/run.sh build/bench/bin/sleet-alternatives $long \
        >"$results/alternatives.jsonl"
}

describe_host() {
    local compiler
    compiler=$(sed -n 's/^CMAKE_C_COMPILER:[A-Z]*=//p' build/bench/CMakeCache.txt)
    LC_ALL=C lscpu | sed -nE 's/^ *Model name: +/CPU: /p; s/^ *Hypervisor vendor: +/Hypervisor: /p'
    echo "CPUs: $(nproc)"
    echo "System: Linux $(uname -r | cut -d- -f1), $(getconf GNU_LIBC_VERSION)"
    echo "Compiler: $("$compiler" --version | sed -n 1p)"
    echo "Date: $(date -u +%F)"
}

need build bench
build build/bench -DSLEET_BUILD_ALTERNATIVES=ON -DSLEET_BUILD_TESTS=OFF \
    -DSLEET_BUILD_COMMANDS=OFF
mkdir -p "$results"
for step in "${steps[@]}"; do
    [[ $step != report ]] || continue
    say "$step"
    rm -f "$results/$step"[-.]*
    describe_host >"$results/host.txt"
    "step_$step"
done

! $quick || cp docs/performance.md "$page"
# Debian's matplotlib serves the system's Python alone.
/usr/bin/python3 -B bench/report/main.py "$results" "$page"
say "wrote $page; the raw results are in $results"
