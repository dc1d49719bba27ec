#!/usr/bin/env bash
source "$SLEET_SOURCE/tests/languages/common.sh"

prepare_go
write_line_vectors
export CGO_CFLAGS=-O0 # quicker to compile

go_test() {
    go test -race -vet=off -count=1 -v ./... | grep -v '^=== RUN'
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

# The page's example, in a module that has the binding as the page says. All tests share the module,
# and so the compiled library. It is built from vendor/, with the clone gone.
enter_project() {
    mkdir -p "$stage/project"
    cd "$stage/project"
    [[ ! -d vendor ]] || return 0
    cp -R "$stage/source" ../sleet
    example go go 1 >main.go
    quietly go mod init project
    on_a_bare_host bash -ec "$(example go sh 1)"
    needs_only_libc project
    run 0 on_a_bare_host ./project
    check_json_output
    quietly go mod vendor
    rm -r ../sleet
}

test_the_pages_example_from_a_clone_and_vendored() {
    enter_project
    run 0 on_a_bare_host go run .
    check_json_output
}

test_static_programs() {
    need_programs musl-gcc
    enter_project
    local compiler
    for compiler in gcc musl-gcc; do
        quietly on_a_bare_host env CC=$compiler bash -ec "$(example go sh 2)"
        is_static project
        run 0 ./project
        check_json_output
    done
}

test_a_registrys_module_is_a_build_tag() {
    use_etcd
    (SLEET_REGISTRY=$PWD/first enter_project)
    cd "$stage/project"
    run_failing go run .
    contains err "the Go tag sleet_etcd"
    quietly go build -tags "$(basename -s .go vendor/sleet/with_*.go -a | sed s/with/sleet/ | xargs)"
    has_every_module project
    run 0 ./project
    check_json_output
}

test_without_cgo_it_says_what_to_set() {
    CGO_ENABLED=0 run_failing env --chdir="$stage/source/bindings/go" go build .
    contains err "set CGO_ENABLED=1"
}

# Go's releases differ in the status of a failed build.
run_failing() {
    ! "$@" >out 2>err || fail "'$*' succeeded"
}

run_tests
