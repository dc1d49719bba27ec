#!/usr/bin/env bash
# Measures sleet, prints a verdict on each of its speed targets, and rewrites the figures of
# docs/performance.md and the README.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

page_steps=(summary streams quiet cost crossing share open memory alternatives)
all_steps=("${page_steps[@]}" cold rate keeper wake disturbance clock)
last_release=e17a0ea

usage() {
    cat <<END
usage: ./dev bench [FLAG...]

  --page                  only the steps that the manual needs, in about three minutes:
                          ${page_steps[*]}
  --quick                 short runs; writes to build/bench/quick, not to docs/
  --only=STEP[,STEP...]   run these again, and keep the other steps' last results. Besides
                          those above: ${all_steps[*]:${#page_steps[@]}}
                          --only=report just builds and reports; --only=latency prints
                          the tails of calls on a schedule, which need isolated CPUs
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
    --page) steps=("${page_steps[@]}") ;;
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
    processes=5 pair=0.1 quiet=5
    : "${clock_seconds:=2}" "${interrupt_seconds:=0.5}"
else
    results=build/bench/results page=docs/performance.md
    repetitions=9 few=3 many=21 short=0.03 medium=0.25 long=1 turns=1.5 idle=8
    processes=15 pair=0.2 quiet=20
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

step_summary() {
    build/bench/bin/sleet-bench --json --duration=$pair --processes=$processes \
        >"$results/summary.jsonl" ||
        die "the summary failed; its findings are in $results/summary.jsonl"
}

# A cold call's time can differ twofold between processes, so each repetition gets its own.
step_streams() {
    local i cold='^pair_cold_.*:(next|stream|inline|earlier)/'
    cold+='|^pair_cold_1024/.*:(warmed|next_counter)/|^pair_clock/.*:(next|inline)/'
    local warm='^pair_warm/.*_counter/|^pair_warm/.*:earlier/|^streams/|^rate/cas/threads:2/'
    for ((i = 0; i < processes; i++)); do
        bench "streams-cold-$i" "$cold" --duration=$pair "${earlier[@]}"
        bench "streams-warm-$i" "$warm" --duration=$short "${earlier[@]}"
    done
}

# A process takes one sample a second, and sleeps between. So they run at once, out of step.
step_quiet() {
    local i call started=()
    for ((i = 0; i < processes; i++)); do
        for call in stream inline; do
            bench "quiet-$call-$i" "^pair_quiet/.*:$call/" --duration=$quiet &
            started+=($!)
            sleep 0.03
        done
    done
    for i in "${started[@]}"; do
        wait "$i"
    done
}

step_cost() {
    repeat cost '^warm/' $medium
    repeat cost-burst "^burst/($generators)/" $short
}

step_cold() {
    repeat cold '^cold_' $turns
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
}

step_keeper() {
    repeat keeper '^keeper_' $medium --benchmark_repetitions=$few
    bench keeper-idle '^idle/.*/threads:(1|1000)/' --duration=$idle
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

# Sets `earlier` to the flag that has sleet-bench load the last release's library too.
build_last_release() {
    local source=build/bench/$last_release
    earlier=()
    if ! git cat-file -e $last_release 2>/dev/null; then
        say "this copy lacks the git history, so the last release is not timed"
        return
    fi
    earlier=(--earlier="$PWD/$source/build/lib/libsleet.so")
    [[ ! -e $source/build/lib/libsleet.so ]] || return 0
    mkdir -p $source
    git archive $last_release | tar --extract -C $source
    (cd $source && targets=sleet build build -DSLEET_BUILD_{BENCH,COMMANDS,ETCD,TESTS}=OFF)
}

need build bench
build build/bench -DSLEET_BUILD_ALTERNATIVES=ON -DSLEET_BUILD_{COMMANDS,SERVER,TESTS}=OFF
build_last_release
mkdir -p "$results"
for step in "${steps[@]}"; do
    [[ $step != report ]] || continue
    say "$step"
    rm -f "$results/$step"[-.]*
    "step_$step"
    touch "$results/$step.done"
done

say "the verdicts; the raw results are in $results"
python3 -B bench/report/main.py "$results"
for step in "${page_steps[@]}"; do
    [[ -e $results/$step.done ]] || { say "$page stays as it is until '$step' has run" && exit; }
done
say "writing $page"
! $quick || cp docs/performance.md "$page"
python3 -B bench/report/main.py "$results" "$page"
$quick || python3 -B -m scripts.manual.headline
