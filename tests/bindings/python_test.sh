#!/usr/bin/env bash
# The Python package, installed with pip.
source "$SLEET_SOURCE/tests/support/script.sh"
source "$SLEET_SOURCE/tests/bindings/install.sh"

export CFLAGS=-O0 # quicker to compile
install_python
export SLEET_TEST_SEGMENTS=$segments

test_the_package() {
    python3 -X dev -W error "$SLEET_SOURCE/tests/bindings/python_test.py"
}

test_it_is_built_on_the_stable_abi() {
    contains "$stage"/venv/lib/*/site-packages/sleet-*.dist-info/WHEEL "Tag: cp39-abi3-"
    run 0 python3 -c 'import sleet; print(sleet._native.__file__, sleet.__version__)'
    contains out "_native.abi3.so $(sleet --version | grep -o '[0-9.]*$')"
}

# installs_on_a_bare_host WHAT [COMMAND...]: the page's example runs after pip has installed it.
installs_on_a_bare_host() {
    rm -rf site
    quietly on_a_bare_host "${@:2}" pip install --target site "$1"
    example python python 1 >page.py
    run 0 on_a_bare_host env PYTHONPATH=site python3 -S page.py
    check_json_output
}

test_a_bare_host_installs_a_path_a_git_url_and_a_source_package() {
    cp -R "$stage/source" clone
    installs_on_a_bare_host ./clone/bindings/python
    quietly env --chdir=clone/bindings/python python3 -c \
        "from setuptools import build_meta; build_meta.build_sdist('$PWD')"
    rm -r clone
    installs_on_a_bare_host ./sleet-*.tar.gz
    commit_sources
    installs_on_a_bare_host "git+file://$stage/source#subdirectory=bindings/python"

    use_etcd
    run 1 on_a_bare_host env PYTHONPATH=site python3 -S page.py
    contains err "pkg-config and the headers of libcurl and Jansson"
}

test_the_wheel_needs_no_compiler_and_carries_the_modules() {
    quietly pip wheel "$stage/source/bindings/python"
    installs_on_a_bare_host ./sleet-*.whl env CC=false
    export PYTHONPATH=site
    use_etcd
    run 0 python3 -S page.py
    check_json_output
    run 1 without '/usr/lib*/libcurl* /usr/lib/*/libcurl*' python3 -S page.py
    contains err "install libcurl and Jansson"
}

test_a_free_threaded_python_is_refused() {
    run 1 python3 -c 'import runpy, sys, sysconfig
sysconfig.get_config_vars()["Py_GIL_DISABLED"] = 1
runpy.run_path(sys.argv[1])' "$stage/source/bindings/python/setup.py"
    contains err "this Python is free-threaded"
}

test_the_examples() {
    example python python 2 | python3
    example python python 5 | sed "s|/var/lib/orders|$PWD|" | python3
    run 0 python3 "$SLEET_SOURCE/docs/examples/mint.py" machine=7
    equal "$(sort -u out | wc -l) $(($(head -1 out) >> 12 & 1023))" "5 7"
    run 1 python3 "$SLEET_SOURCE/docs/examples/mint.py" machine=99
    contains err "machine=99: expected a number from 0 to 31"
}

test_mypy_finds_the_installed_types() {
    example python python 1 >page.py
    echo 'wrong: str = sleet.Generator(machine=9).batch(2)[0]' >>page.py
    run 1 python3 -m mypy --strict --cache-dir /dev/null page.py
    contains out '(expression has type "int", variable has type "str")'
    contains out "Found 1 error"
}

stop_gunicorn() {
    [[ -z ${segment:-} ]] || rm -f "$segment"
    kill "$master" && wait "$master"
}

test_gunicorn_with_preload_and_recycled_workers() {
    example python python 3 >app.py
    echo 'print(ids.describe()["share"], file=open("segment", "w"), flush=True)' >>app.py
    bash -c "exec $(example python sh 2)" 2>log &
    master=$!
    trap stop_gunicorn EXIT
    eventually grep -qs "Booting worker" log
    segment=$(<segment)

    curl --no-progress-meter --fail --noproxy '*' --parallel --parallel-max 8 \
        --unix-socket app.sock 'http://localhost/[1-120]' >ids
    equal "$(sort -u ids | wc -l)" 120
    equal "$(while read -r id; do echo $((id >> 12 & 1023)); done <ids | sort -u)" 0
    (($(grep -c "Booting worker" log) >= 12)) || fail "workers were not recycled: $(<log)"
    lacks log Traceback
}

# order_from_runserver: appends a new order's ID to the file ids.
order_from_runserver() {
    curl --silent --fail --noproxy '*' "http://127.0.0.1:$port/" >>ids
}

begins_to_reload() {
    grep "changed, reloading" log || ! touch shop/models.py
}

test_django() {
    mkdir shop
    touch shop/__init__.py
    # The user's own directory for share=host would keep a segment from every run.
    example python python 4 | sed "s|\"host\"|\"$segments/django\"|" >shop/models.py
    cp "$SLEET_SOURCE/tests/bindings/django_project.py" .
    export DJANGO_SETTINGS_MODULE=django_project PYTHONUNBUFFERED=1
    run 0 python3 -m django check
    [[ ! -e $SLEET_REGISTRY ]] || fail "loading the models has claimed a machine ID"
    run 0 python3 -m django makemigrations shop
    contains shop/migrations/0001_initial.py default=shop.models.next_id
    run 0 python3 -m django migrate
    run 0 python3 -m django makemigrations --check

    port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
    set -m # a process group, as the reloader has a child
    python3 -m django runserver "127.0.0.1:$port" >log 2>&1 &
    server=$!
    set +m
    trap 'kill -- "-$server"' EXIT
    eventually grep -q "Starting development server" log
    eventually order_from_runserver
    python3 -m django shell --command \
        'from shop.models import Order; print(Order.objects.create().id)' | tail -1 >>ids
    order_from_runserver
    eventually begins_to_reload
    eventually awk '/Starting development server/ { starts++ } END { exit starts < 2 }' log
    eventually order_from_runserver
    equal "$(wc -l <ids)" 4
    sort --check --numeric-sort --unique ids
    lacks log Traceback
}

run_tests
