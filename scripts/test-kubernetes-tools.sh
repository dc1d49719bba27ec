#!/usr/bin/env bash
# Gets kube-apiserver and kubectl for the tests, unless they are on PATH. Debian has no API server,
# so both come from conda-forge into build/tools, where the tests look. Without micromamba, those
# tests report as skipped.
source "$(dirname "$0")/common.sh"

tools=$PWD/build/tools
programs=$tools/kubernetes/bin
if PATH=$PATH:$tools/bin hash "${SLEET_TEST_APISERVER:-kube-apiserver}" kubectl 2>/dev/null; then
    exit 0
fi

if [[ ! -x $programs/kube-apiserver || ! -x $programs/kubectl ]]; then
    if ! command -v micromamba >/dev/null; then
        say "no micromamba to get kube-apiserver with: the Kubernetes tests will be skipped"
        exit 0
    fi
    say "installing kube-apiserver and kubectl from conda-forge"
    rm -rf "$tools/kubernetes"
    micromamba create --yes --quiet --prefix "$tools/kubernetes" --override-channels \
        --channel conda-forge kubernetes-server=1.34 kubernetes-client=1.34
fi
mkdir -p "$tools/bin"
ln -sf ../kubernetes/bin/{kube-apiserver,kubectl} "$tools/bin/"
