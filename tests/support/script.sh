# shellcheck shell=bash
# What the script tests share. Source it, define functions named test_*, then call run_tests.
# Each runs in a subshell, in an empty directory, with a registry of its own.
set -euo pipefail

PATH=$SLEET_BUILD/bin:$PATH

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

skip_status=222 # not the usual 77, with which curl can fail

# skip REASON: ends a test that cannot be made here, or outside a test the whole script.
skip() {
    echo "[  SKIPPED ] ${current_test:-$(basename "$0")}: $*"
    exit $skip_status
}

# For a test that gives the sleet command JSON to read.
needs_yajl() {
    [[ ${SLEET_LACKS_YAJL:-0} == 0 ]] || skip "this build has no yajl"
}

# run STATUS COMMAND...: leaves the output in the files out and err, and checks the exit status.
run() {
    local expected=$1 status=0
    shift
    "$@" >out 2>err || status=$?
    [[ $status == "$expected" ]] ||
        fail "'$*' ended with $status, not $expected: $(head -c 2000 err) $(head -c 2000 out)"
}

# equal ACTUAL EXPECTED
equal() {
    [[ $1 == "$2" ]] || fail "got '$1', expected '$2' (line ${BASH_LINENO[0]})"
}

# has_text FILE TEXT. A file that cannot be read proves nothing either way. Nor does an empty text,
# or one of several lines, for which grep would be content with any one.
has_text() {
    [[ $2 && $2 != *$'\n'* ]] || fail "the text to look for in $1 must be one line: '$2'"
    grep -qF -- "$2" "$1" || { (($? == 1)) || fail "cannot read $1"; return 1; }
}

# contains FILE TEXT
contains() {
    has_text "$1" "$2" || fail "$1 lacks '$2': $(head -c 2000 "$1")"
}

# lacks FILE TEXT
lacks() {
    ! has_text "$1" "$2" || fail "$1 has '$2': $(head -c 2000 "$1")"
}

# eventually COMMAND...: the limit is only there to end a test that has failed.
eventually() {
    local deadline=$((SECONDS + 60))
    until "$@" >/dev/null; do
        ((SECONDS < deadline)) || fail "never came true: $*"
        sleep 0.05
    done
}

# Reports each test in cmocka's words. $SLEET_TEST_FILTER is a pattern for those to run.
run_tests() {
    local current_test scratch status passed=0 failed=0 skipped=0
    for current_test in $(compgen -A function -X "!${SLEET_TEST_FILTER:-*}" test_); do
        scratch=$(mktemp -d)
        export SLEET_REGISTRY=$scratch/registry
        # Not in a condition: that would switch off set -e inside the test.
        set +e
        (
            set -e
            cd "$scratch"
            "$current_test"
        )
        status=$?
        set -e
        if ((status == 0)); then
            passed=$((passed + 1))
            echo "[       OK ] $current_test"
        elif ((status == skip_status)); then
            skipped=$((skipped + 1))
        else
            failed=$((failed + 1))
            echo "[  FAILED  ] $current_test"
        fi
        rm -rf "$scratch"
    done
    echo "$passed passed, $failed failed, $skipped skipped"
    ((failed == 0 && passed + skipped > 0)) || return 1
    ((passed > 0)) || return $skip_status
}
