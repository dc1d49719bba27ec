#!/bin/sh
# Maven runs this to compile what the jar carries: build-jni.sh JAVA_HOME OUTPUT_DIRECTORY
# shellcheck disable=SC2086 # the compiler and its flags are lists of words
set -eu

: "${CC:=cc}"
[ "$(uname -s)" = Linux ] || { echo "error: sleet needs Linux" >&2 && exit 1; }
command -v "${CC%% *}" >/dev/null || { echo "error: install a C compiler, or set CC" >&2 && exit 1; }
core=$PWD/../../core
jni=$PWD/src/main/c/native.c
rm -rf "$2"
sh "$core/standalone.sh" --loadable "$2" >/dev/null
cd "$2"

# Each class loader loads a JNI library of its own. The rest has a name by which they all share one
# copy, since a process has room for only a few libraries with static thread-local storage.
library=libsleet-java-$(cksum <libsleet.a | cut -d ' ' -f 1).so
$CC -shared -s -o "$library" -Wl,-soname,"$library",-Bsymbolic-functions,-z,now,-z,nodelete \
    -Wl,--whole-archive libsleet.a -Wl,--no-whole-archive -pthread -ldl
rm libsleet.a
$CC -std=gnu11 -O2 -falign-functions=64 -fPIC -fno-plt -fvisibility=hidden -shared -s \
    -I"$core/include" -I"$1/include" -I"$1/include/linux" -o libsleet-jni.so "$jni" \
    "$library" -Wl,-z,now,-rpath,\$ORIGIN
printf '%s\n' lib* >files
