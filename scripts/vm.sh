#!/usr/bin/env bash
# Runs sleet-stress in an emulated machine with many CPUs, SMT and two NUMA nodes, while the guest
# takes CPUs offline, changes the cpuset and steps its clock. It checks correctness, not speed.
#
# Usage: ./dev vm [--arm64] [--only PART[,PART...]] [CPUS [ROUNDS]]
#
#   --arm64  an arm64 machine, which also runs the portable tests
#   PART     stress, share, or with --arm64 tests
#   CPUS     default: 64, or 8 with --arm64
#   ROUNDS   of those disturbances, and of 20 kills with share; default: 3
source "$(dirname "$0")/common.sh"
source scripts/arm64.sh

architecture=amd64 cpus=64 parts=stress,share
if [[ ${1:-} == --arm64 ]]; then
    architecture=arm64 cpus=8 parts=tests,$parts
    shift
fi
if [[ ${1:-} == --only ]]; then
    part="(${parts//,/|})"
    [[ ${2:-} =~ ^$part(,$part)*$ ]] || die "PART is '${2:-}': expected some of $parts"
    parts=$2
    shift 2
fi
cpus=${1:-$cpus}
rounds=${2:-3}
boot_seconds=${SLEET_VM_BOOT_SECONDS:-90}
directory=build/vm/$architecture
root=$directory/root

# Two sockets of cores with two threads; the machine type takes 255 CPUs at most.
if [[ ! $cpus =~ ^[1-9][0-9]{0,2}$ ]] || ((cpus % 4 != 0 || cpus < 8 || cpus > 252)); then
    die "CPUS is '$cpus': expected a multiple of 4 from 8 to 252"
fi
[[ $rounds =~ ^[1-9][0-9]{0,3}$ ]] || die "ROUNDS is '$rounds': expected 1 to 9999"

# guest_apt PROGRAM ARGUMENT...
guest_apt() {
    if [[ $architecture == arm64 ]]; then arm64_apt "$@"; else "$@"; fi
}

# fetch PACKAGE PATTERN NAME: leaves the package's one file that matches in $directory/NAME.
fetch() (
    say "downloading $1"
    cd "$directory"
    guest_apt apt-get download -qq "$1"
    dpkg-deb --fsys-tarfile "$1"_*.deb | tar -xO --wildcards "$2" >"$3.part"
    chmod +x "$3.part"
    mv "$3.part" "$3"
    rm "$1"_*.deb
)

# SLEET_VM_KERNEL names one to use instead.
fetch_kernel() {
    [[ ! ${SLEET_VM_KERNEL:-} && ! -s $directory/vmlinuz ]] || return 0
    local package image=linux-image-cloud-$architecture
    package=$(guest_apt apt-cache depends "$image" 2>/dev/null |
        awk '/Depends: linux-image-/ { print $2; exit }') || true
    [[ $package ]] || die "apt knows no $image: on Debian run apt-get update;" \
        "elsewhere set SLEET_VM_KERNEL to a kernel image for $architecture"
    fetch "$package" './boot/vmlinuz-*' vmlinuz
}

# put FOLDER PROGRAM: into the guest, with its libraries.
put() {
    local library prefix='' list=(ldd)
    if [[ $architecture == arm64 ]]; then
        prefix=$sysroot list=(qemu-aarch64 -L "$sysroot" -E LD_TRACE_LOADED_OBJECTS=1)
    fi
    cp "$2" "$root/$1"
    for library in $("${list[@]}" "$2" | grep -o '/[^ ]*'); do
        [[ ! -e $prefix$library ]] || library=$prefix$library
        cp -L "$library" "$root/lib"
    done
}

prepare_amd64() {
    [[ $(uname -m) == x86_64 ]] || die "the guest runs this host's build, so the host must be x86-64"
    need library
    need_packages busybox-static cpio qemu-system-x86
    fetch_kernel
    targets=sleet_stress build "$directory/build" -DSLEET_BUILD_{BENCH,ETCD,SERVER,TESTS}=OFF
    cp "$(command -v busybox)" "$root/guest"
    put guest "$directory/build/bin/sleet-stress"

    emulator=(qemu-system-x86_64 -cpu "max,vendor=GenuineIntel")
    # Stalls would make the kernel give up the counter, which patches its scheduler's clock: see
    # run_guest.
    kernel_arguments="console=ttyS0 tsc=nowatchdog"
}

