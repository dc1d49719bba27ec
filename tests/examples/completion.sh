#!/usr/bin/env bash
# Each shell must offer the commands, flags and values that the built commands have.
source "$SLEET_SOURCE/tests/support/script.sh"
source "$SLEET_SOURCE/tests/examples/help.sh"

scripts=$SLEET_SOURCE/cli/completion

# Each of these takes command lines, and prints a line of what is offered at the end of each.

offers_of_bash() {
    # shellcheck source=cli/completion/sleet.bash
    source "$scripts/sleet.bash"
    local line function
    for line in "$@"; do
        read -ra COMP_WORDS <<<"${line//=/ = }"
        [[ $line != *" " ]] || COMP_WORDS+=("")
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        function=$(complete -p "${COMP_WORDS[0]}" | sed 's/.*-F \([^ ]*\).*/\1/')
        "$function"
        echo "${COMPREPLY[*]}"
    done
}

offers_of_zsh() {
    cp "$scripts/sleet.zsh" _sleet
    timeout 120 zsh -f "$SLEET_SOURCE/tests/examples/complete.zsh" "$PWD" "$@"
}

offers_of_fish() {
    # shellcheck disable=SC2016 # fish's variables
    HOME=$PWD fish --no-config -c 'source $argv[1]
        for line in $argv[2..]
            echo (complete --do-complete $line | string replace -r "\t.*" "" | string replace -r ".*=" "")
        end' "$scripts/sleet.fish" "$@"
}

sorted() {
    tr ' ' '\n' | sed '/^$/d' | sort -u | xargs echo
}

completes() {
    local -A expected=(
        ["sleet "]=$(subcommands)
        ["sleet inf"]=info
        ["sleet --v"]=--version
        ["sleet next --max"]=--max-skew
        ["sleet next --order "]="thread strict"
        ["sleet next --order=s"]=strict
        ["sleet info --json --clock k"]=kernel
        ["sleet next -n 5 --machine "]=auto
    )
    local command lines offers i
    while read -r command; do
        expected["$command --"]=$($command --help | flags)
    done < <(commands)

    lines=("${!expected[@]}")
    mapfile -t offers < <("offers_of_$1" "${lines[@]}")
    equal "${#offers[@]}" "${#lines[@]}"
    for i in "${!lines[@]}"; do
        equal "${lines[i]}: $(sorted <<<"${offers[i]}")" \
            "${lines[i]}: $(sorted <<<"${expected[${lines[i]}]}")"
    done
}

test_bash() {
    completes bash
}

test_zsh() {
    completes zsh
}

test_fish() {
    completes fish
}

run_tests
