# shellcheck shell=bash
# bash completion for sleet and sleet-stress. It reads the command's own --help, so it cannot drift.

# Prints what may stand at the cursor. Where that is nothing, bash offers files.
_sleet_candidates() {
    local current=$1 previous=$2 line choice
    shift 2
    local flag='^  (-(.), |    )--([a-z0-9-]+)( ([^ ]+))?' command='^  ([a-z]+) ' flags=()
    while IFS= read -r line; do
        if [[ $line =~ $flag ]]; then
            flags+=("--${BASH_REMATCH[3]}")
            [[ ${BASH_REMATCH[5]} ]] || continue
            [[ $previous == "--${BASH_REMATCH[3]}" || $previous == "-${BASH_REMATCH[2]:-?}" ]] ||
                continue
            # Of "N|auto", the words in lower case are meant literally.
            local IFS='|'
            for choice in ${BASH_REMATCH[5]}; do
                [[ $choice != [[:lower:]]* ]] || echo "$choice"
            done
            return
        elif [[ $# == 1 && $1 != *-stress && $line =~ $command ]]; then
            echo "${BASH_REMATCH[1]}"
        fi
    done < <("$@" --help 2>/dev/null)

    [[ $current == -* ]] || return 0
    [[ $# != 1 || $1 == *-stress ]] || flags=(--help --version)
    printf '%s\n' "${flags[@]}"
}

_sleet() {
    local asked=("${COMP_WORDS[0]/#\~/$HOME}")
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    [[ ${asked[0]} == *-stress ]] || ((COMP_CWORD == 1)) || asked+=("${COMP_WORDS[1]}")

    # bash splits --order=strict into three words.
    if [[ $current == = ]]; then
        current=
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    mapfile -t COMPREPLY < <(
        compgen -W "$(_sleet_candidates "$current" "$previous" "${asked[@]}")" -- "$current"
    )
}

complete -o default -F _sleet sleet sleet-stress
