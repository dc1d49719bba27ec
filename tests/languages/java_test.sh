#!/usr/bin/env bash
source "$SLEET_SOURCE/tests/languages/common.sh"

prepare_java
build_java_project

# junit JAVA FLAG...: the flags choose the tests.
junit() {
    "$1" -Xcheck:jni --enable-native-access=ALL-UNNAMED \
        -Djdk.virtualThreadScheduler.parallelism=1 -Djdk.virtualThreadScheduler.maxPoolSize=1 \
        -cp "$classpath" org.junit.platform.console.ConsoleLauncher execute --details-theme=ascii \
        --disable-banner --disable-ansi-colors --fail-if-no-tests "${@:2}" 2>&1 | tee out
    ! grep -E 'WARNING.*(JNI|native method)|Warning: ' out || fail "-Xcheck:jni found a fault"
}

binding_tests=(--select-class=user.{Generator,Closing,Ids}Test)

test_the_binding() {
    junit java "${binding_tests[@]}"
}

test_the_binding_and_virtual_threads_on_the_newest_jdk() {
    local java
    java=$(newest_java)
    (($("$java" --version | grep -om 1 -E '[0-9]+' | head -n 1) >= 21)) ||
        skip "no JDK has virtual threads: install 21 or later"
    junit "$java" "${binding_tests[@]}" --select-class=user.VirtualThreadsTest
    contains out " 0 tests skipped"
}

test_mybatis_plus_keys_and_taking_over_from_other_libraries() {
    junit java --select-class=user.{MyBatisPlus,Switching}Test
}

compile_the_example() {
    example java java 1 >Mint.java
    javac -cp "$jar" Mint.java
}

test_the_jar_is_built_and_runs_with_only_a_compiler() {
    cp -R "$stage/source" .
    rm -r source/bindings/java/target
    # Not install: the other tests' jar has the modules, and this one cannot.
    quietly on_a_bare_host env --chdir=source CFLAGS=-O0 bash -ec "$(example java sh 1 | sed s/install/package/)"
    cp source/bindings/java/target/*.jar .
    example java java 1 >Mint.java
    mkdir temporary
    JDK_JAVA_OPTIONS=-Djava.io.tmpdir=temporary run 0 on_a_bare_host bash -ec "$(example java sh 2)"
    check_json_output
    equal "$(ls temporary)" ""
    use_etcd
    run 1 on_a_bare_host bash -ec "$(example java sh 2)"
    contains err "the headers of libcurl"
}

test_the_jar_carries_the_modules_which_need_their_clients_only_when_used() {
    local module
    for module in "$SLEET_BUILD"/lib/libsleet-*.so.*; do
        [[ ! -e $module ]] || jar tf "$jar" | grep -F "/${module##*/}" || fail "the jar lacks $module"
    done
    compile_the_example
    run 0 without '/usr/lib/*/libcurl*' java -cp "$jar:." Mint
    use_etcd
    run 1 without '/usr/lib/*/libcurl*' java -cp "$jar:." Mint
    contains err "install libcurl"
    run 0 on_a_bare_host java -cp "$jar:." Mint
    check_json_output
}

test_the_module_path_and_jlink() {
    compile_the_example
    local java flags=(--enable-native-access=sleet --add-modules sleet Mint)
    java=$(newest_java)
    run 0 "$java" --module-path "$jar" "${flags[@]}"
    equal "$(<err)" ""
    jlink --module-path "$jar" --add-modules sleet --output image
    run 0 on_a_bare_host image/bin/java "${flags[@]}"
    check_json_output
}

test_a_host_that_is_unfit_is_told_why() {
    compile_the_example
    run 1 java -Djava.io.tmpdir=absent -cp "$jar:." Mint
    contains err "set java.io.tmpdir"
    run 1 java -Dos.arch=sparc -cp "$jar:." Mint
    contains err "not built for linux-sparc"
    run 1 java -Dos.name="Mac OS X" -cp "$jar:." Mint
    contains err "sleet needs Linux"
}

# ---- Spring Boot ---------------------------------------------------------------------------------

shop=$projects/spring/target/shop-0.jar
spring_flags=(-XX:TieredStopAtLevel=1 -Dserver.address=127.0.0.1 -Dserver.port=0
    -Dspring.devtools.livereload.enabled=false)

build_the_shop() {
    [[ -e $shop ]] || fetching mvn -B -f "$projects/spring" package
    trap '[[ ! -s pid ]] || kill -KILL "$(<pid)" 2>/dev/null || true' EXIT
}

# start_the_shop ARGUMENT...: those of java.
start_the_shop() {
    on_a_bare_host bash -c 'echo $$ >pid; exec java "$@"' - "${spring_flags[@]}" \
        -Djava.io.tmpdir="$PWD" "$@" >log 2>&1 &
}

has_started() {
    (($(grep -c 'Started Shop' log) == $1)) || { lacks log "Application run failed" && return 1; }
}

# buy N: makes a purchase at the Nth server that has started, and prints its ID's machine ID.
buy() {
    local port id
    eventually has_started "${2:-$1}"
    port=$(sed -n 's/.*Tomcat started on port \([0-9]*\).*/\1/p' log | sed -n "$1p")
    id=$(curl -fsS -X POST "http://127.0.0.1:$port/purchases" | jq -er '.id | strings')
    echo $((id >> 12 & 1023))
}

held() {
    sleet nodes --json | jq -s 'flatten | map(select(.state == "held")) | length'
}

test_spring_boot_as_a_fat_jar() {
    build_the_shop
    start_the_shop -jar "$shop"
    equal "$(buy 1)" 0
    kill "$(<pid)"
    wait $! || true
    equal "$(held)" 0

    # A replica that can get no machine ID does not start, and so is started again.
    sleet nodes --reserve 0-31 >/dev/null
    run 1 java "${spring_flags[@]}" -jar "$shop"
    contains out SleetException
}

test_spring_boot_with_reloads_and_with_two_contexts() {
    build_the_shop
    jar xf "$shop"
    local path='BOOT-INF/classes:BOOT-INF/lib/*'
    start_the_shop -cp "$path" shop.Shop
    equal "$(buy 1)" 0
    echo >BOOT-INF/classes/changed
    buy 2
    equal "$(held)" 1
    kill "$(<pid)"
    wait $! || true

    echo 'class Two { public static void main(String[] a) { shop.Shop.main(a); shop.Shop.main(a); } }' >Two.java
    start_the_shop -Dspring.devtools.restart.enabled=false -cp "$path" Two.java
    equal "$({ buy 1 2 && buy 2; } | sort -u | wc -l)" 2
}

run_tests
