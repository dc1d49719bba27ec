# shellcheck shell=bash
# Building for aarch64, for ./dev cross and ./dev vm. Source it after common.sh.

sysroot=$PWD/build/cross/sysroot
arm64_build=build/cross/aarch64
arm64_libraries=(libc6-dev libck-dev libcmocka-dev libhwloc-dev libjansson-dev libyajl-dev
    zlib1g-dev)

# arm64_apt PROGRAM ARGUMENT...: apt-get or apt-cache with a state of its own, in which the machine
# is an empty arm64 one. dpkg never learns of it.
arm64_state=$PWD/build/cross/apt
arm64_apt() {
    "$1" -qq -o "Dir::State=$arm64_state" -o "Dir::State::status=$arm64_state/status" \
        -o "Dir::Cache=$arm64_state" -o APT::Architecture=arm64 -o APT::Architectures=arm64 \
        -o "APT::Sandbox::User=$(id -un)" "${@:2}"
}

arm64_update() {
    rm -rf "$arm64_state"
    mkdir -p "$arm64_state"/{lists,archives}/partial
    touch "$arm64_state/status"
    arm64_apt apt-get update
}

make_sysroot() {
    local file wanted="$sysroot ${arm64_libraries[*]}"
    [[ $(cat "$sysroot/complete" 2>/dev/null) != "$wanted" ]] || return 0
    say "unpacking ${arm64_libraries[*]} for arm64"
    rm -rf "$sysroot"
    mkdir -p "$sysroot/usr/lib"
    arm64_update
    arm64_apt apt-get install --yes --download-only --no-install-recommends "${arm64_libraries[@]}" ||
        die "apt's sources offer no arm64 packages; Debian's do, and Ubuntu keeps them in its ports"

    ln -s usr/lib "$sysroot/lib"
    for file in "$arm64_state"/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$file" | tar --extract --keep-directory-symlink -C "$sysroot"
    done
    # An absolute link would lead to the host's file.
    find "$sysroot/usr/lib" -lname '/*' | while read -r file; do
        ln -sfnr "$sysroot$(readlink "$file")" "$file"
    done
    rm -rf "$arm64_state"
    echo "$wanted" >"$sysroot/complete"
}

# portable_tests DIRECTORY: the programs of the tests with that label.
portable_tests() {
    ctest --test-dir "$1" --label-regex portable --show-only=json-v1 | jq -r '"test_" + .tests[].name'
}

# build_portable DIRECTORY CMAKE_FLAG...: the commands, and the portable tests. Debug information
# would cost time and change no instruction.
build_portable() {
    configure "$@" -DSLEET_WERROR=ON -DSLEET_BUILD_{BENCH,ETCD,SERVER}=OFF \
        -DCMAKE_C_FLAGS_RELWITHDEBINFO="-O2 -DNDEBUG"
    targets="sleet_cli sleet_stress $(portable_tests "$1")" build "$1"
}

build_for_arm64() {
    make_sysroot
    build_portable $arm64_build -DCMAKE_SYSROOT="$sysroot" \
        -DCMAKE_TOOLCHAIN_FILE="$PWD/cmake/aarch64-toolchain.cmake"
}
