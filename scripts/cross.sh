#!/usr/bin/env bash
# Tests the CPU code that a native build leaves out: aarch64 under qemu-user, and arch/generic.
source "$(dirname "$0")/common.sh"
source scripts/arm64.sh

need build check

# qemu-user looks for a file under its -L prefix first, so these stand in for the kernel's.
set_clock_source() {
    local directory=$sysroot/sys/devices/system/clocksource/clocksource0
    mkdir -p "$directory"
    echo "$1" | tee "$directory/current_clocksource" >"$directory/available_clocksource"
}

# stress DIRECTORY CLOCK [EMULATOR...]: CLOCK is the one that sleet must choose.
stress() {
    local commands=$1/bin expected="$2 cas" chosen
    shift 2
    chosen=$("$@" "$commands/sleet" info --json | jq -r '.clock + " " + .commit')
    [[ $chosen == "$expected" ]] || die "$commands/sleet chose $chosen, not $expected"
    say "sleet-stress with $chosen"
    "$@" "$commands/sleet-stress" --seconds 2 --threads 4 --placement migrating --call mixed \
        --registry "$registry"
}

# On aarch64, glibc 2.31 refuses to dlopen static thread-local storage that is aligned any further.
check_tls_alignment() {
    local alignment
    alignment=$(readelf --program-headers --wide "$1" | awk '$1 == "TLS" { print $NF }')
    [[ $alignment =~ ^0x(1|2|4|8|10)$ ]] ||
        die "$1 aligns its thread-local storage to '$alignment', but glibc 2.31 allows only 0x10"
}

registry=$(mktemp -d)
trap 'rm -rf "$registry"' EXIT

say "aarch64, under qemu-user"
build_for_arm64
check_tls_alignment $arm64_build/lib/libsleet.so
set_clock_source arch_sys_counter
run_ctest $arm64_build --label-regex portable
stress $arm64_build tsc qemu-aarch64 -L "$sysroot"
set_clock_source jiffies
stress $arm64_build kernel qemu-aarch64 -L "$sysroot"

say "arch/generic"
build_portable build/cross/generic -DSLEET_ARCH=generic
run_ctest build/cross/generic --label-regex portable
stress build/cross/generic kernel
