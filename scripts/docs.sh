#!/usr/bin/env bash
# Rewrites the generated tables of the manual. See docs/contributing.md.
source "$(dirname "$0")/common.sh"

need build test
targets=sleet_cli build build/docs -DSLEET_BUILD_TESTS=OFF
python3 -B -m scripts.manual build/docs/bin
