#!/usr/bin/env bash
# Prints the figures of docs/python.md and docs/postgresql.md, in about a minute. Each subject takes
# turns with its baselines, and a figure is the median of its turns.
#
#     tests/bindings/measure.sh [BUILD_DIRECTORY]
SLEET_SOURCE=$(realpath "$(dirname "$0")/../..")
SLEET_BUILD=$(realpath "${1:-$SLEET_SOURCE/build}")
source "$SLEET_SOURCE/tests/support/script.sh"
source "$SLEET_SOURCE/tests/bindings/extension.sh"

# Twitter's layout holds 4,096 IDs a millisecond, which a loop uses up.
wide=time:41,machine:2,sequence:20
install_python
cd "$stage"

# table TITLE UNIT: from lines of "name|value". A ratio is to the first name's value in that turn.
table() {
    python3 -c '
import statistics, sys
turns = {}
for line in sys.stdin:
    name, value = line.rsplit("|", 1)
    turns.setdefault(name, []).append(float(value))
print(f"\n| {sys.argv[1]} | {sys.argv[2]} | ratio | range of ratios |\n|---|---|---|---|")
base = next(iter(turns.values()))
for name, values in turns.items():
    ratios = [value / other for value, other in zip(values, base)]
    print(f"| {name} | {statistics.median(values):,.1f} | {statistics.median(ratios):.2f}",
          f"| {min(ratios):.2f} to {max(ratios):.2f} |")
' "$@"
}

python_calls() {
    SLEET_REGISTRY=$stage/registry python3 - "$wide" "$segments/python" <<'END'
import sys, time, timeit, uuid
import sleet

gen = sleet.Generator(machine=1, layout=sys.argv[1], share=sys.argv[2])
stream = gen.stream(0)
calls = {"time.time_ns()": 1, "gen.next()": 1, "stream.next()": 1, "gen.batch(1000)": 1000,
         "uuid.uuid4()": 1}
for _ in range(31):
    for call, ids in calls.items():
        count = (5000 if "uuid" in call else 200000) // ids
        print(f"`{call}`|{timeit.timeit(call, number=count, globals=globals()) / count / ids * 1e9}")
END
}

# The function in the select list streams its rows; in FROM it would store them first.
million_calls() {
    local call
    for _ in {1..7}; do
        for call in "nextval('plain')" "nextval('cached')" "sleet.next_id()" "1"; do
            echo -n "\`$call\`|"
            sql "SELECT $call" "EXPLAIN (ANALYZE, TIMING OFF)
                 SELECT count($call) FROM (SELECT generate_series(1, 1000000)) AS rows" |
                awk '/Execution Time/ {print $3}'
        done
    done
}

insert() {
    sql 'TRUNCATE "bigserial", "sleet"'
    pgbench --no-vacuum --protocol=prepared --client=4 --jobs=2 --time=1 "$@"
}

inserts() {
    local table
    for _ in {1..6}; do
        for table in bigserial sleet sleet bigserial; do
            insert --file=$table | awk -v name=$table '/^tps/ {print name "|" $3}'
        done
    done
}

# Each transaction picks one of the two at random, so both meet the same noise.
mixed_inserts() {
    for _ in {1..7}; do
        rm -f mixed.*
        insert --file=bigserial --file=sleet --log --log-prefix=mixed >/dev/null
        awk '{sum[$4] += $3; count[$4]++}
             END {print "bigserial|" sum[0] / count[0]; print "sleet|" sum[1] / count[1]}' mixed.*
    done
}

first_calls() {
    local call
    for _ in {1..21}; do
        for call in "nextval('plain')" "sleet.next_id()"; do
            echo -n "\`$call\`|"
            sql '\timing on' "SELECT $call" | awk '/^Time/ {print $2}'
        done
    done
}

echo "$(nproc) CPUs,$(grep -m1 'model name' /proc/cpuinfo | cut -d: -f2); $(python3 -V); $(postgres -V)"
python_calls | table "call" "ns an ID"

start_server "machine=1 layout=$wide" "shared_buffers = 128MB" "jit = off"
sql 'CREATE SEQUENCE plain' 'CREATE SEQUENCE cached CACHE 1000000'
million_calls | table "a million calls" "ms"
postgresql_control stop

# With commits that wait for no disk, the key has its largest share of an insert's cost.
start_server "machine=1" "shared_buffers = 128MB" "synchronous_commit = off" "autovacuum = off"
sql 'CREATE SEQUENCE plain' 'CREATE TABLE "bigserial" (id bigserial PRIMARY KEY, item text)' \
    'CREATE TABLE "sleet" (id bigint PRIMARY KEY DEFAULT sleet.next_id(), item text)'
for name in bigserial sleet; do
    echo "INSERT INTO \"$name\" (item) VALUES ('anvil')" >$name
done
inserts | table "pgbench, 4 clients" "inserts a second"
mixed_inserts | table "pgbench, both in one run" "µs an insert"
first_calls | table "a connection's first call" "ms"
