#!/usr/bin/env bash
# README.md's program must mint, and its console sessions must be what the commands print.
# shellcheck source=tests/support/script.sh
source "$SLEET_SOURCE/tests/support/script.sh"

# blocks LANGUAGE: the lines of the README's code blocks in that language.
blocks() {
    awk -v fence="\`\`\`$1" '/^```/ {inside = $0 == fence; next} inside' "$SLEET_SOURCE/README.md"
}

unix_ms_of() {
    echo $((($1 >> 22) + 1288834974657))
}

is_fresh() {
    (($1 / 1000 >= started - 1 && $1 / 1000 <= EPOCHSECONDS + 1))
}

# Whether the README's word may stand for the one just printed: an ID of this very moment from the
# same node, or the time of one.
may_differ() {
    local shown=$1 printed=$2 time='^[0-9-]{10}T[0-9:.]{12}Z$'
    if [[ $shown =~ ^[0-9]{19}$ && $printed =~ ^[0-9]{19}$ ]]; then
        is_fresh "$(unix_ms_of "$printed")" && (((shown >> 12 & 1023) == (printed >> 12 & 1023)))
    elif [[ $shown =~ ^[0-9]{13}$ && $printed =~ ^[0-9]{13}$ ]]; then
        is_fresh "$printed"
    else
        [[ $shown =~ $time && $printed =~ $time ]] && is_fresh "$(date -d "$printed" +%s%3N)"
    fi
}

# Puts each ID and time on a line of its own, and marks the real ends of lines.
split() {
    sed -E 's/$/$/; s/[0-9-]{10}T[0-9:.]{12}Z|[0-9]{13,}/\n&\n/g' "$1"
}

test_program_mints() {
    started=$EPOCHSECONDS
    blocks c >program.c
    # CC is the build's compiler, since the library may need that one's sanitizer runtime.
    "$CC" -std=c11 -pedantic -Wall -Wextra -Werror ${SLEET_SANITIZE:+"-fsanitize=$SLEET_SANITIZE"} \
        -I "$SLEET_SOURCE/core/include" program.c -L "$SLEET_BUILD/lib" -lsleet -o program
    LD_LIBRARY_PATH=$SLEET_BUILD/lib run 0 ./program
    grep -qxE '[0-9]{19}' out || fail "the program prints no ID: $(<out)"
    is_fresh "$(unix_ms_of "$(<out)")" || fail "$(<out) is not of this moment"
}

test_console_is_true() {
    local command shown printed i
    started=$EPOCHSECONDS
    blocks console >readme
    contains readme '$ sleet '
    while read -r command; do
        echo "$command"
        [[ $command == '$ sleet'* ]] || fail "only sleet's commands are run, not: $command"
        bash -o pipefail -c "${command#$ }" 2>&1 </dev/null || fail "'$command' failed"
    done < <(grep '^\$ ' readme) >session

    mapfile -t shown < <(split readme)
    mapfile -t printed < <(split session)
    for ((i = 0; i < ${#shown[@]} || i < ${#printed[@]}; i++)); do
        [[ ${shown[i]-end} == "${printed[i]-end}" ]] || may_differ "${shown[i]-}" "${printed[i]-}" ||
            fail "the README has '${shown[i]-}' for '${printed[i]-}':"$'\n'"$(diff readme session)"
    done
}

run_tests
