#!/usr/bin/env bash
# Measures sleet, and rewrites the tables and plot of docs/performance.md.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

all_steps=(cost cold lines rate crossing share wake disturbance open memory clock alternatives)

usage() {
    cat <<END
usage: ./dev bench [FLAG...]

  --quick                 short runs; writes to build/bench/quick, not to docs/
  --only=STEP[,STEP...]   run these again, and keep the other steps' last results:
                          ${all_steps[*]}
                          --only=report runs none; --only=latency prints the tails
                          of calls on a schedule, which need isolated CPUs
  --clock-seconds=N       how long to watch the clock and the memory (20)
  --interrupt-seconds=N   how long each count of interrupts takes (1)
  --peer=NAME:FILE        also time the generator in this shared object (a full path)
  --variant=NAME:OPTIONS  also time sleet with these options; the verdict on etcd needs
                          'etcd:registry=etcd://HOST:PORT/PREFIX/{layout}'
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
    [[ " ${all_steps[*]} latency report " == *" $step "* ]] || wrong_usage "there is no step '$step'"
done

# Lengths are in seconds. A shared host changes speed from moment to moment, so costs and rates
# take many short runs.
if $quick; then
    results=build/bench/quick/results page=build/bench/quick/performance.md
    repetitions=3 few=1 many=5 short=0.02 medium=0.1 long=0.3 turns=0.5 idle=2
    : "${clock_seconds:=2}" "${interrupt_seconds:=0.5}"
else
    results=build/bench/results page=docs/performance.md
    repetitions=9 few=3 many=21 short=0.03 medium=0.25 long=1 turns=1.5 idle=8
    : "${clock_seconds:=20}" "${interrupt_seconds:=1}"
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

generators='sleet[a-z0-9_]*|cas|cas_counter|mutex|peer_[a-z0-9_]*|counter'

step_cost() {
    repeat cost '^warm/' $medium
    repeat cost-burst "^burst/($generators)/" $short
}

step_cold() {
    repeat cold '^cold_' $turns
}

step_lines() {
    [[ -x build/bench/bin/sleet-traced-call ]] || return 0
    rm -rf build/bench/traced
    gdb -nx -batch -x bench/trace/lines.py --args build/bench/bin/sleet-traced-call \
        'machine=1 registry=build/bench/traced' >"$results/lines.log" 2>&1 ||
        die "the trace failed: $(tail -n 5 "$results/lines.log")"
}

step_rate() {
    repeat rate "^(rate|processes)/($generators)/" $short --benchmark_repetitions=$many
    repeat rate-sustained '^sustained/sleet/' $long --benchmark_repetitions=$few
}

step_crossing() {
    (($(nproc) == 1)) || repeat crossing '^(reply|hop)/sleet(_strict)?/' $medium
}

# A new process for each join, as in step_open.
step_share() {
    local i
    for ((i = 0; i < repetitions; i++)); do
        bench "share-join-$i" '^join/sleet/' --duration=0.05
    done
    repeat share-restart '^restart' $medium --benchmark_repetitions=$few
    repeat share-keeper '^keeper_' $medium --benchmark_repetitions=$few
    bench share-idle '^idle/.*/threads:(1|1000)/' --duration=$idle
}

step_latency() {
    repeat latency-fresh '^fresh/' $long
    if (($(nproc) > 1)); then
        repeat latency '^paced/|^(alone|neighbour.*)/(sleet|mutex|cas|counter)/' $medium
    fi
    grep -h _median "$results"/latency*.log
}

step_wake() {
    repeat wake '^wake.*/sleet/' $medium --benchmark_repetitions=$few
}

step_disturbance() {
    bench disturbance '^disturbance.*/(sleet|counter)/' --duration="$interrupt_seconds"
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
    LC_ALL=C lscpu | sed -nE 's/^ *Model name: +//p; s/^ *Hypervisor vendor: +/under /p'
    echo "$(nproc) CPUs"
    echo "Linux $(uname -r | cut -d- -f1), $(getconf GNU_LIBC_VERSION)"
    "$compiler" --version | sed -n 1p
    date -u +%F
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
say "writing $page; the raw results are in $results"
# Debian's matplotlib serves the system's Python alone.
/usr/bin/python3 -B bench/report/main.py "$results" "$page"
