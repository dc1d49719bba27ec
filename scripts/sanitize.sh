#!/usr/bin/env bash
# The tests under ASan and UBSan, and under TSan. Arguments go to ctest.
source "$(dirname "$0")/common.sh"

# Older sanitizer runtimes cannot start under the wider address randomisation of newer kernels.
if [[ ! ${SLEET_FIXED_ADDRESSES:-} ]] && setarch --addr-no-randomize true 2>/dev/null; then
    SLEET_FIXED_ADDRESSES=1 exec setarch --addr-no-randomize bash scripts/sanitize.sh "$@"
fi

need_for_tests
export UBSAN_OPTIONS=print_stacktrace=1 TSAN_OPTIONS=halt_on_error=1

# Quicker to compile than -O2 -g, and a report still names its lines.
flags="-O1 -g1 -DNDEBUG"
for sanitizers in address,undefined thread; do
    say "tests with -fsanitize=$sanitizers"
    directory=build/${sanitizers%,*}
    build "$directory" -DSLEET_SANITIZE=$sanitizers -DCMAKE_{C,CXX}_FLAGS_RELWITHDEBINFO="$flags"
    # These two cost an API server each. The module's other tests run here.
    run_ctest "$directory" --exclude-regex '^kubernetes_(faults|commands)$' "$@"
done
