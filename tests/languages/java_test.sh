#!/usr/bin/env bash
# shellcheck source=tests/languages/common.sh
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

test_hibernate_and_mybatis_plus_keys() {
    junit java --select-class=user.{Hibernate,MyBatisPlus}Test
}

test_taking_over_from_other_libraries() {
    junit java --select-class=user.SwitchingTest
}

test_the_pages_example_needs_only_the_jar() {
    example java java 1 >Mint.java
    cp "$jar" .
    mkdir temporary
    JDK_JAVA_OPTIONS=-Djava.io.tmpdir=temporary run 0 bash -ec "$(example java sh 2)"
    check_example_output
    equal "$(ls temporary)" ""
}

test_a_missing_or_old_library_says_what_to_install() {
    fake_old_library
    PKG_CONFIG_PATH=$PWD/old run 1 sh "$stage/source/bindings/java/build-jni.sh" . .
    contains err "cannot find libsleet 0.3 or later"

    example java java 1 >Mint.java
    javac -cp "$jar" Mint.java
    LD_LIBRARY_PATH=$PWD/old run 1 java -cp "$jar:." Mint
    contains err "Install libsleet 0.3 or later"
    run 1 java -Djava.io.tmpdir=absent -cp "$jar:." Mint
    contains err "set java.io.tmpdir"
    run 1 java -Dos.arch=sparc -cp "$jar:." Mint
    contains err "not built for linux-sparc"
}

run_tests
