#!/usr/bin/env bash
# Installs sleet outside the checkout in every supported way, and runs tests/package/checks.sh on the
# results.
source "$(dirname "$0")/common.sh"

need build test check

checkout=$PWD
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
export CMAKE_GENERATOR=Ninja

# A repository of the files as they are now, committed or not.
copy_source() {
    git init --quiet --initial-branch=main "$stage/source"
    git ls-files -z --cached --others --exclude-standard |
        tar --create --null --ignore-failed-read --files-from=- | tar --extract -C "$stage/source"
    cd "$stage/source"
    git add --all
    git -c user.name=sleet -c user.email= -c commit.gpgsign=false commit --quiet --message=Copy
}

copy_source

# One tree serves all three, so that each compiles only what is new to it.
say "building the library alone"
quietly cmake --preset library -B build -DCMAKE_INSTALL_PREFIX="$stage/library" \
    -DCMAKE_INSTALL_LIBDIR=lib
quietly cmake --build build --target install

say "building everything, for another prefix than the one that it is installed under"
quietly cmake -B build -U 'SLEET_BUILD_*' -DSLEET_BUILD_TESTS=OFF
quietly cmake --build build
quietly cmake --install build --prefix "$stage/prefix"

say "building the .deb"
quietly cmake --preset deb -B build -U CMAKE_INSTALL_LIBDIR -U '_GNUInstallDirs_*'
quietly cmake --build build --target package
mv build/*.deb "$stage/sleet.deb"

rm -rf build # nothing that is installed may lean on it
cd "$checkout"
bash scripts/test-tools.sh

say "checking"
SLEET_SOURCE=$stage/source SLEET_BUILD=$stage/prefix SLEET_STAGE=$stage \
    bash tests/package/checks.sh
