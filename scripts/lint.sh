#!/usr/bin/env bash
# Format, static analysis and the type check, on all code.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

need build bench lint

files() {
    git ls-files --cached --others --exclude-standard -- "$@"
}

say "clang-format"
files '*.c' '*.h' '*.cc' '*.cpp' | xargs clang-format --dry-run --Werror

say "shellcheck"
files dev .ci/run '*.sh' '*.bash' | xargs shellcheck --external-sources

say "mypy"
files '*.py' ':!tests' | xargs mypy --strict --ignore-missing-imports --cache-dir build/mypy

for compilers in gcc,g++ clang,clang++; do
    say "${compilers%,*} with -Werror"
    build "build/lint-${compilers%,*}" -DSLEET_WERROR=ON -DSLEET_BUILD_ALTERNATIVES=ON \
        -DCMAKE_C_COMPILER="${compilers%,*}" -DCMAKE_CXX_COMPILER="${compilers#*,}"
done

say "clang-tidy"
files '*.c' '*.cc' '*.cpp' |
    xargs -P "$(nproc)" -n 4 clang-tidy --quiet -p build/lint-clang 2> >(grep -v ' generated\.$' >&2)
