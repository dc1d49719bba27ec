#!/usr/bin/env bash
# The metrics and the alert rules, as Prometheus's own promtool sees them.
source "$SLEET_SOURCE/tests/fleet/support/fleet.sh"

command -v promtool >/dev/null || fail "no promtool: run scripts/test-tools.sh"
rules=$SLEET_SOURCE/docs/alerts.yml
metrics=$SLEET_BUILD/bin/test_metrics
export SLEET_ALLOW_ADJTIMEX=1 # or a metric would be missing in a container

test_promtool_accepts_the_metrics() {
    "$metrics" "machine=1 registry=none" >page
    run 0 promtool check metrics <page
    SLEET_REGISTRY=$PWD/$'a "b" \\ \xff%' "$metrics" machine=1 >page
    contains page 'a \"b\" \\ %FF%25"} 1'
    run 0 promtool check metrics <page
}

test_the_rules_and_the_manual_name_real_metrics() {
    "$metrics" machine=1 | sed -n 's/^# TYPE \([a-z_]*\) .*/\1/p' | sort >real
    # tests/server sees to the server's own.
    grep expr: "$rules" | grep -oE 'sleet_[a-z_]+' | grep -v ^sleet_server_ | sort -u >used
    [[ -s used ]]
    equal "$(comm -13 real used)" ""
    grep -oP '^\| `\Ksleet_[a-z_]+' "$SLEET_SOURCE/docs/monitoring.md" | sort >documented
    diff real documented
}

test_promtool_accepts_one_page_for_generators_with_one_machine_id() {
    "$metrics" "machine=1 registry=a" "machine=1 registry=b" "machine=1 layout=discord registry=c" >page
    equal "$(grep -c '^sleet_claims_total' page)" 3
    run 0 promtool check metrics <page
}

test_the_alerts_fire_and_keep_quiet() {
    run 0 promtool check rules "$rules"
    run 0 promtool test rules "$SLEET_SOURCE/tests/fleet/alerts_test.yml"
}

test_every_alert_is_seen_to_fire_and_is_in_the_manual() {
    grep -oP 'alert: \K\w+' "$rules" | sort >shipped
    grep -oP 'alertname="\K\w+' "$SLEET_SOURCE/tests/fleet/alerts_test.yml" | sort -u >fired
    grep -oP '`\KSleet\w+' "$SLEET_SOURCE/docs/on-call.md" | sort -u >documented
    diff shipped fired
    diff shipped documented
}

run_tests