prepare_arm64() {
    local program
    need build check
    need_packages cpio qemu-system-arm
    build_for_arm64
    [[ -s $directory/busybox && -s ${SLEET_VM_KERNEL:-$directory/vmlinuz} ]] || arm64_update
    fetch_kernel
    [[ -s $directory/busybox ]] || fetch busybox-static '*/bin/busybox' busybox
    cp "$directory/busybox" "$root/guest"
    put guest "$arm64_build/bin/sleet-stress"
    for program in $(portable_tests "$arm64_build"); do
        put tests "$arm64_build/bin/$program"
    done
    cp -L "$sysroot"/lib/*/libgcc_s.so.1 "$root/lib" # glibc loads it to cancel a thread
    # The tests know their samples by the full path.
    cp -r --parents "$PWD"/tests/*/samples "$root"

    emulator=(qemu-system-aarch64 -machine "virt,gic-version=3" -cpu neoverse-n1)
    # qemu describes no caches, of which the scheduler complains at each change of the cpuset.
    kernel_arguments="console=ttyAMA0 loglevel=3"
}

pack_guest() {
    rm -rf "$root"
    mkdir -p "$root"/{bin,dev,guest,lib,proc,sys,tests,tmp}
    chmod 1777 "$root/tmp"
    ln -s lib "$root/lib64"
    ln -s /guest/busybox "$root/bin/sh"
    install -m 755 scripts/vm-guest.sh "$root/init"
    "prepare_$architecture"
    (cd "$root" && find . | cpio --quiet -o -H newc -R 0:0) >"$directory/initramfs"
}

boot() {
    local half=$((cpus / 2))
    # The guest's CPUs outnumber the host's, so stalls that its watchdogs would report are normal.
    local arguments="quiet panic=-1 nosoftlockup rcupdate.rcu_cpu_stall_suppress=1 $kernel_arguments"
    arguments+=" sleet_guest=yes sleet_cpus=$cpus sleet_rounds=$rounds sleet_parts=$parts"
    exec timeout --foreground $((1800 + 120 * rounds)) nice "${emulator[@]}" \
        -nodefaults -nic none -display none -serial stdio -no-reboot \
        -accel tcg,thread=multi \
        -smp "$cpus,sockets=2,cores=$((cpus / 4)),threads=2" -m 2G \
        -object memory-backend-ram,id=near,size=1G -object memory-backend-ram,id=far,size=1G \
        -numa "node,memdev=near,cpus=0-$((half - 1))" \
        -numa "node,memdev=far,cpus=$half-$((cpus - 1))" \
        -kernel "${SLEET_VM_KERNEL:-$directory/vmlinuz}" -initrd "$directory/initramfs" \
        -append "$arguments" </dev/null
}

# Prints the console. When the kernel patches code that other CPUs are running, as it does while it
# boots, qemu 7.2 now and then keeps the old code and the guest hangs. Only a boot that started no
# program is tried again, so no run of sleet-stress gets a second chance.
run_guest() {
    local try console machine line
    for try in 1 2 3 4; do
        say "booting $cpus emulated CPUs, try $try"
        exec {console}< <(boot)
        machine=$!
        while IFS= read -r -t "$boot_seconds" -u "$console" line; do
            printf '%s\n' "$line"
            [[ $line == guest:* ]] || continue
            cat <&"$console"
            wait "$machine" || die "qemu failed or ran out of time"
            return
        done
        kill "$machine" 2>/dev/null || true
        wait "$machine" || true
        exec {console}<&-
    done
    die "the guest's kernel started no program; on a slow host, raise SLEET_VM_BOOT_SECONDS"
}

pack_guest
run_guest | tee "$directory/console.log"
grep -q '^guest: all runs passed' "$directory/console.log" ||
    die "the guest did not pass; see $directory/console.log"
