#!/usr/bin/env bash
# The standalone build, and the library's own tests on it: standalone.sh COMPILER
source "$SLEET_SOURCE/tests/support/script.sh"

export CC=$1
command -v "$CC" >/dev/null || skip "$CC is not installed"
stage=$(mktemp -d)
segments=$(mktemp -d /dev/shm/sleet-standalone.XXXXXX)
trap 'rm -rf "$stage" "$segments"' EXIT
cd "$SLEET_SOURCE"

# Any use of hwloc or Concurrency Kit is an error.
mkdir "$stage/poison"
echo '#error' | tee "$stage/poison/hwloc.h" >"$stage/poison/ck_pr.h"
CFLAGS="-I$stage/poison -Wall -Wextra -Wconversion -Werror" sh core/standalone.sh "$stage" >/dev/null
"$CC" -O2 -static -Icore/include tests/languages/together/member.c -L"$stage" -lsleet -pthread \
    -o "$stage/member" 2>"$stage/warnings" || fail "$(<"$stage/warnings")"

test_the_librarys_tests() {
    local tests=$SLEET_SOURCE/tests source name
    local flags=(-O1 -std=gnu11 -D_GNU_SOURCE -DSLEET_STANDALONE -I"$tests"{,/core}
        -I"$SLEET_SOURCE"/{core,core/include,arch,arch/native} -DSAMPLES="\"$tests/core/samples\""
        -DSTREAM_SAMPLES="\"$tests/streams/samples\"")
    local rig=("$tests"/core/{*rig,fake_*}.c "$tests"/support/{support,children,main}.c)
    local cmocka=(-lcmocka)
    if [[ $CC == musl-gcc ]]; then
        mkdir include
        ln -s /usr/include/{cmocka.h,linux,asm-generic,"$(cc -print-multiarch)"/asm} include
        flags+=(-isystem include)
        cp "$(cc -print-file-name=libcmocka.so.0)" .
        # cmocka also asks for glibc's loader, whose name this takes.
        "$CC" -shared -fPIC "$tests/standalone/unfortified.c" \
            -o "$(readelf --dynamic libcmocka.so.0 | grep -o 'ld-linux[^]]*')"
        cmocka=("$PWD"/*.so.* "-Wl,-rpath,$PWD,--allow-shlib-undefined")
    fi
    "$CC" "${flags[@]}" -c "${rig[@]}"
    ar rc rig.a ./*.o
    # Side by side, since most of them sleep.
    while read -r source; do
        name=${source#"$tests"/} name=${name/\//_}.out
        # shellcheck disable=SC2046 # a list of flags
        "$CC" "${flags[@]}" "$source" fake_*.o rig.a -L"$stage" -lsleet -pthread "${cmocka[@]}" -o "$name" \
            $(sed -n 's/.*\b__wrap_\(\w*\)(.*/-Wl,--wrap=\1/p' "$source" "${rig[@]}")
        (($(jobs -r | wc -l) < 4)) || wait -n || true
        "./$name" &>"$name.log" </dev/null || mv "$name.log" "$name.failed" &
    done < <(grep -lE 'rig\.h"' "$tests"/{core,streams}/*.c | xargs grep -lE '^\w*TEST|^int main')
    wait
    ! compgen -G '*.failed' || fail "$(grep -v 'RUN\| OK ' ./*.failed)"
    (($(cat ./*.log | grep -c ' OK ') >= 100)) || fail "too few tests ran"
}

test_a_static_program_shares_a_segment_with_the_installed_build() {
    run 1 ldd "$stage/member"
    python3 "$SLEET_SOURCE/tests/languages/together/judge.py" \
        "machine=9 share=$segments/both timeout=1m open_timeout=1m" \
        "$stage/member" "$SLEET_BUILD/bin/test_languages_member"
}

# as_if_online LIST OPTIONS: mints where the kernel lists those CPUs, and no cpuset.
as_if_online() {
    echo "$1" >online
    # shellcheck disable=SC2016 # for the inner shell
    unshare --map-root-user --mount sh -ec 'mount -t tmpfs none /sys/fs/cgroup
        mount --bind online /sys/devices/system/cpu/online && exec "$@"' - \
        "$stage/member" "machine=9 $2" <<<"-1 1"
}

test_lanes_follow_the_kernels_list_of_cpus() {
    unshare --map-root-user --mount true || skip "no user namespaces"
    run 1 as_if_online 2,9-11,700 cpus=3
    contains err "may use: 2,9-11,700"
    run 0 as_if_online 2,9-11,700 cpus=10,700
    (($(<out) > 0)) || fail "no ID"
    run 0 as_if_online "" "" # as without /sys
    (($(<out) > 0)) || fail "no ID"
}

test_a_user_with_no_home_is_looked_up_without_a_crash() {
    unshare --map-user=54321 true || skip "no user namespaces"
    run 1 env -i "$(command -v unshare)" --map-user=54321 "$stage/member" machine=9
    contains err registry
    # A file as a home makes an error that names it. In a user namespace, /tmp may be a stranger's.
    echo "other:x:1:1::/other:/bin/sh"$'\n'"user:x:54321:1::/mnt/file:/bin/sh" >passwd
    run 1 unshare --map-root-user --mount sh -ec "mount --bind passwd /etc/passwd
        mount -t tmpfs -o mode=755 none /mnt && touch /mnt/file
        exec unshare --map-user=54321 env -i '$stage/member' 'machine=9 registry=local'"
    contains err /mnt/file/.local
}

test_a_module_that_is_not_linked_in_says_what_to_install() {
    run 1 "$stage/member" "registry=etcd://127.0.0.1:1/ids machine=9"
    contains err "libcurl and Jansson"
}

run_tests
