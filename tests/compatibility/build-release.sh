#!/usr/bin/env bash
# Builds the release's library, etcd module and commands. Unoptimised, which is quickest.
# shellcheck source=tests/compatibility/release.sh
source "$SLEET_SOURCE/tests/compatibility/release.sh"

mkdir -p "$release"
git -C "$SLEET_SOURCE" archive "$commit" | tar --extract -C "$release"
cmake -S "$release" -B "$release/build" -DCMAKE_BUILD_TYPE=None \
    -DSLEET_BUILD_{BENCH,SERVER,TESTS}=OFF -DSLEET_INSTALL=OFF
cmake --build "$release/build" --parallel "$(nproc)" --target sleet_cli sleet_stress sleet_etcd
