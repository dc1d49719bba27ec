#!/usr/bin/env bash
# Fuzzes the parsers: scripts/fuzz.sh [SECONDS [TARGET...]], by default all of them for 3 s each.
# What a run has learnt stays in build/fuzz/corpus, and the next goes on from there.
source "$(dirname "$0")/common.sh"

seconds=${1:-3}
[[ $seconds =~ ^[1-9][0-9]*$ ]] || die "usage: scripts/fuzz.sh [SECONDS [TARGET...]]"
names=("${@:2}")
((${#names[@]})) || mapfile -t names < <(basename -s .c tests/fuzz/*.c)
for name in "${names[@]}"; do
    [[ -e tests/fuzz/$name.c ]] || die "there is no target tests/fuzz/$name.c"
done

# A seed is one line, with printf's escapes.
plant_seeds() {
    local seed count=0
    mkdir -p "$2"
    while IFS= read -r seed; do
        count=$((count + 1))
        printf '%b' "$seed" >"$2/seed-$count"
    done <"$1"
}

need build check
directory=build/fuzz
targets=fuzzers build $directory -DCMAKE_C_COMPILER=clang -DSLEET_BUILD_FUZZERS=ON \
    -DSLEET_SANITIZE=address,undefined -DSLEET_BUILD_BENCH=OFF -DSLEET_BUILD_ETCD=OFF

for name in "${names[@]}"; do
    corpus=$directory/corpus/$name log=$directory/$name.log
    plant_seeds "tests/fuzz/seeds/$name.txt" "$corpus"
    # close_fd_mask drops the file reader's messages; libFuzzer keeps a stream of its own.
    if ! "$directory/bin/fuzz_$name" "$corpus" -max_total_time="$seconds" -max_len=2048 -timeout=30 \
        -close_fd_mask=2 -artifact_prefix="$directory/$name-" >"$log" 2>&1; then
        tail -n 60 "$log" >&2
        die "$name failed; to repeat it, give $directory/bin/fuzz_$name the file named above"
    fi
    say "$name: $(grep '^Done' "$log")"
done
