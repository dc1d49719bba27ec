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
export PATH=/bin:/guest LD_LIBRARY_PATH=/lib64
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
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
    cut -d. -f1 /proc/uptime
}

# set_clock SECONDS: that far from the true time, so that steps do not add up.
boot_time=$(($(date +%s) - $(uptime_seconds)))
set_clock() {
    date -s "@$((boot_time + $(uptime_seconds) + $1))" >/dev/null
}

is_running() {
    [ ! -e /tmp/status ]
}

# The generator is opened on the lower three quarters of the CPUs. The upper half therefore has CPUs
# with a lane and CPUs without.
served=$((cpus * 3 / 4))

# Leaves in $rounds how many whole rounds fell within the run.
disturb() {
    rounds=0
    while is_running; do
        cpu=$((1 + rounds * 7 % (served - 1)))
        set_clock 2
        echo 0 >$system/cpu/cpu$cpu/online
        echo $((cpus / 2))-$((cpus - 1)) >$group/cpuset.cpus
        sleep 1
        set_clock -2
        echo 1 >$system/cpu/cpu$cpu/online
        echo 0-$((cpus - 1)) >$group/cpuset.cpus
        sleep 1
        if is_running; then rounds=$((rounds + 1)); fi
    done
    set_clock 0
}

# stress COMMIT FLAG...
stress() {
    echo "guest: sleet-stress --commit $*"
    rm -f /tmp/status
    echo 0-$((served - 1)) >$group/cpuset.cpus
    (
        echo 0 >$group/cgroup.procs
        status=0
        sleet-stress --seconds "${sleet_seconds:?}" --registry /tmp/registry --min-rate 1 \
            --tolerance 5000 --timeout 120s --patience 300 --commit "$@" >/tmp/report || status=$?
        echo $status >/tmp/status
    ) &
    # Threads start once their generator is open.
    while is_running && [ "$(wc -l <$group/cgroup.threads)" -le $served ]; do sleep 1; done
    disturb
    wait

    grep -v '^ \|^process \|^$' /tmp/report || true
    echo "guest: $rounds rounds of CPU offline and online, two cpuset changes and two clock steps"
    [ "$(cat /tmp/status)" = 0 ] || give_up "sleet-stress failed"
    grep -q "commit $1, lanes $served," /tmp/report || give_up "expected $1 and $served lanes"
    [ $rounds -gt 0 ] || give_up "the run was too short for one round; give it more seconds"
}

topology="$(nproc) CPUs, NUMA nodes $(cat $system/node/online), SMT $(cat $system/cpu/smt/active)"
echo "guest: Linux $(uname -r), $topology," \
    "clock source $(cat $system/clocksource/clocksource0/current_clocksource)"
[ "$topology" = "$cpus CPUs, NUMA nodes 0-1, SMT 1" ] || give_up "not the topology asked for"

for commit in rseq cas; do
    stress $commit --call mixed
    stress $commit --call mixed --placement migrating --processes 2
done
echo "guest: all runs passed"
poweroff -f
