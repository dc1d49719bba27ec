#!/usr/bin/env bash
# Builds, prints a few IDs and runs a short stress test.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

need build
targets="sleet_cli sleet_stress" build build

# A first try leaves nothing in the user's state directory.
export SLEET_REGISTRY=$PWD/build/registry
say "sleet next -n 5"
build/bin/sleet next -n 5
say "sleet-stress --seconds 2"
build/bin/sleet-stress --seconds 2
say "the commands are in build/bin"
