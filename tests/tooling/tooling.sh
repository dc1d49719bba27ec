#!/usr/bin/env bash
# The project's own checks must see what they are there to see.
source "$SLEET_SOURCE/tests/support/script.sh"

# put FILE [LINE]
put() {
    mkdir -p "tree/$(dirname "$1")"
    echo "${2:-}" >"tree/$1"
}

# layers_refuse FILE LINE MESSAGE
layers_refuse() {
    put "$1" "$2"
    run 1 python3 "$SLEET_SOURCE/scripts/layers.py" tree
    contains err "$1: $3"
    rm "tree/$1"
}

test_layers() {
    put core/include/sleet.h
    put core/base/error.h '#include <sleet.h>'
    put core/clock/clock.h '#include "base/error.h"'
    put core/registry/store.h
    put core/registry/record.h
    put core/api/generator.h 'struct sleet {'
    put core/modules/etcd/store.c '#include "registry/store.h"'
    put cli/clock/clock.h
    put cli/main.c '#include "clock/clock.h"'
    run 0 python3 "$SLEET_SOURCE/scripts/layers.py" tree

    layers_refuse core/loose.c '' "lies in none of the folders"
    layers_refuse core/misc/a.c '' "lies in none of the folders"
    layers_refuse core/base/a.c '#include "clock/clock.h"' "base/ may not use clock/clock.h"
    layers_refuse core/lanes/a.c '#include "../clock/clock.h"' "lanes/ may not use clock/clock.h"
    layers_refuse core/mint/a.c '#include <api/generator.h>' "mint/ may not use api/generator.h"
    layers_refuse core/mint/a.h 'struct sleet {' "only api/ may see struct sleet"
    layers_refuse core/modules/a.c '#include "registry/record.h"' "modules/ may not use"
    layers_refuse arch/a.h '#include "base/error.h"' "arch/ may not use"
    layers_refuse server/a.c '#include "base/error.h"' "core/base/error.h is not public"
    layers_refuse bindings/python/a.c '#include "../../core/base/error.h"' "core/base/error.h is not"
    layers_refuse stress/CMakeLists.txt 'link(sleet_objects)' "sleet_objects is not public"
}

test_circles() {
    put core/base/a.c $'int a(void)\n{\n    return b(); /* c() */\n}'
    put core/base/b.h $'static inline int b(void)\n{\n    return c();\n}'
    put core/base/c.c $'int c(void)\n{\n    return puts("a()"); /* a() */\n}'
    run 0 python3 "$SLEET_SOURCE/scripts/layers.py" tree
    put core/base/c.c $'int c(void)\n{\n    return a();\n}'
    run 1 python3 "$SLEET_SOURCE/scripts/layers.py" tree
    contains err "in a circle"
    contains err "core/base/c calls a"
}

# does_not_pass CHECK ARGUMENT...
does_not_pass() {
    ! ("$@") 2>/dev/null || fail "'$*' passed"
}

test_text_checks_can_fail() {
    echo word >file
    contains file word
    lacks file other
    does_not_pass contains file other
    does_not_pass contains file ""
    does_not_pass contains file $'word\nother'
    does_not_pass lacks file word
    does_not_pass lacks missing word
    does_not_pass lacks . word
}

# suite NAME CODE: a script test for ctest.
suite() {
    echo "source '$SLEET_SOURCE/tests/support/script.sh'; $2" >"$1.sh"
    echo "add_test($1 bash $1.sh)
          set_tests_properties($1 PROPERTIES SKIP_RETURN_CODE $skip_status)" >>CTestTestfile.cmake
}

test_skips_are_counted_and_hide_nothing() {
    suite partly 'test_a() { true; }; test_b() { skip no device; }; run_tests'
    suite wholly 'skip no server'
    suite failing 'test_a() { skip no device; }; test_b() { false; }; run_tests'
    suite crashing 'test_a() { true; }; run_tests; exit 3'
    echo "add_test(cmocka $SLEET_BUILD/bin/tooling_verdicts)
          add_test(missing ./missing)" >>CTestTestfile.cmake
    # shellcheck disable=SC2016 # for the inner shell
    run 8 bash -c 'source "$SLEET_SOURCE/scripts/common.sh"; run_ctest "$1"' - "$PWD"
    contains out "wholly (Skipped)"
    contains out "failing (Failed)"
    contains out "skipped: partly: test_b: no device"
    contains out "skipped: cmocka: skips"
    equal "$(tail -n 1 out)" "3 passed, 4 failed, 4 skipped"
}

run_tests
