#!/usr/bin/env bash
# Builds and runs the tests. Arguments go to ctest.
source "$(dirname "$0")/common.sh"

need_for_tests
bash scripts/languages.sh install
build build -DSLEET_WERROR=ON "${everything[@]}"
run_ctest build "$@"
