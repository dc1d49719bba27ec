#!/usr/bin/env bash
# Builds the library and the two commands, prints a few IDs and runs a short stress test.
source "$(dirname "$0")/common.sh"

need library
# Not in build itself, where a later `cmake -B build` would go on leaving these parts out.
targets="sleet_cli sleet_stress" build build/run -DSLEET_BUILD_{BENCH,ETCD,SERVER,TESTS}=OFF

# A first try leaves nothing in the user's state directory.
export SLEET_REGISTRY=$PWD/build/run/registry
say "sleet next -n 5"
build/run/bin/sleet next -n 5
say "sleet-stress --seconds 2"
build/run/bin/sleet-stress --seconds 2

# In a container, a user may have no home directory to keep `local` in.
[[ ! -w ${HOME:-} ]] || SLEET_REGISTRY=local
say "to try the commands and the README's examples in this shell:"
# shellcheck disable=SC2016 # for the user's shell
printf 'export PATH=%q:"$PATH" SLEET_REGISTRY=%q\n' "$PWD/build/run/bin" "$SLEET_REGISTRY"
