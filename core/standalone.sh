#!/bin/sh
# Builds DIRECTORY/libsleet.a with nothing but a C compiler and libc, and prints the flags that link
# it. $CC, $CFLAGS, $AR and $PKG_CONFIG are honoured. A registry's module needs pkg-config and the
# headers of its client library.
#
#     standalone.sh DIRECTORY [MODULE...]   The modules are linked in, and nothing is ever loaded.
#     standalone.sh --loadable DIRECTORY    For a shared object, which loads the modules from beside
#                                           itself. Builds each one that can be built here.
# shellcheck disable=SC2086 # the compiler and its flags are lists of words
set -eu

loadable=
[ "${1:-}" != --loadable ] || { loadable=yes && shift; }
mkdir -p "${1:?usage: standalone.sh [--loadable] DIRECTORY [MODULE...]}"
out=$(cd "$1" && pwd)
shift
objects=$(mktemp -d "$out/objects.XXXXXX")
trap 'rm -rf "$objects"' EXIT
cd "$(dirname "$0")"

: "${CC:=cc}" "${CFLAGS:=}" "${AR:=ar}" "${PKG_CONFIG:=pkg-config}"
command -v ${CC%% *} >/dev/null || { echo "sleet needs the C compiler $CC: install it, or set CC" >&2 && exit 1; }
flags="-std=gnu11 -O2 -DNDEBUG -D_GNU_SOURCE -DSLEET_STANDALONE -fPIC -fvisibility=hidden -fno-plt
       -fno-omit-frame-pointer -I. -Iinclude -Imodules -I../arch -I../arch/native $CFLAGS"

# Sets what a module needs: its client libraries, Debian's packages of them, and its folders.
describe() {
    case $1 in
    etcd | kubernetes) client="libcurl jansson" debian="libcurl4-openssl-dev libjansson-dev" folders="common http $1" ;;
    postgresql) client=libpq debian=libpq-dev folders="common $1" ;;
    redis) client="hiredis openssl" debian="libhiredis-dev libssl-dev" folders="common $1" ;;
    *) echo "sleet has no module '$1'" >&2 && exit 2 ;;
    esac
    [ -d "modules/$1" ] && "$PKG_CONFIG" --exists $client 2>/dev/null && return
    echo "sleet's $1 module needs pkg-config and the headers of $client (Debian: pkgconf $debian)" >&2
    return 1
}

# compile FOLDER FLAG...: each file of a folder, side by side, unless that is done.
compile() {
    folder=$1
    shift
    [ ! -d "$objects/$folder" ] || return 0
    mkdir -p "$objects/$folder"
    find "$folder" -name '*.c' | sed 's/\.c$//' | while read -r name; do
        mkdir -p "$objects/${name%/*}" && echo "$name"
    done | xargs -P "$(nproc)" -I @@ $CC $flags "$@" -c @@.c -o "$objects/@@.o"
}

compile_module() {
    for each in $folders; do
        # shellcheck disable=SC2046 # a list of flags
        compile "modules/$each" $("$PKG_CONFIG" --cflags $client)
    done
}

# The minting path costs the same wherever it lies if its functions are aligned.
compile mint -falign-functions=64
for each in */; do
    [ "$each" = modules/ ] || [ "$each" = include/ ] ||
        compile "${each%/}" ${loadable:+'-DSLEET_MODULE_DIRECTORY="/usr/local/lib"'}
done

libraries="-lsleet"
for module in "$@"; do
    describe "$module"
    compile_module
    libraries="$libraries $("$PKG_CONFIG" --libs $client)"
done

# One object, since a weak reference to a module would not draw it from an archive.
find "$objects" -name '*.o' -exec $CC $CFLAGS -r -nostdlib -o "$objects/sleet" {} +
mv "$objects/sleet" "$objects/sleet.o"
rm -f "$out/libsleet.a"
$AR rcs "$out/libsleet.a" "$objects/sleet.o"

version=$(sed -n 's/^#define SLEET_MODULE_VERSION "\(.*\)"/\1/p' registry/store.h)
for module in ${loadable:+etcd kubernetes postgresql redis}; do
    describe "$module" || continue
    compile_module
    echo "{ global: sleet_${module}_store_$version; local: *; };" >"$objects/map"
    # nodelete: a hung look-up's thread and the TLS library's exit hooks outlive any dlclose.
    # shellcheck disable=SC2046 # lists of files and flags
    (cd "$objects" && $CC $CFLAGS -shared -o "$out/libsleet-$module.so.$version" -Wl,-z,nodelete \
        -Wl,-z,defs -Wl,--version-script=map $(for each in $folders; do echo modules/$each/*.o; done) \
        base/error.o $("$PKG_CONFIG" --libs $client) -pthread)
done

# nodelete: the keeper's thread and the fork handlers outlive any dlclose.
echo $libraries -pthread ${loadable:+-ldl -Wl,-z,nodelete -Wl,-z,now -Wl,--exclude-libs,libsleet.a}
