#!/usr/bin/env bash
# Format, layers, static analysis and type checks, on all code. gcc's type check is the build of
# ./dev test; clang's is a part of clang-tidy. Every check runs, even if an earlier one fails.
source "$(dirname "$0")/common.sh"

need build test check

files() {
    git ls-files --cached --others --exclude-standard -- "$@"
}

check_format() {
    files '*.c' '*.h' '*.cc' '*.cpp' '*.hpp' | xargs clang-format --dry-run --Werror
}

check_layers() {
    python3 scripts/layers.py
}

check_scripts() {
    files dev .ci/run '*.sh' '*.bash' | xargs shellcheck --external-sources
}

check_python() {
    files '*.py' '*.pyi' | xargs flake8
}

check_python_types() {
    files '*.py' '*.pyi' ':!tests' |
        xargs mypy --strict --ignore-missing-imports --cache-dir build/mypy
}

# Before check_c, which needs the JDK that this installs.
check_languages() {
    bash scripts/languages.sh lint
}

# Headers are checked with the files that include them. Of a file that is compiled several times,
# clang-tidy sees the first way, and clang alone the others.
check_c() {
    local commands=build/lint/compile_commands.json first=build/lint/first
    configure build/lint -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ -DSLEET_WERROR=ON \
        "${everything[@]}"
    mkdir -p $first
    jq 'group_by(.file) | map(.[0])' $commands >$first/compile_commands.json &&
        files '*.c' '*.cc' '*.cpp' | xargs -P "$(nproc)" -n 4 clang-tidy --quiet -p $first \
            2> >(grep -v ' generated\.$' >&2) &&
        jq -r 'group_by(.file)[][1:][].command + " -fsyntax-only -Qunused-arguments"' $commands |
        xargs -P "$(nproc)" -d '\n' -n 1 sh -c
}

passed=0 failed=()
for check in format layers scripts python python_types languages c; do
    say "checking ${check//_/ }"
    if ("check_$check"); then passed=$((passed + 1)); else failed+=("$check"); fi
done
echo "$passed passed, ${#failed[@]} failed"
((${#failed[@]} == 0)) || die "these checks failed: ${failed[*]}"
