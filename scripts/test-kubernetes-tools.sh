#!/usr/bin/env bash
# Gets kube-apiserver for the tests, unless it is on PATH. Debian has none, so it comes from
# conda-forge into build/tools, where the tests look. Without micromamba they report as skipped.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

tools=$PWD/build/tools
if PATH=$PATH:$tools/bin command -v "${SLEET_TEST_APISERVER:-kube-apiserver}" >/dev/null; then
    exit 0
fi
if ! command -v micromamba >/dev/null; then
    say "no micromamba to get kube-apiserver with: the Kubernetes tests will be skipped"
    exit 0
fi

if [[ ! -x $tools/kubernetes/bin/kube-apiserver ]]; then
    say "installing kube-apiserver from conda-forge"
    rm -rf "$tools/kubernetes"
    micromamba create --yes --quiet --prefix "$tools/kubernetes" --override-channels \
        --channel conda-forge kubernetes-server=1.34
fi
mkdir -p "$tools/bin"
ln -sf ../kubernetes/bin/kube-apiserver "$tools/bin/"
