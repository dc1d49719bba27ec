#!/usr/bin/env bash
# One wheel on every Python, whichever built it. $SLEET_TEST_PYTHONS lists interpreters that have
# pip, setuptools and wheel, from the oldest to the newest. By default they are those of pythons.sh.
source "$SLEET_SOURCE/tests/support/script.sh"
source "$SLEET_SOURCE/tests/bindings/install.sh"

fetched=$(compgen -G "$SLEET_SOURCE/build/tools/python/*/bin/python3" | sort -V | xargs) || true
read -ra pythons <<<"${SLEET_TEST_PYTHONS:-$fetched}"
((${#pythons[@]} > 1)) || skip "there are no other Pythons: tests/bindings/pythons.sh gets them"
copy_sources
export CFLAGS=-O0 # quicker to compile
export SLEET_TEST_SEGMENTS=$segments

# passes_on PYTHON: with the wheel that is in the working directory.
passes_on() {
    rm -rf site
    quietly "$1" -m pip install --target site ./*.whl
    PYTHONPATH=$PWD/site quietly "$1" -X dev "$SLEET_SOURCE/tests/bindings/python_test.py"
}

# The oldest is the hardest on a newer one's wheel, and the newest on the oldest's.
test_a_wheel_runs_on_other_versions() {
    local builder runner=${pythons[-1]}
    for builder in "${pythons[@]}"; do
        echo "built by $("$builder" -V), run by $("$runner" -V)"
        rm -rf source ./*.whl
        cp -RL "$stage/source/bindings/python" source
        quietly "$builder" -m pip wheel --no-build-isolation ./source
        passes_on "$runner"
        runner=${pythons[0]}
    done
}

run_tests
