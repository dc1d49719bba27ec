#!/usr/bin/env bash
# Tests the CPU code that a native build leaves out: aarch64 under qemu-user, and arch/generic.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

need build cross
sysroot=$PWD/build/cross/sysroot
libraries=(libc6-dev libck-dev libcmocka-dev libhwloc-dev liburcu-dev)

# apt gets a state of its own, in which the machine is an empty arm64 one. dpkg never learns of it.
make_sysroot() {
    local state=$PWD/build/cross/apt file
    local apt=(apt-get -qq -o "Dir::State=$state" -o "Dir::State::status=$state/status"
        -o "Dir::Cache=$state" -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o "APT::Sandbox::User=$(id -un)")
    say "unpacking ${libraries[*]} for arm64"
    rm -rf "$state" "$sysroot"
    mkdir -p "$state"/{lists,archives}/partial "$sysroot/usr/lib"
    touch "$state/status"
    "${apt[@]}" update
    "${apt[@]}" install --yes --download-only --no-install-recommends "${libraries[@]}" ||
        die "apt's sources offer no arm64 packages; Debian's do, and Ubuntu keeps them in its ports"

    ln -s usr/lib "$sysroot/lib"
    for file in "$state"/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$file" | tar --extract --keep-directory-symlink -C "$sysroot"
    done
    # An absolute link would lead to the host's file.
    find "$sysroot/usr/lib" -lname '/*' | while read -r file; do
        ln -sfnr "$sysroot$(readlink "$file")" "$file"
    done
    rm -rf "$state"
    echo "$sysroot ${libraries[*]}" >"$sysroot/complete"
}

# qemu-user looks for a file under its -L prefix first, so these stand in for the kernel's.
set_clock_source() {
    local directory=$sysroot/sys/devices/system/clocksource/clocksource0
    mkdir -p "$directory"
    echo "$1" | tee "$directory/current_clocksource" >"$directory/available_clocksource"
}

# build_and_test DIRECTORY CMAKE_FLAG...: the commands, and the tests that are labelled portable.
build_and_test() {
    targets="sleet_cli sleet_stress" build "$@" -DSLEET_WERROR=ON -DSLEET_BUILD_BENCH=OFF \
        -DSLEET_BUILD_ETCD=OFF -DSLEET_BUILD_SERVER=OFF
    ctest --test-dir "$1" --label-regex portable --show-only=json-v1 |
        jq -r '"test_" + .tests[].name' | xargs cmake --build "$1" --parallel "$(nproc)" --target
    run_ctest "$1" --label-regex portable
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

registry=$(mktemp -d)
trap 'rm -rf "$registry"' EXIT

say "aarch64, under qemu-user"
[[ $(cat "$sysroot/complete" 2>/dev/null) == "$sysroot ${libraries[*]}" ]] || make_sysroot
set_clock_source arch_sys_counter
build_and_test build/cross/aarch64 -DCMAKE_SYSROOT="$sysroot" \
    -DCMAKE_TOOLCHAIN_FILE="$PWD/cmake/aarch64-toolchain.cmake"
stress build/cross/aarch64 tsc qemu-aarch64 -L "$sysroot"
set_clock_source jiffies
stress build/cross/aarch64 kernel qemu-aarch64 -L "$sysroot"

say "arch/generic"
build_and_test build/cross/generic -DSLEET_ARCH=generic
stress build/cross/generic kernel
