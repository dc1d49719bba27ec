#!/usr/bin/env bash
# What compilers, linkers and the loader make of the code that <sleet.h> puts into the caller.
source "$SLEET_SOURCE/tests/support/script.sh"

export LD_LIBRARY_PATH=$SLEET_BUILD/lib
include=-I$SLEET_SOURCE/core/include
shared=("-L$SLEET_BUILD/lib" -lsleet)

# It prints whether the library has filled the cache that its own code reads.
write_program() {
    cat >user.c <<'END'
#include <sleet.h>
#include <stdio.h>

int main(void)
{
    sleet *gen = sleet_open("machine=9 registry=none", NULL);
    sleet_stream *stream = sleet_stream_for(gen, 0);
    int64_t last[2] = {0, 0};
    for (int call = 0; call < 10000; call++) {
        int64_t id = call % 2 ? sleet_stream_next(gen, stream) : sleet_next(gen);
        if (id <= last[call % 2])
            return 1;
        last[call % 2] = id;
    }
#ifdef SLEET_INLINE_LANES
    puts(sleet_cache_load(sleet_static_caches()) ? "filled" : "empty");
#endif
    return 0;
}
END
    echo 'int span, word, id;
#include <sleet.h>
int64_t other(sleet *gen);
int64_t other(sleet *gen) { return sleet_try_next(gen); }' >other.c
}

is_x86() {
    [[ $(uname -m) == x86_64 ]]
}

test_each_compiler_builds_it_cleanly_and_the_library_fills_its_cache() {
    write_program
    local way ways=("gcc -std=c99 -O0" "gcc -std=c11 -O2 -fvisibility=hidden"
        "clang -std=c11 -O2 -fno-pie -no-pie" "g++ -x c++ -std=c++11 -O2 -Wold-style-cast"
        "clang++ -x c++ -std=c++20 -O0 -Wold-style-cast")
    ! is_x86 || ways+=("gcc -O2 -masm=intel" "clang -O2 -masm=intel")
    for way in "${ways[@]}"; do
        $way -Wall -Wextra -Wconversion -Wshadow -Wpedantic -Werror user.c other.c -o user \
            "$include" "${shared[@]}"
        run 0 ./user
        ! is_x86 || equal "$(<out)" filled
    done
}

test_link_time_optimisation_finds_the_caches() {
    write_program
    gcc -O2 -c other.c "$include"
    for compiler in gcc clang; do
        $compiler -O2 -flto user.c other.o -o user "$include" "${shared[@]}"
        run 0 ./user
        ! is_x86 || equal "$(<out)" filled
    done
}

test_a_cache_that_the_library_cannot_see_stays_empty() {
    is_x86 || skip "only x86-64 has inline lanes"
    write_program
    echo '{ local: *; };' >hide.map
    gcc -O2 user.c -o user "$include" "${shared[@]}" -Wl,--version-script=hide.map
    run 0 ./user
    equal "$(<out)" empty
}

test_a_shared_object_and_no_inline_get_no_thread_local_storage() {
    write_program
    gcc -O2 -fPIC -shared other.c -o other.so "$include"
    gcc -O2 -DSLEET_NO_INLINE -c other.c "$include"
    readelf --symbols other.so other.o >symbols
    contains symbols sleet_try_next
    lacks symbols TLS
}

# Both copies bind to the program's caches, and so must agree on who has which.
test_two_copies_of_the_library_never_share_a_cache() {
    cp -L "$SLEET_BUILD/lib/libsleet.so" copy.so
    cat >user.c <<'END'
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sleet.h>

int main(void)
{
    sleet *(*open_copy)(const char *, sleet_error *) = dlsym(dlopen("./copy.so", RTLD_NOW), "sleet_open");
    sleet *own = sleet_open("machine=1 registry=none", NULL);
    sleet *copys = open_copy("machine=2 registry=none", NULL);
    return !own || !copys || open_copy == sleet_open ||
           (uintptr_t)own % SLEET_PAGE == (uintptr_t)copys % SLEET_PAGE;
}
END
    gcc user.c -o user "$include" "${shared[@]}" -ldl
    run 0 ./user
}

# A plug-in with a copy of its own hands the program a generator.
test_a_run_is_never_taken_for_another_copys_generator() {
    echo '#include <sleet.h>
sleet *plugins(void) { return sleet_open("machine=2 registry=none", NULL); }' >plugin.c
    gcc -shared -fPIC plugin.c -o plugin.so "$include" "$SLEET_BUILD/lib/libsleet.a" -lhwloc \
        -Wl,--exclude-libs,ALL
    cat >user.c <<'END'
#include <sleet.h>
sleet *plugins(void);

int main(void)
{
    sleet *own = sleet_open("machine=1 registry=none", NULL), *other = plugins();
    for (int call = 0; call < 100; call++)
        sleet_next_at(own, 0);
    return (sleet_next_at(other, 0) >> 12 & 31) != 2;
}
END
    gcc -O2 user.c ./plugin.so -o user "$include" "${shared[@]}"
    run 0 ./user
}

test_a_cpu_without_rdpid_mints_through_the_library() {
    if ! is_x86 || ! command -v qemu-x86_64 >/dev/null; then skip "it needs qemu-x86_64"; fi
    write_program
    gcc -O2 user.c -o user "$include" "${shared[@]}"
    run 0 qemu-x86_64 -cpu Westmere,+invtsc ./user
}

run_tests
