#!/usr/bin/env bash
# Gets the Pythons across which one wheel is tested: the oldest that the package claims, the first
# whose headers assume immortal objects, and the newest. Debian has only one, so these come from
# conda-forge into build/tools/python. Without micromamba, that test reports as skipped.
source "$(dirname "$0")/../../scripts/common.sh"

for version in 3.9 3.12 3.15; do
    prefix=$PWD/build/tools/python/$version
    [[ ! -x $prefix/bin/pip ]] || continue
    if ! command -v micromamba >/dev/null; then
        say "no micromamba to get other Pythons with: the test across versions will be skipped"
        exit 0
    fi
    say "installing Python $version from conda-forge"
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
        "python=$version" pip setuptools wheel
done
