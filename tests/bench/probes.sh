#!/usr/bin/env bash
# A tracer finds the library's USDT probes, and sees them fire with the documented arguments.
source "$SLEET_SOURCE/tests/support/script.sh"

program=$1

# trace EVENT: leaves a line "PROBE FIRST SECOND" in the file fired for each time that one fires.
trace() {
    local probe
    {
        printf 'break main\nrun\n'
        for probe in fence clock_step; do
            # shellcheck disable=SC2016 # gdb's variables
            printf '%s\n' "break -probe-stap sleet:$probe" commands \
                "printf \"fired $probe %ld %ld\\n\", "'$_probe_arg0, $_probe_arg1' continue end
        done
        echo continue
    } >script
    # LeakSanitizer cannot work under another tracer.
    ASAN_OPTIONS=detect_leaks=0 run 0 gdb -nx -batch -x script --args "$program" "$1"
    sed -n 's/^fired //p' out >fired
}

test_neither_fires_without_cause() {
    trace calm
    contains err minted
    equal "$(cat fired)" ""
}

test_fence_gives_the_tick_and_the_mark() {
    local probe tick mark
    trace fence
    contains err refused
    read -r probe tick mark <fired || fail "nothing fired"
    equal "$probe" fence
    ((mark > 0 && tick > mark && tick < mark + 600000)) || fail "tick $tick, mark $mark"
}

test_clock_step_gives_the_step_and_the_lead() {
    local probe step lead
    trace step
    contains err minted
    read -r probe step lead <fired || fail "nothing fired"
    equal "$probe $(((step - 50000000) / 100000000)) $(((lead + 50000000) / 100000000))" \
        "clock_step -50 50"
}

run_tests
