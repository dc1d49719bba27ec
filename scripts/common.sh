# shellcheck shell=bash
# What ./dev's scripts share. Sourcing it moves to the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# The parts that a build leaves out unless it is asked.
# shellcheck disable=SC2034 # for the scripts that source this
everything=(-DSLEET_BUILD_{ALTERNATIVES,POSTGRESQL,PYTHON}"=ON")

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

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || die "'$*' failed:"$'\n'"$(tail -n 100 <<<"$output")"
}

# is_installed PACKAGE[|OTHER...]
is_installed() {
    # shellcheck disable=SC2086 # a list of words
    [[ $'\n'$(dpkg-query -W -f '${db:Status-Status}\n' ${1//|/ } 2>/dev/null) == *$'\n'installed* ]]
}

# need LIST...: installs what is missing of scripts/packages/LIST.txt, and of library.txt.
need() {
    local list files=() packages
    for list in library "$@"; do
        files+=("scripts/packages/$list.txt")
        [[ -e ${files[-1]} ]] || die "there is no package list ${files[-1]}"
    done
    mapfile -t packages < <(grep -ohE '^[^# ]+' "${files[@]}" | sort -u)
    need_packages "${packages[@]}"
}

# need_packages PACKAGE...: installs the missing Debian packages. On another system it names them.
# Of A|B either will do. For a package that would start a service, see test-tools.sh.
need_packages() {
    local package missing=()
    if ! command -v apt-get >/dev/null; then
        say "this needs your system's equivalents of these Debian packages: ${*%%|*}"
        return
    fi
    for package in "$@"; do
        is_installed "$package" || missing+=("${package%%|*}")
    done
    ((${#missing[@]})) || return 0
    say "installing ${missing[*]}"
    ((EUID == 0)) || command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq -o DPkg::Lock::Timeout=600 --no-install-recommends --no-remove \
        "${missing[@]}" >/dev/null ||
        die "apt could not install ${missing[*]}, or would have had to remove a package"
}

# configure DIRECTORY [CMAKE_FLAG...]
configure() {
    local generator=()
    [[ -e $1/CMakeCache.txt ]] || ! command -v ninja >/dev/null || generator=(-G Ninja)
    quietly cmake -S . -B "$1" "${generator[@]}" "${@:2}"
}

# build DIRECTORY [CMAKE_FLAG...]: configures and builds. $targets may name what to build.
build() {
    say "building in $1"
    configure "$@"
    # shellcheck disable=SC2086 # a list of words
    quietly cmake --build "$1" --parallel "$(nproc)" --target ${targets:-all}
}

need_for_tests() {
    need build test
    bash scripts/test-tools.sh
}

# run_ctest DIRECTORY [CTEST_FLAG...]: most tests sleep, so more of them run than there are CPUs.
run_ctest() {
    local log=$1/Testing/Temporary/LastTest.log status=0
    rm -f "$log"
    ctest --test-dir "$1" --parallel $(($(nproc) + 4)) --output-on-failure --no-tests=error \
        "${@:2}" || status=$?
    [[ ! -e $log ]] || awk -f scripts/count-cases.awk "$log"
    return $status
}
