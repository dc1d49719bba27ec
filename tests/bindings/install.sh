# shellcheck shell=bash
# Installs the library, and the bindings as their pages say, in a directory outside the checkout.
# Source it after tests/support/script.sh.

stage=$(mktemp -d /tmp/sleet-bindings.XXXXXX)
segments=$(mktemp -d /dev/shm/sleet-bindings.XXXXXX)
chmod 755 "$stage" "$segments" # PostgreSQL may run as another user
trap 'rm -rf "$stage" "$segments"' EXIT
umask 022
export PIP_NO_INDEX=1 PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PYTHONDONTWRITEBYTECODE=1

# example PAGE LANGUAGE N: the page's Nth code block in that language.
example() {
    awk -v opening="\`\`\`$2" -v wanted="$3" '
        /^```$/ { inside = 0 }
        inside { print; found = 1 }
        $0 == opening { inside = ++count == wanted }
        END { exit !found }' "$SLEET_SOURCE/docs/$1.md" || fail "$1.md has no $2 block $3"
}

# quietly COMMAND...: shows the output only if it fails.
quietly() {
    "$@" >"$stage/output" 2>&1 || fail "$*: $(tail -n 40 "$stage/output")"
}

install_library() {
    quietly cmake --install "$SLEET_BUILD" --component sleet_library --prefix "$stage/prefix"
    PKG_CONFIG_PATH=$(dirname "$(find "$stage/prefix" -name sleet.pc)")
    export PKG_CONFIG_PATH
}

# copy_sources: makes $stage/source, a clone without what a build has left in the checkout.
copy_sources() {
    mkdir "$stage/source" 2>/dev/null || return 0
    tar -C "$SLEET_SOURCE" --exclude={target,build,'*.egg-info',bindings/rust/Cargo.lock} \
        -c arch bindings core tests/languages | tar -C "$stage/source" -x
}

commit_sources() {
    quietly git -C "$stage/source" init
    git -C "$stage/source" add .
    quietly git -C "$stage/source" -c user.name=test -c user.email=test@example.com commit -m all
}

# install_as_documented PAGE: runs the page's first command in that clone.
install_as_documented() {
    copy_sources
    quietly env --chdir="$stage/source" bash -ec "$(example "$1" sh 1)"
}

# without PATTERNS COMMAND...: as a user who is not root and cannot write to the system's folders,
# where the files that match are empty.
without() {
    unshare --map-root-user --mount true || skip "no user namespaces"
    # shellcheck disable=SC2016 # for the inner shell
    unshare --map-root-user --mount bash -ec 'shopt -s nullglob
        for folder in /usr /etc /var; do mount --rbind $folder $folder; mount -o remount,bind,ro $folder; done
        for file in $0; do [[ -d $file ]] || mount --bind /dev/null "$file"; done
        exec unshare --map-user=1000 --map-group=1000 "$@"' "$@"
}

# on_a_bare_host COMMAND...: with a C compiler, and nothing that sleet's CMake build needs or makes.
on_a_bare_host() {
    without "$(echo /usr/{,local/}{lib/{,\*/}lib,include/}{sleet,hwloc,ck[._]}\* \
        /usr/bin/{cmake,pkgconf,pkg-config})" env -u PKG_CONFIG_PATH "$@"
}

# Sets $SLEET_REGISTRY to an etcd that ends with this test.
use_etcd() {
    local owner=$BASHPID
    SLEET_REGISTRY=etcd://$(SLEET_TEST_OWNER=$owner bash "$SLEET_SOURCE/tests/fleet/etcd.sh" start "$PWD/etcd")/ids
    export SLEET_REGISTRY
}

# The pages' first examples print JSON with an ID as a string. Here the registry chooses machine 0.
check_json_output() {
    [[ $(<out) =~ ^\{\"id\":\ ?\"([0-9]{19})\"\}$ ]] || fail "the example printed $(<out)"
    equal $((BASH_REMATCH[1] >> 12 & 1023)) 0
}

# Into a fresh virtual environment, which comes first on PATH from then on. pip finds its build tools
# among Debian's wheels. Only afterwards does the environment see the system's Django, gunicorn and mypy.
install_python() {
    "${SLEET_TEST_PYTHON:-/usr/bin/python3}" -m venv "$stage/venv"
    PATH=$stage/venv/bin:$PATH
    export PIP_FIND_LINKS="/usr/share/python-wheels ${PIP_FIND_LINKS:-}"
    install_as_documented python
    sed -i 's/^\(include-system-site-packages =\).*/\1 true/' "$stage/venv/pyvenv.cfg"
    printf '#!/bin/sh\nexec python3 -m gunicorn "$@"\n' >"$stage/venv/bin/gunicorn"
    chmod +x "$stage/venv/bin/gunicorn"
}

# PostgreSQL finds its files relative to its programs. So a copy of those two, among links to all
# else, is an installation that the extension can be added to.
install_postgresql() {
    local config=${PG_CONFIG:-pg_config} root=$stage/postgresql kind directory
    for kind in bindir pkglibdir sharedir includedir-server; do
        directory=$("$config" --$kind)
        mkdir -p "$root$directory"
        cp -Rsn "$directory/." "$root$directory"
    done
    # One that the host has installed must be neither loaded nor written over.
    find "$root" -type l -name 'sleet*' -delete
    directory=$("$config" --bindir)
    cp --remove-destination "$directory"/{postgres,pg_config,pg_ctl,initdb} "$root$directory"
    export PG_CONFIG=$root$directory/pg_config
    [[ $("$PG_CONFIG" --pkglibdir) == "$root"/* ]] || fail "$config cannot be relocated"
    PATH=$root$directory:$PATH
    MAKEFLAGS=-j2 install_as_documented postgresql
}

# has_every_module PROGRAM
has_every_module() {
    equal "$(nm --defined-only "$1" | grep -c ' sleet_[a-z]*_store_[0-9]')" \
        "$(grep -c '^MODULE(' "$SLEET_SOURCE/core/registry/scheme.c")"
}
