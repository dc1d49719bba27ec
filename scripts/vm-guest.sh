#!/bin/sh
# The first and only program of the machine that vm.sh boots. It sets the clock and takes CPUs
# offline, so it must run nowhere else.
set -eu

refuse() {
    echo "error: this script runs only inside the guest of ./dev vm" >&2
    exit 1
}

# Process 1 of a container shares its host's kernel, and so lacks the word on the command line.
[ $$ = 1 ] || refuse
/guest/busybox mount -t proc proc /proc
/guest/busybox grep -qw sleet_guest=yes /proc/cmdline || refuse

/guest/busybox --install -s /bin
export PATH=/bin:/guest LD_LIBRARY_PATH=/lib
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mkdir /dev/shm
mount -t tmpfs tmpfs /dev/shm
mount -t cgroup2 cgroup2 /sys/fs/cgroup

cpus=${sleet_cpus:?}
system=/sys/devices/system
group=/sys/fs/cgroup/stress
echo +cpuset >/sys/fs/cgroup/cgroup.subtree_control
mkdir $group

give_up() {
    echo "guest: FAILED: $*"
    poweroff -f
}
trap 'give_up "a command of this script failed"' EXIT

uptime_seconds() {
    read -r uptime _ </proc/uptime
    echo "${uptime%.*}"
}

# set_clock SECONDS: that far from the true time, so that steps do not add up. A stall of the
# emulator between reading and setting leaves the clock further back, and then it is set again.
boot_time=$(($(date +%s) - $(uptime_seconds)))
set_clock() {
    while :; do
        before=$(uptime_seconds)
        date -s "@$((boot_time + before + $1))" >/dev/null
        [ $(($(uptime_seconds) - before)) -gt 1 ] || break
    done
}

# The generator is opened on the lower three quarters of the CPUs. The upper half therefore has CPUs
# with a lane and CPUs without.
served=$((cpus * 3 / 4))

# The CPUs that go offline are among those of six pinned threads.
disturb() {
    for round in $(seq "${sleet_rounds:?}"); do
        cpu=$((1 + round % 5))
        set_clock 2
        echo 0 >$system/cpu/cpu$cpu/online
        sleep 1
        echo $((cpus / 2))-$((cpus - 1)) >$group/cpuset.cpus
        set_clock -2
        sleep 1
        echo 1 >$system/cpu/cpu$cpu/online
        echo 0-$((cpus - 1)) >$group/cpuset.cpus
        sleep 1
    done
    set_clock 0
}

# start FLAG...
start() {
    echo "guest: sleet-stress $*"
    echo 0-$((served - 1)) >$group/cpuset.cpus
    : >/tmp/report
    (
        echo 0 >$group/cgroup.procs
        # An emulated CPU can go without time for many seconds.
        exec sleet-stress --call mixed --registry /tmp/registry --min-rate 0 --timeout 300s \
            --patience 600 "$@" >/tmp/report 2>&1
    ) &
}

# finish [LANES]
finish() {
    status=0
    wait $! || status=$?
    awk '/^ / { minted += ($4 != 0); next } /./ && !/^process / { print }
        END { if (minted) print "threads that minted", minted }' /tmp/report
    [ $status = 0 ] || give_up "sleet-stress failed"
    lanes=${1:-$served}
    grep -q "lanes $lanes," /tmp/report || give_up "expected $lanes lanes"
}

# disturbed_run PROCESSES THREADS PLACEMENT
disturbed_run() {
    start --processes "$1" --threads "$2" --placement "$3" --until-signal --tolerance 6000
    # The supervisor and, in each process, a main thread, a keeper and the minting threads.
    tasks=$((1 + $1 * (2 + $2)))
    while [ ! -s /tmp/report ] && [ "$(wc -l <$group/cgroup.threads)" -lt $tasks ]; do sleep 1; done
    sleep 1
    disturb
    kill $! || true
    finish
}

topology="$(nproc) CPUs, NUMA nodes $(cat $system/node/online), SMT $(cat $system/cpu/smt/active)"
echo "guest: Linux $(uname -r), $topology," \
    "clock source $(cat $system/clocksource/clocksource0/current_clocksource)"
[ "$topology" = "$cpus CPUs, NUMA nodes 0-1, SMT 1" ] || give_up "not the topology asked for"

stress() {
    # Left in peace: with every CPU busy, the emulator needs minutes to take one offline.
    start --seconds 5
    finish
    disturbed_run 1 6 pinned
    disturbed_run 2 4 migrating
}

# Members are killed and stopped at random. Every CPU gets a lane, whatever the members' cpuset.
share() {
    start --share host --processes $((4 * cpus)) --kills $((20 * sleet_rounds)) \
        --threads 1 --rate 2 --window 10s --open-timeout 300s --tolerance 6000
    finish "$cpus"
}

run_tests() {
    failed=
    for program in /tests/*; do
        "$program" >/tmp/report 2>&1 || failed="$failed ${program##*/}"
        echo "guest: ${program##*/}"
        grep -vE '^\[( RUN|  *OK|====)' /tmp/report
    done
    [ -z "$failed" ] || give_up "$failed"
}

for part in $(echo "${sleet_parts:?}" | tr , ' '); do
    case $part in
    tests) run_tests ;;
    stress) stress ;;
    share) share ;;
    esac
done
echo "guest: all runs passed"
poweroff -f
