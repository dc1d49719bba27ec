# shellcheck shell=bash
# Takes a script's first argument, a released version, and says where build-release.sh leaves it.
# shellcheck source=tests/fleet/support/fleet.sh
source "$SLEET_SOURCE/tests/fleet/support/fleet.sh"

declare -A commits=([0.1]=0907d15 [0.2]=e17a0ea)
version=$1
shift
commit=${commits[$version]}
release=$SLEET_BUILD/release-$commit
# shellcheck disable=SC2034 # for the scripts that source this
old=$release/build/bin new=$SLEET_BUILD/bin

git -C "$SLEET_SOURCE" cat-file -e "$commit^{commit}" 2>/dev/null ||
    skip "this copy of the source lacks the history back to $commit"

# prepare_registries directory|etcd: for use_registry. It also makes $segments, a directory on tmpfs.
prepare_registries() {
    unset LD_LIBRARY_PATH
    segments=$(mktemp -d -p /dev/shm)
    cluster=$(mktemp -d)
    trap 'etcd_script stop "$cluster"; rm -rf "$cluster" "$segments"' EXIT
    endpoints=
    [[ $1 != etcd ]] || endpoints=$(etcd_script start "$cluster")
}

use_registry() {
    [[ -z $endpoints ]] || export SLEET_REGISTRY=etcd://$endpoints/$BASHPID
}

# field NAME: of machine 9's record, as the release reads it.
field() {
    "$old/sleet" nodes --json --machine 9 | jq -r ".$1"
}

unix_ms_of() {
    "$old/sleet" decode --json "$1" | jq .unix_ms
}
