#!/usr/bin/env bash
# sleet.hpp as it is installed.
source "$SLEET_SOURCE/tests/support/script.sh"
source "$SLEET_SOURCE/tests/bindings/install.sh"

install_library

test_the_pages_example() {
    example cpp cpp 1 >order.cpp
    LD_LIBRARY_PATH=$(pkg-config --variable=libdir sleet) run 0 bash -ec "$(example cpp sh 1)"
    [[ $(<out) =~ ^35=D\|11=([0-9A-Z]{13})\|55=ACME$ ]] || fail "it printed $(<out)"
    local id
    id=$(sleet convert --from base32 --to decimal "${BASH_REMATCH[1]}")
    equal "$((id >> 17 & 31)):$((id >> 12 & 31))" 3:9
}

# So no call allocates, or costs more than in C. This also builds the header as C++20.
test_minting_compiles_to_the_c_calls() {
    cat >calls.cpp <<'END'
#include <sleet.hpp>
using std::int64_t;
#ifdef WRAPPED
using handle = sleetxx::generator;
#define CALL(name, ...) gen.name(__VA_ARGS__)
#define TIME(ns) sleetxx::sys_time<std::chrono::nanoseconds>(std::chrono::nanoseconds(ns))
#else
using handle = sleet *;
#define CALL(name, ...) sleet_##name(gen __VA_OPT__(,) __VA_ARGS__)
#define TIME(ns) ns
#endif
extern "C" {
int64_t plain(handle &gen) noexcept { return CALL(next); }
int64_t attempt(handle &gen) noexcept { return CALL(try_next); }
int64_t after(handle &gen, int64_t id) noexcept { return CALL(next_after, id); }
int64_t at(handle &gen, int64_t ns) noexcept { return CALL(next_at, TIME(ns)); }
int64_t batch(handle &gen, int64_t *ids, size_t n) noexcept { return CALL(next_batch, ids, n); }
}
END
    local variant
    for variant in PLAIN WRAPPED; do
        # shellcheck disable=SC2046 # a list of flags
        "${CXX:-c++}" -std=c++20 -O2 -Wall -Wextra -Wpedantic -Werror -D$variant -c calls.cpp \
            $(pkg-config --cflags sleet)
        objdump --disassemble --reloc calls.o >$variant
    done
    contains WRAPPED sleet_next_at
    diff PLAIN WRAPPED || fail "the wrappers add instructions"
}

run_tests
