#!/usr/bin/env bash
# What compilers and the loader make of <sleet_inline.h> and the library.
# shellcheck source=tests/support/script.sh
source "$SLEET_SOURCE/tests/support/script.sh"

test_the_inline_header_is_clean_c11_and_cpp17() {
    cat >user.c <<'END'
#include <sleet_inline.h>

int main(void)
{
    sleet *gen = sleet_open("machine=9 registry=none streams=1", NULL);
    sleet_stream *stream = sleet_stream_for(gen, 0);
    int64_t first = sleet_stream_next_inline(gen, stream);
    return !(first > 0 && sleet_stream_next_inline(gen, stream) > first);
}
END
    local compiler level
    for compiler in "gcc -std=c11" "clang -std=c11" "g++ -x c++ -std=c++17" \
        "clang++ -x c++ -std=c++17"; do
        for level in -O0 -O2; do
            $compiler $level -Wall -Wextra -Wconversion -Wshadow -Wpedantic -Werror user.c -o user \
                -I"$SLEET_SOURCE/core/include" -L"$SLEET_BUILD/lib" -lsleet
            LD_LIBRARY_PATH=$SLEET_BUILD/lib run 0 ./user
        done
    done
}

# glibc 2.31 on aarch64 refuses to dlopen more.
test_thread_local_storage_is_aligned_to_16_bytes_at_most() {
    local alignment
    alignment=$(readelf --program-headers --wide "$SLEET_BUILD/lib/libsleet.so" |
        awk '$1 == "TLS" {print $NF}')
    ((alignment > 0 && alignment <= 16)) || fail "it is aligned to $alignment"
}

run_tests
