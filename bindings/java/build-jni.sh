#!/bin/sh
# Maven runs this to compile the JNI library: build-jni.sh JAVA_HOME OUTPUT_DIRECTORY
set -eu

if ! pkg-config --atleast-version=0.3 sleet; then
    echo "error: pkg-config cannot find libsleet 0.3 or later. Install both. For a prefix of your" \
        "own, set PKG_CONFIG_PATH to the directory that holds sleet.pc." >&2
    exit 1
fi

# With the run path, java finds a libsleet under any prefix. eval undoes pkg-config's quoting.
flags="$(pkg-config --cflags --libs sleet) -Wl,-rpath,$(pkg-config --variable=libdir sleet)"
mkdir -p "$2"
eval "set -- -I\"\$1/include\" -I\"\$1/include/linux\" -o \"\$2/libsleet-jni.so\" $flags"
# shellcheck disable=SC2086 # CC may have arguments
exec ${CC:-cc} -std=c11 -O2 -fPIC -fvisibility=hidden -shared -s -Wl,-z,now src/main/c/native.c "$@"
