#!/usr/bin/env bash
# Uses what scripts/package.sh has left in $SLEET_STAGE, as a user would:
#
#   source/     a git repository
#   library/    the preset `library`, installed
#   prefix/     everything, installed with --prefix
#   sleet.deb
here=$(realpath "$(dirname "$0")")
# shellcheck source=tests/support/script.sh
source "$here/../support/script.sh"

prefix=$SLEET_STAGE/prefix
smallest=$SLEET_SOURCE/docs/examples/smallest.c
version=$(sleet --version | cut -d' ' -f2)
unset LD_LIBRARY_PATH PKG_CONFIG_PATH

etcd=$(SLEET_TEST_OWNER=$$ bash "$here/../fleet/etcd.sh" start "$SLEET_STAGE/etcd")
trap 'bash "$here/../fleet/etcd.sh" stop "$SLEET_STAGE/etcd"' EXIT

mints() {
    run 0 "$@"
    equal "$(sleet decode --json "$(<out)" | jq -c '[.datacenter, .machine]')" '[3,9]'
}

mints_with_etcd_too() {
    local registry=etcd://$etcd/$BASHPID-$RANDOM
    mints "$@"
    SLEET_REGISTRY=$registry mints "$@"
}

libraries_of() {
    readelf --dynamic "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'
}

is_static() {
    libraries_of "$1" >needed
    contains needed libhwloc.so
    lacks needed libsleet
}

# Hides all other development packages from pkg-config.
with_only() {
    local module
    mkdir modules
    for module in "$@"; do
        cp "$(pkg-config --variable=pcfiledir "$module")/$module.pc" modules/
    done
    export PKG_CONFIG_LIBDIR=$PWD/modules
}

# build_user PROJECT CMAKE_FLAG...
build_user() {
    CXX=false run 0 cmake -S "$SLEET_SOURCE/tests/package/$1" -B user "${@:2}"
    run 0 cmake --build user --verbose
}

# shellcheck disable=SC2046 # pkg-config prints a list of words
link_shared() {
    cc "$smallest" -o shared $(pkg-config --cflags --libs sleet)
}

# shellcheck disable=SC2046 # likewise
link_static() {
    cc "$smallest" -o static -Wl,--as-needed -l:libsleet.a $(pkg-config --static --cflags --libs sleet)
    is_static static
}

# ---- Ways to install -----------------------------------------------------------------------------

test_commands() {
    mints_with_etcd_too "$prefix/bin/sleet" next --datacenter 3 --machine 9
    run 0 "$prefix/bin/sleet-stress" --seconds 0.2 --min-rate 0
    run 0 "$prefix/bin/sleet-bench" --benchmark_list_tests
}

