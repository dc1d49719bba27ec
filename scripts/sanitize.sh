#!/usr/bin/env bash
# The tests under ASan and UBSan, and under TSan. Arguments go to ctest.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

need_for_tests
export UBSAN_OPTIONS=print_stacktrace=1 TSAN_OPTIONS=halt_on_error=1

# Older sanitizer runtimes cannot start under the wider address randomisation of newer kernels.
steady=()
! setarch --addr-no-randomize true 2>/dev/null || steady=(setarch --addr-no-randomize)

for sanitizers in address,undefined thread; do
    say "tests with -fsanitize=$sanitizers"
    directory=build/${sanitizers%,*}
    build "$directory" -DSLEET_SANITIZE=$sanitizers
    "${steady[@]}" ctest --test-dir "$directory" --output-on-failure --no-tests=error "$@"
done
