# shellcheck shell=bash
# Which release this one must keep faith with, and where build-release.sh leaves it.
# shellcheck source=tests/fleet/support/fleet.sh
source "$SLEET_SOURCE/tests/fleet/support/fleet.sh"

commit=0907d15
# shellcheck disable=SC2034 # for the scripts that source this
release=$SLEET_BUILD/release-$commit

git -C "$SLEET_SOURCE" cat-file -e "$commit^{commit}" 2>/dev/null ||
    skip "this copy of the source lacks the history back to $commit"
