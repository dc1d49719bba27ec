#!/usr/bin/env bash
# Prints the figures of docs/java.md, go.md and rust.md. Each subject takes turns with its baseline,
# and a figure is the median of its turns. Java takes over a minute for each JDK.
#
#     tests/languages/measure.sh java|newest-java|java-gateway|go|rust [BUILD_DIRECTORY]
SLEET_SOURCE=$(realpath "$(dirname "$0")/../..")
SLEET_BUILD=$(realpath "${2:-$SLEET_SOURCE/build}")
source "$SLEET_SOURCE/tests/languages/common.sh"

# Twitter's layout holds 4,096 IDs a millisecond, which a loop uses up.
wide="layout=time:41,machine:2,sequence:20 registry=$stage/registry"
options="$wide window=100ms"

case ${1:-} in
java | newest-java)
    prepare_java
    build_java_project
    java=java
    [[ $1 == java ]] || java=$(newest_java)
    "$java" --enable-native-access=ALL-UNNAMED -cp "$classpath" user.Bench "$options"
    ;;
java-gateway)
    prepare_java
    build_java_project
    for java in java "$(newest_java)"; do
        SLEET_REGISTRY=$stage/registry "$java" --enable-native-access=ALL-UNNAMED -cp "$classpath" user.Gateway
    done
    ;;
go)
    prepare_go
    env --chdir="$projects/go" go run ./bench "$wide"
    ;;
rust)
    prepare_rust
    fetching env --chdir="$projects/rust-bench" cargo build --release
    for _ in {1..15}; do "$CARGO_TARGET_DIR/release/bench" "$wide"; done
    ;;
*) fail "usage: $0 java|newest-java|java-gateway|go|rust [BUILD_DIRECTORY]" ;;
esac | python3 "$SLEET_SOURCE/tests/languages/table.py"
