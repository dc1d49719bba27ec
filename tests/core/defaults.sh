#!/usr/bin/env bash
# What a user gets who names no registry: in containers, and beside other users of one host.
source "$SLEET_SOURCE/tests/support/script.sh"

# Every test has mounts of its own, so that neither /var/lib nor the locks in /dev/shm are the
# host's. Without root, a user namespace does for all but the tests of other users.
if [[ ${1:-} != inside ]]; then
    for flags in --mount "--mount --map-root-user"; do
        # shellcheck disable=SC2086 # a list of words
        ! unshare $flags mount -t tmpfs none /dev/shm 2>/dev/null ||
            exec unshare $flags bash "$0" inside
    done
    skip "there are no mount namespaces here"
fi
mount -t tmpfs none /dev/shm
# In a user namespace /var is a stranger's, and sleet keeps no registry below such a directory.
[[ -O /var ]] || { mount -t tmpfs -o mode=755 none /var && mkdir /var/{lib,tmp}; }
[[ :$SLEET_BUILD:${TMPDIR:-} != *:/var/* ]] || skip "the mounts would hide the tests' own files"

name_no_registry() {
    unset SLEET_REGISTRY STATE_DIRECTORY XDG_STATE_HOME KUBERNETES_SERVICE_HOST
}

# container COMMAND...: with a fresh overlay on /var/lib, and its own /dev/shm.
container() {
    # shellcheck disable=SC2016 # for the inner shell
    unshare --mount bash -ec 'mount -t tmpfs none /dev/shm
        mkdir /dev/shm/{lower,upper,work}
        mount -t overlay -o lowerdir=/dev/shm/lower,upperdir=/dev/shm/upper,workdir=/dev/shm/work \
            none /var/lib
        exec "$@"' - "$@"
}

# mounting MOUNT_FLAG SOURCE COMMAND...: with that on /var/lib.
mounting() {
    # shellcheck disable=SC2016 # for the inner shell
    unshare --mount bash -ec 'mount "$1" "$2" /var/lib; exec "${@:3}"' - "$@"
}

needs_containers() {
    name_no_registry
    container true 2>/dev/null || skip "no overlay can be mounted here"
}

# Moves to a directory on a disk, which the scratch directory is not inside a container.
needs_disk() {
    name_no_registry
    local place
    for place in "${PWD%/*}" /var/tmp "$SLEET_BUILD"; do
        [[ $(stat -fc %T "$place") == @(ext*|xfs|btrfs|zfs) ]] || continue
        disk=$(mktemp -d -p "$place")
        trap 'exec 7<&-; wait; rm -rf "$disk"' EXIT
        cd "$disk"
        return
    done
    skip "there is no disk here"
}

# Sets `first` and `second` to the words that run a command as one of two users.
needs_users() {
    needs_disk
    first=(setpriv --reuid 65534 --regid 65534 --clear-groups env HOME="$PWD/first")
    second=(setpriv --reuid 65533 --regid 65533 --clear-groups env HOME="$PWD/second")
    chmod 755 .
    mkdir first second
    chown 65534 first 2>/dev/null || skip "only root can be another user"
    chown 65533 second
    "${first[@]}" test -w "$PWD/first" || skip "no other user can reach $PWD"
    "${first[@]}" sleet --version >/dev/null 2>&1 || skip "no other user can run this build"
}

# hold COMMAND...: a `sleet next` that has minted, and stays until let_go.
hold() {
    rm -f ids
    mkfifo -m 666 ids
    "$@" -n 9000000000 >ids &
    holder=$!
    exec 7<ids
    read -r _ <&7
}

let_go() {
    exec 7<&-
    wait "$holder" || true
}

says_what_to_add() {
    contains err "$1"
    grep -q 'registry=local or set SLEET_REGISTRY=local$' err || fail "no way out in: $(<err)"
    ! grep -qxE '[0-9]+' out || fail "it has minted"
}

# each_minting_command CHECK...: runs CHECK with each command that chooses a machine ID.
each_minting_command() {
    "$@" sleet next
    "$@" sleet next --machine auto
    "$@" sleet next --machine 9 --datacenter auto
    "$@" sleet next --share host
    "$@" sleet-stress --ids 10 --output kept
    command -v sleet-server >/dev/null || return 0
    "$@" timeout 60 sleet-server --http "unix:$PWD/socket"
    "$@" timeout 60 sleet-server --http "unix:$PWD/socket" --machine auto
}

# refused CAUSE COMMAND...
refused() {
    run 2 "${@:2}"
    says_what_to_add "$1"
}

test_a_container_is_refused_until_a_registry_is_named() {
    needs_containers
    run 1 container example_smallest
    says_what_to_add "private to this container"
    refused "private to this container" container sleet next --machine 9
    refused "private to this container" container sleet next --layout mastodon
    each_minting_command refused "private to this container" container
    run 1 container sleet nodes --reserve 9
    says_what_to_add "private to this container"
    run 1 container sleet migrate --apply --at 2040-01-01 --to-tick 2ms --to-epoch 1970-01-01
    says_what_to_add "private to this container"

    SLEET_REGISTRY=local run 0 container example_smallest
    run 0 container sleet next --registry local
    run 0 container sleet next --registry none --machine 9
}

test_containers_that_name_one_registry_never_repeat_an_id() {
    needs_containers
    export SLEET_REGISTRY=$PWD/volume
    container sleet next -qn 100000 >one &
    container sleet next -qn 100000 >other
    wait $!
    equal "$(sort -u one other | wc -l)" 200000
}

test_a_container_with_the_same_pid_is_not_taken_for_this_process() {
    needs_disk
    unshare --pid --fork true || skip "there are no PID namespaces here"
    hold unshare --pid --fork sleet next --registry volume --machine 9
    run 1 unshare --pid --fork sleet next --registry volume --machine 9
    contains err "is held by pid 1 on"
    let_go
}

test_what_claims_nothing_works_in_a_container_and_doctor_says_why_the_rest_fails() {
    needs_containers
    run 0 container sleet info
    run 0 container sleet nodes
    run 0 container sleet decode 1785223470585921538
    run 0 container sleet-stress --ids 1000
    run 1 container sleet doctor --rate 1
    grep -qE '^failed +health +the default registry would be private to this container' out
    grep -qE '^warning +storage +the registry is in a container' out
    run 0 container sleet doctor --rate 1 --registry local
}

# With layers on two file systems, an overlay's files have another device than its directories.
test_a_file_in_the_registrys_place_is_noticed_on_an_overlay() {
    needs_containers
    mkdir lower top both
    # shellcheck disable=SC2016 # for the inner shell
    run 1 unshare --mount bash -ec 'mount -t tmpfs none lower; mount -t tmpfs none top
        mkdir top/{upper,work}
        mount -t overlay -o lowerdir=lower,upperdir=top/upper,workdir=top/work,xino=off none both
        timeout 20 sleet next -n 9000000000 --registry both/ids --machine 9 --window 200ms | {
            read -r _
            until mv -T both/ids "both/$RANDOM" && (: >both/ids); do sleep 0.01; done
            cat >/dev/null
        }
        exit "${PIPESTATUS[0]}"'
    contains err both/ids
}

test_memory_is_refused_too() {
    name_no_registry
    refused "in memory" mounting -ttmpfs none sleet next --machine 9
    refused "in memory" mounting -tramfs none sleet next --machine 9
}

test_a_disk_serves_a_given_machine_id_but_none_is_chosen_there() {
    needs_disk
    mkdir state
    each_minting_command refused "which no other host sees" mounting --bind state
    KUBERNETES_SERVICE_HOST=kubernetes refused "private to this container" \
        mounting --bind state sleet next --machine 9
    equal "$(ls state)" ""

    run 0 mounting --bind state sleet doctor --rate 1
    run 1 mounting --bind state sleet doctor --rate 1 --machine auto
    contains out "which no other host sees"
    run 0 mounting --bind state sleet next --layout mastodon # which has no machine ID to choose
    run 0 mounting --bind state example_smallest
}

test_podmans_root_is_refused_on_any_file_system() {
    needs_disk
    [[ $(stat -c %d .) == "$(stat -c %d /)" ]] || skip "the disk is not the root"
    refused "private to this container" mounting --bind . bash -ec \
        'mount -t tmpfs none /run; touch /run/.containerenv; sleet next --machine 9'
}

# keeps_out HOLDER... -- RIVAL...: each is the words before a command.
keeps_out() {
    local holding=() share
    while [[ $1 != -- ]]; do holding+=("$1") && shift; done
    shift
    for share in off host; do
        hold "${holding[@]}" sleet next --machine 8 --machines 2 --share $share
        run 1 "$@" sleet next --machine 9 --share $share
        contains err "machine=9 is held on this host by a process of another user"
        run 0 "$@" sleet doctor --rate 1 --machine 9 --share $share
        grep -qE '^warning +health +datacenter=0 machine=9 is held on this host' out
        run 0 "${holding[@]}" sleet doctor --rate 1 --machine 8 --machines 2 --share $share
        lacks out "is held on this host"

        run 0 "$@" sleet next --machine 10
        run 0 "$@" sleet next --machine 9 --datacenter 1
        run 0 "$@" sleet next --machine 9 --layout discord
        let_go
        run 0 "$@" sleet next --machine 9 --share $share
    done
}

test_a_second_user_is_refused() {
    needs_users
    keeps_out "${first[@]}" -- "${second[@]}"
}

test_a_shell_is_refused_beside_its_users_service() {
    needs_users
    keeps_out "${first[@]}" STATE_DIRECTORY="$PWD/first/service" -- "${first[@]}"
}

test_auto_passes_over_another_users_machine_ids() {
    needs_users
    hold "${first[@]}" sleet next --machine 0 --machines 3
    run 0 "${second[@]}" sleet next --registry local
    equal "$(($(<out) >> 12 & 31))" 3
    let_go
}

run_tests
