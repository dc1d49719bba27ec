#!/usr/bin/env bash
# shellcheck source=tests/languages/common.sh
source "$SLEET_SOURCE/tests/languages/common.sh"

prepare_go

# With -race throughout, since each set of flags compiles the standard library again.
go_test() {
    with_library go test -race -vet=off -count=1 -v ./... | grep -v '^=== RUN'
}

test_the_binding() {
    cd "$stage/source/bindings/go"
    go_test
}

test_taking_over_from_bwmarrin() {
    cd "$projects/go"
    fetching go mod download github.com/bwmarrin/snowflake
    go_test
}

# make_project: the page's example, in a module that has the binding as the page says.
make_project() {
    ln -s "$stage/source" sleet
    mkdir project
    cd project
    example go go 1 >main.go
    quietly go mod init project
}

test_the_pages_example() {
    make_project
    with_library run 0 bash -ec "$(example go sh 1)"
    check_example_output
}

test_a_missing_or_old_library_says_what_to_install() {
    # A copy, since Go's cache of builds does not notice that a C library has changed.
    cp -R "$stage/source/bindings/go/." .
    PKG_CONFIG_PATH='' PKG_CONFIG_LIBDIR=$PWD run_failing go build .
    contains err "sleet.pc"
    CGO_ENABLED=0 run_failing go build .
    contains err "set CGO_ENABLED=1"
    ! cc -E - <<<'#include <sleet_inline.h>' &>/dev/null || skip "the host has libsleet's headers"
    fake_old_library
    PKG_CONFIG_PATH=$PWD/old run_failing go build .
    contains err "install 0.3 or later"
}

# Go's releases differ in the status of a failed build.
run_failing() {
    ! "$@" >out 2>err || fail "'$*' succeeded"
}

run_tests
