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

# install_as_documented PAGE: runs the page's first command on a copy of its folder.
install_as_documented() {
    mkdir -p "$stage/source/bindings"
    cp -R "$SLEET_SOURCE/bindings/$1" "$stage/source/bindings/"
    quietly env --chdir="$stage/source" bash -ec "$(example "$1" sh 1)"
}

# Into a fresh virtual environment, which comes first on PATH from then on. pip finds its build tools
# among Debian's wheels. Only afterwards does the environment see the system's Django, gunicorn and mypy.
install_python() {
    "${SLEET_TEST_PYTHON:-/usr/bin/python3}" -m venv "$stage/venv"
    PATH=$stage/venv/bin:$PATH
    PIP_FIND_LINKS="/usr/share/python-wheels ${PIP_FIND_LINKS:-}" install_as_documented python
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