# serves PROGRAM
serves() {
    "$1" --datacenter 3 --machine 9 --http "unix:$PWD/socket" 2>log &
    # shellcheck disable=SC2064 # this server
    trap "kill $!" EXIT
    local get=(curl -q --silent --fail --noproxy '*' --unix-socket socket http://localhost/id)
    eventually "${get[@]}"
    mints "${get[@]}"
}

test_server() {
    serves "$prefix/bin/sleet-server"
}

# It gets as far as the module's own complaint, before any connection.
loads_the_other_modules() {
    run 1 "$1" next --registry kubernetes://space/name --kubernetes-server https://127.0.0.1:1 \
        --kubernetes-ca "$PWD/no-ca" --kubernetes-token-file "$PWD/no-token"
    grep -qE 'no-(ca|token)' err || fail "not the module's error: $(<err)"
    run 2 "$1" next --registry postgresql://host:x
    contains err "each host needs"
    run 2 "$1" next --registry redis://host/x
    contains err "a database's number"
}

test_other_modules() {
    loads_the_other_modules "$prefix/bin/sleet"
}

test_man_pages_and_completion() {
    local name page
    for name in $(declared_functions); do
        page=$prefix/share/man/man3/$name.3
        [[ $(head -1 "$page") != .so* ]] || page=$prefix/share/man/$(cut -d' ' -f2 "$page")
        contains "$page" "\\fB$name\\fP("
    done
    ls "$prefix"/share/man/{man1/sleet{,-next,-stress,-bench}.1,man7/sleet-options.7} \
        "$prefix"/share/bash-completion/completions/sleet{,-stress} \
        "$prefix"/share/fish/vendor_completions.d/sleet{,-stress}.fish \
        "$prefix"/share/zsh/site-functions/_sleet >/dev/null
}

test_pkg_config() {
    with_only
    export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
    equal "$(pkg-config --modversion sleet)" "$version"
    link_shared
    libraries_of shared >needed
    contains needed libsleet.so.0
    LD_LIBRARY_PATH=$prefix/lib mints_with_etcd_too ./shared
    link_static
    mints_with_etcd_too ./static
}

test_find_package() {
    build_user installed -DCMAKE_PREFIX_PATH="$prefix" -DVERSION="$version" -DCOMPONENTS=static
    is_static user/static
    mints_with_etcd_too user/shared
    mints_with_etcd_too user/static
}

test_find_package_without_development_packages() {
    with_only
    build_user installed -DCMAKE_PREFIX_PATH="$prefix"
    lacks out hwloc
    mints user/shared
    run 1 cmake user -DCOMPONENTS=static
    contains err libhwloc-dev
    run 1 cmake user -DCOMPONENTS= -DVERSION=99
    contains err "$version"
}

test_library_alone() {
    [[ ! -e $SLEET_STAGE/library/bin ]] || fail "the preset 'library' installs commands"
    PKG_CONFIG_PATH=$SLEET_STAGE/library/lib/pkgconfig link_static
    mints ./static
    SLEET_REGISTRY=etcd://$etcd/alone run 1 ./static
    contains err "cannot load sleet's etcd module"
}

test_commands_without_yajl() {
    with_only ck hwloc jansson zlib
    run 0 cmake -S "$SLEET_SOURCE" -B build -DCMAKE_BUILD_TYPE=None -DSLEET_WERROR=ON \
        -DSLEET_BUILD_{BENCH,ETCD,SERVER,TESTS}=OFF
    run 0 cmake --build build --target sleet_cli sleet_stress
    libraries_of build/bin/sleet >needed
    lacks needed yajl
    build/bin/sleet next -n 3 >ids
    run 0 build/bin/sleet verify ids
    jq -R '{id: .}' ids >ids.json
    run 0 "$prefix/bin/sleet" verify ids.json
    run 1 build/bin/sleet verify ids.json
    contains err yajl
}

builds_as_subproject() {
    with_only ck hwloc
    build_user subproject "$@"
    grep -E -- '-c .*smallest\.c' out >commands
    contains commands -std=gnu99
    equal "$(grep -cE -- ' -[DWfO]' commands || true)" 0
    equal "$(find user -name 'libsleet*' -type f -printf '%f\n' | sort | xargs)" \
        "libsleet.a libsleet.so.$version"
    is_static user/static
    mints user/shared
    mints user/static
    run 0 cmake --install user --prefix installed
    [[ ! -e installed ]] || fail "sleet installs itself with its parent"
}

test_add_subdirectory() {
    builds_as_subproject
}

test_fetch_content() {
    builds_as_subproject -DURL="file://$SLEET_SOURCE"
}

test_deb_mints() {
    dpkg-deb --extract "$SLEET_STAGE/sleet.deb" root
    local libraries
    libraries=$(dirname "$(find "$PWD/root" -name libsleet.so)")
    equal "$(sed -n 's/^prefix=//p' "$libraries/pkgconfig/sleet.pc")" /usr
    lacks "$libraries/pkgconfig/sleet.pc" rpath
    ls root/usr/share/{man/man1/sleet.1.gz,zsh/vendor-completions/_sleet,doc/sleet/copyright} >/dev/null

    build_user installed -DCMAKE_PREFIX_PATH="$PWD/root/usr"
    mints user/shared
    export LD_LIBRARY_PATH=$libraries
    PKG_CONFIG_SYSROOT_DIR=$PWD/root PKG_CONFIG_LIBDIR=$libraries/pkgconfig link_shared
    mints ./shared
    mints_with_etcd_too root/usr/bin/sleet next --datacenter 3 --machine 9
    loads_the_other_modules root/usr/bin/sleet
}

test_deb_has_the_server_and_starts_nothing() {
    dpkg-deb --raw-extract "$SLEET_STAGE/sleet.deb" root
    local program
    program=$(find root -name sleet-server.service -exec sed -n 's/^ExecStart=\([^ ]*\).*/\1/p' {} +)
    equal "$program" /usr/bin/sleet-server
    LD_LIBRARY_PATH=$(dirname "$(find "$PWD/root" -name libsleet.so)") serves "root$program"
    equal "$(grep -rlE 'systemctl|deb-systemd|invoke-rc' root/DEBIAN)" ""
}

test_deb_depends_on_what_it_loads() {
    dpkg-deb --extract "$SLEET_STAGE/sleet.deb" root
    local file library
    for file in root/usr/bin/* root/usr/lib/*/libsleet*.so.*; do
        libraries_of "$file"
    done | sort -u | grep -v '^libsleet' >needed
    dpkg-deb --field "$SLEET_STAGE/sleet.deb" Depends | tr , '\n' | awk '{print $1}' | sort -u >depends
    while read -r library; do
        dpkg-query --search "*/$(cc -print-multiarch)/$library" | cut -d: -f1
    done <needed | sort -u | diff - depends
    dpkg-deb --info "$SLEET_STAGE/sleet.deb" postinst >script
    contains script ldconfig
}

# ---- The library as a binary ---------------------------------------------------------------------

declared_functions() {
    cc -E -P -DSLEET_NO_INLINE "$prefix/include/sleet.h" | grep -oP '\bsleet_\w+(?=\()' | sort
}

test_header_stands_alone() {
    local flags=(-pedantic -Wall -Wextra -Wconversion -Werror -fsyntax-only -I "$prefix/include")
    echo '#include <sleet.h>' >user
    cc -std=c11 -Wstrict-prototypes "${flags[@]}" -x c user
    c++ -std=c++17 -Wold-style-cast "${flags[@]}" -x c++ user
    echo '#include <sleet.hpp>' | c++ -std=c++17 -Wold-style-cast "${flags[@]}" -x c++ -
    echo '#include <sleet_inline.h>' >inline
    cc -std=c11 "${flags[@]}" -x c inline
    c++ -std=c++17 "${flags[@]}" -x c++ inline
    cc -M "${flags[@]}" -x c user >included
    equal "$(grep -cE 'hwloc|/ck_' included || true)" 0
}

test_links_only_its_dependencies() {
    libraries_of "$prefix/lib/libsleet.so" >needed
    contains needed libhwloc
    # Before glibc 2.34, libpthread and libdl were apart from libc.
    equal "$(grep -vE '^(lib(ck|hwloc|c|pthread|dl)\.so|ld-linux)' needed)" ""
}

test_exports_are_the_headers() {
    nm --dynamic --defined-only "$prefix/lib/libsleet.so" | awk '$2 != "A" {print $3}' >exported
    equal "$(grep -v '@@SLEET_' exported)" ""
    # Besides the functions, only the threads' caches, which the inline code reaches.
    diff <(declared_functions) <(cut -d@ -f1 exported | grep -vxE 'sleet_cache(_owner)?s_[0-9]+' | sort)
}

# _.stapsdt.base is the USDT probes' anchor, of which the linker keeps one for a whole program.
test_static_globals_have_our_prefix() {
    nm --extern-only --defined-only "$prefix/lib/libsleet.a" | awk 'NF == 3 {print $3}' >globals
    contains globals sleet_open
    equal "$(grep -vE '^(sleet_|_\.stapsdt\.base$)' globals)" ""
}

test_thread_outlives_dlclose() {
    cc -pthread -I "$prefix/include" "$here/unload.c" -o unload -ldl
    mints ./unload "$prefix/lib/libsleet.so.0"
}

run_tests
