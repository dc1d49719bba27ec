#!/usr/bin/env bash
# Times sleet verify beside sort and uniq on 10 million IDs, then measures its memory on 100 million.
# scripts/bench-verify.sh [ROUNDS], by default 3. It needs 4 GB under build/ while it runs.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

rounds=${1:-3}
[[ $rounds =~ ^[1-9][0-9]*$ ]] || die "usage: scripts/bench-verify.sh [ROUNDS]"

need build bench
targets=sleet_cli build build/verify -DSLEET_BUILD_BENCH=OFF -DSLEET_BUILD_ETCD=OFF \
    -DSLEET_BUILD_TESTS=OFF
PATH=$PWD/build/verify/bin:$PATH
scratch=$(mktemp -d "$PWD/build/verify/data-XXXXXX")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
# The C locale is sort's fastest.
export TMPDIR=$scratch LC_ALL=C

# mint TOTAL: 16 machines mint at once, each into its own file. Then one ID is repeated.
mint() {
    local machine process processes=()
    for machine in {0..15}; do
        sleet next --registry none --machine "$machine" -n $(($1 / 16)) >"host-$machine" &
        processes+=($!)
    done
    for process in "${processes[@]}"; do
        wait "$process"
    done
    planted=$(sed -n '1000{p;q}' host-3)
    echo "$planted" >>host-7
}

# measure COMMAND: sets seconds and megabytes, once the command has found just the planted ID.
measure() {
    local kibibytes
    command time -q -o usage -f '%e %M' sh -c "$1" >found || true
    [[ $(sed -nE 's/^(duplicate )?([0-9]{15,}).*/\2/p' found) == "$planted" ]] ||
        die "'$1' did not find exactly $planted"
    read -r seconds kibibytes <usage
    megabytes=$((kibibytes * 1024 / 1000000))
}

lowest() {
    printf '%s\n' "$@" | sort -g | sed -n 1p
}

# The two take turns, and each one's best round counts. sort gets every CPU, and more memory.
compare() {
    local round ours=() theirs=()
    for ((round = 0; round < rounds; round++)); do
        measure "sleet verify --quiet $2"
        ours+=("$seconds")
        measure "sort -n --buffer-size=2G --parallel=$(nproc) $2 | uniq -d"
        theirs+=("$seconds")
    done
    awk -v name="$1" -v ours="$(lowest "${ours[@]}")" -v theirs="$(lowest "${theirs[@]}")" \
        'BEGIN { printf "| %s | %.2f s | %.2f s | %.1f |\n", name, ours, theirs, theirs / ours }'
}

say "$(lscpu | sed -n 's/^Model name: *//p'), $(nproc) CPUs, $(sort --version | sed -n 1p)"
mint 10000000
cat host-* | shuf >shuffled
sort -n host-* >sorted
echo "| 10 million IDs | sleet verify | sort and uniq | ratio |"
echo "|---|---|---|---|"
compare "16 files, each in order" 'host-*'
compare "one file, in order" sorted
compare "one file, shuffled" shuffled
rm shuffled sorted

printf '\n| 100 million IDs | time | peak resident memory |\n|---|---|---|\n'
mint 100000000
measure "sleet verify --quiet host-*"
echo "| 16 files, each in order | $seconds s | $megabytes MB |"
rm host-*
measure "yes $planted | head -n 100000000 | sleet verify --quiet"
echo "| one ID, repeated, from a pipe | $seconds s | $megabytes MB |"
