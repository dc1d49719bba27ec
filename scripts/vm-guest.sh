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

# The generator is opened on the lower three quarters of the CPUs. The upper half therefore has CPUs
# with a lane and CPUs without.
served=$((cpus * 3 / 4))

# disturb ROUNDS
disturb() {
    for round in $(seq "$1"); do
        cpu=$((1 + round * 7 % (served - 1)))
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

is_starting() {
    [ ! -s /tmp/report ] && [ "$(wc -l <$group/cgroup.threads)" -lt "$1" ]
}

# stress ROUNDS COMMIT PROCESSES THREADS PLACEMENT
stress() {
    flags="--commit $2 --processes $3 --threads $4 --placement $5"
    echo "guest: sleet-stress $flags; rounds: $1"
    echo 0-$((served - 1)) >$group/cpuset.cpus
    : >/tmp/report
    (
        echo 0 >$group/cgroup.procs
        # An emulated CPU can go without time for many seconds.
        # shellcheck disable=SC2086 # a list of words
        exec sleet-stress $flags --until-signal --call mixed --registry /tmp/registry \
            --tolerance 5000 --min-rate 0 --timeout 300s --patience 600 >/tmp/report 2>&1
    ) &
    # The supervisor and, in each process, a main thread, a keeper and the minting threads.
    while is_starting $((1 + $3 * (2 + $4))); do sleep 1; done
    sleep 2
    disturb "$1"
    status=0
    kill $! || true
    wait $! || status=$?

    awk '/^ / { minted += ($4 != 0); next } /./ && !/^process / { print }
        END { print "threads that minted", minted + 0 }' /tmp/report
    [ $status = 0 ] || give_up "sleet-stress failed"
    grep -q "commit $2, lanes $served," /tmp/report || give_up "expected $2 and $served lanes"
}

topology="$(nproc) CPUs, NUMA nodes $(cat $system/node/online), SMT $(cat $system/cpu/smt/active)"
echo "guest: Linux $(uname -r), $topology," \
    "clock source $(cat $system/clocksource/clocksource0/current_clocksource)"
[ "$topology" = "$cpus CPUs, NUMA nodes 0-1, SMT 1" ] || give_up "not the topology asked for"

for commit in rseq cas; do
    # With every CPU busy, the emulator takes long over one round.
    stress 1 $commit 1 $served pinned
    stress "${sleet_rounds:?}" $commit 2 4 migrating
done
echo "guest: all runs passed"
poweroff -f
