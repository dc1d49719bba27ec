#!/usr/bin/env bash
# Runs sleet-stress in an emulated machine with many CPUs, SMT and two NUMA nodes, while the guest
# takes CPUs offline, changes the cpuset and steps its clock. It checks correctness, not speed.
#
# Usage: ./dev vm [CPUS [ROUNDS]]    defaults: 64 CPUs, and 3 rounds of those disturbances
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

cpus=${1:-64}
rounds=${2:-3}
boot_seconds=${SLEET_VM_BOOT_SECONDS:-90}
directory=build/vm
root=$directory/root

# Two sockets of cores with two threads; the machine type takes 255 CPUs at most.
if [[ ! $cpus =~ ^[1-9][0-9]{0,2}$ ]] || ((cpus % 4 != 0 || cpus < 8 || cpus > 252)); then
    die "CPUS is '$cpus': expected a multiple of 4 from 8 to 252"
fi
[[ $rounds =~ ^[1-9][0-9]{0,3}$ ]] || die "ROUNDS is '$rounds': expected 1 to 9999"
[[ $(uname -m) == x86_64 ]] || die "the guest runs this host's build, so the host must be x86-64"

# Leaves the kernel in $directory/vmlinuz. SLEET_VM_KERNEL names one to use instead.
fetch_kernel() {
    [[ ! -s $directory/vmlinuz ]] || return 0
    local package
    package=$(apt-cache depends linux-image-cloud-amd64 2>/dev/null |
        awk '/Depends: linux-image-/ { print $2; exit }') || true
    [[ $package ]] || die "apt knows no linux-image-cloud-amd64: on Debian run apt-get update;" \
        "elsewhere set SLEET_VM_KERNEL to an x86-64 kernel image"
    say "downloading $package"
    (
        cd "$directory"
        apt-get download -qq "$package"
        dpkg-deb --fsys-tarfile "$package"_*.deb | tar -xO --wildcards './boot/vmlinuz-*' >vmlinuz.part
        mv vmlinuz.part vmlinuz
        rm "$package"_*.deb
    )
}

pack_guest() {
    local program=$directory/build/bin/sleet-stress library
    rm -rf "$root"
    mkdir -p "$root"/{bin,dev,guest,lib64,proc,sys,tmp}
    cp "$(command -v busybox)" "$program" "$root/guest"
    ln -s /guest/busybox "$root/bin/sh"
    install -m 755 scripts/vm-guest.sh "$root/init"
    for library in $(ldd "$program" | grep -o '/[^ ]*'); do
        cp -L "$library" "$root/lib64"
    done
    (cd "$root" && find . | cpio --quiet -o -H newc -R 0:0) >"$directory/initramfs"
}

boot() {
    local half=$((cpus / 2))
    # The guest's CPUs outnumber the host's, so stalls that its watchdogs would report are normal.
    local arguments="console=ttyS0 quiet panic=-1 nosoftlockup rcupdate.rcu_cpu_stall_suppress=1"
    # They would also make it give up the counter, which patches its scheduler's clock: see below.
    arguments+=" tsc=nowatchdog"
    exec timeout --foreground $((1800 + 120 * rounds)) nice qemu-system-x86_64 \
        -nodefaults -nic none -display none -serial stdio -no-reboot \
        -accel tcg,thread=multi -cpu max,vendor=GenuineIntel \
        -smp "$cpus,sockets=2,cores=$((cpus / 4)),threads=2" -m 2G \
        -object memory-backend-ram,id=near,size=1G -object memory-backend-ram,id=far,size=1G \
        -numa "node,memdev=near,cpus=0-$((half - 1))" \
        -numa "node,memdev=far,cpus=$half-$((cpus - 1))" \
        -kernel "${SLEET_VM_KERNEL:-$directory/vmlinuz}" -initrd "$directory/initramfs" \
        -append "$arguments sleet_guest=yes sleet_cpus=$cpus sleet_rounds=$rounds" </dev/null
}

# Prints the console. When the kernel patches code that other CPUs are running, as it does while it
# boots, qemu 7.2 now and then keeps the old code and the guest hangs. Only a boot that started no
# program is tried again, so no run of sleet-stress gets a second chance.
run_guest() {
    local try console emulator line
    for try in 1 2 3 4; do
        say "booting $cpus emulated CPUs, try $try"
        exec {console}< <(boot)
        emulator=$!
        while IFS= read -r -t "$boot_seconds" -u "$console" line; do
            printf '%s\n' "$line"
            [[ $line == guest:* ]] || continue
            cat <&"$console"
            wait "$emulator" || die "qemu failed or ran out of time"
            return
        done
        kill "$emulator" 2>/dev/null || true
        wait "$emulator" || true
        exec {console}<&-
    done
    die "the guest's kernel started no program; on a slow host, raise SLEET_VM_BOOT_SECONDS"
}

need build vm
mkdir -p "$directory"
[[ ${SLEET_VM_KERNEL:-} ]] || fetch_kernel
targets=sleet_stress build "$directory/build" \
    -DSLEET_BUILD_BENCH=OFF -DSLEET_BUILD_ETCD=OFF -DSLEET_BUILD_SERVER=OFF -DSLEET_BUILD_TESTS=OFF
pack_guest
run_guest | tee "$directory/console.log"
grep -q '^guest: all runs passed' "$directory/console.log" ||
    die "the guest did not pass; see $directory/console.log"
