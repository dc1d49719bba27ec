# shellcheck shell=bash
# What ./dev's scripts share. Sourcing it moves to the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

say() {
    echo "== $*" >&2
}

die() {
    echo "error: $*" >&2
    exit 1
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# need LIST...: installs the missing Debian packages of scripts/packages/LIST.txt. Elsewhere it
# names them.
need() {
    local list package packages=() missing=()
    for list in "$@"; do
        local files=("scripts/packages/$list.txt")
        [[ $list != build ]] || files=(scripts/packages/build*.txt)
        mapfile -t -O "${#packages[@]}" packages < <(grep -ohE '^[^# ]+' "${files[@]}")
    done
    if ! command -v apt-get >/dev/null; then
        say "this needs your system's equivalents of these Debian packages: ${packages[*]}"
        return
    fi
    for package in "${packages[@]}"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "installing ${missing[*]}"
    ((EUID == 0)) || command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# build DIRECTORY [CMAKE_FLAG...]: configures and builds. $targets may name what to build.
build() {
    local directory=$1 generator=()
    shift
    [[ -e $directory/CMakeCache.txt ]] || ! command -v ninja >/dev/null || generator=(-G Ninja)
    cmake -S . -B "$directory" "${generator[@]}" --log-level=WARNING "$@" >&2
    # shellcheck disable=SC2086 # a list of words
    cmake --build "$directory" --parallel "$(nproc)" --target ${targets:-all} >&2
}

need_for_tests() {
    local list lists=(build)
    for list in scripts/packages/test-*.txt; do
        lists+=("$(basename "$list" .txt)")
    done
    need "${lists[@]}"
    bash scripts/test-tools.sh
}
