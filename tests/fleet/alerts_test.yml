# For promtool. Each case has a generator that is well, and lists every alert that fires.
rule_files:
  - ../../docs/alerts.yml

evaluation_interval: 1m

tests:
  - name: clock
    interval: 1m
    input_series:
      - {series: 'sleet_clock_offset_seconds{machine="well"}', values: 0.1x10}
      - {series: 'sleet_clock_offset_seconds{machine="leap second"}', values: 0x7 1 0 0}
      - {series: 'sleet_clock_offset_seconds{machine="ahead"}', values: 0.2x10}
      - {series: 'sleet_clock_offset_seconds{machine="behind"}', values: -0.2x10}
      - {series: 'sleet_clock_offset_seconds{machine="stepped"}', values: 0x7 -28800 0 0}
      - {series: 'sleet_stalled{machine="stepped"}', values: 0x10}
      - {series: 'sleet_stalled{machine="well"}', values: 0x10}
      - {series: 'sleet_stalled{machine="behind"}', values: 0x7 1 1 1}
    promql_expr_test:
      - expr: count by (alertname, machine) (ALERTS{alertstate="firing"})
        eval_time: 8m
        exp_samples:
          - {labels: '{alertname="SleetClockOffset", machine="ahead"}', value: 1}
          - {labels: '{alertname="SleetClockOffset", machine="behind"}', value: 1}
          - {labels: '{alertname="SleetClockStepPending", machine="stepped"}', value: 1}
          - {labels: '{alertname="SleetStalled", machine="behind"}', value: 1}

  - name: fence
    interval: 1m
    input_series:
      - {series: 'sleet_fence_seconds{machine="well"}', values: 7.5x20}
      - {series: 'sleet_fence_seconds{machine="no registry"}', values: Inf Inf Inf Inf Inf Inf Inf Inf Inf Inf Inf Inf Inf Inf Inf}
      - {series: 'sleet_fence_seconds{machine="late"}', values: 4x20}
      - {series: 'sleet_fence_seconds{machine="stopped"}', values: 0x20}
      - {series: 'sleet_window_seconds{machine="well"}', values: 10x20}
      - {series: 'sleet_window_seconds{machine="no registry"}', values: 2x20}
      - {series: 'sleet_window_seconds{machine="late"}', values: 10x20}
      - {series: 'sleet_window_seconds{machine="stopped"}', values: 10x20}
      - {series: 'sleet_registry_errors_total{machine="well"}', values: 0x11 30x9}
      - {series: 'sleet_registry_errors_total{machine="late"}', values: 0+2x20}
    promql_expr_test:
      - expr: count by (alertname, machine) (ALERTS{alertstate="firing"})
        eval_time: 14m
        exp_samples:
          - {labels: '{alertname="SleetFenceNear", machine="late"}', value: 1}
          - {labels: '{alertname="SleetRegistryErrors", machine="late"}', value: 1}
          - {labels: '{alertname="SleetFenceReached", machine="stopped"}', value: 1}

  - name: years
    interval: 1m
    input_series:
      - {series: 'sleet_remaining_seconds{machine="well"}', values: 158000000x2}
      - {series: 'sleet_remaining_seconds{machine="ageing"}', values: 157000000x2}
      - {series: 'sleet_remaining_seconds{machine="ending"}', values: 31000000x2}
    promql_expr_test:
      - expr: count by (alertname, machine) (ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples:
          - {labels: '{alertname="SleetYearsLeft", machine="ageing"}', value: 1}
          - {labels: '{alertname="SleetYearsLeft", machine="ending"}', value: 1}
          - {labels: '{alertname="SleetLastYear", machine="ending"}', value: 1}

  - name: events
    interval: 1m
    input_series:
      - {series: 'sleet_clock_steps_back_total{machine="long ago"}', values: 0 1x20}
      - {series: 'sleet_clock_steps_back_total{machine="restarted"}', values: 3x15 0x5}
      - {series: 'sleet_clock_steps_back_total{machine="back"}', values: 0x15 1x5}
      - {series: 'sleet_clock_steps_forward_total{machine="long ago"}', values: 0 1x20}
      - {series: 'sleet_clock_steps_forward_total{machine="forward"}', values: 0x15 1x5}
      - {series: 'sleet_claims_total{machine="long ago"}', values: 1 2x20}
      - {series: 'sleet_claims_total{machine="restarted"}', values: 2x15 1x5}
      - {series: 'sleet_claims_total{machine="new"}', values: _x15 1x5}
      - {series: 'sleet_claims_total{machine="same ID"}', values: 1x15 2x5}
      - {series: 'sleet_claims_total{machine="another ID"}', values: _x15 2x5}
    promql_expr_test:
      - expr: count by (alertname, machine) (ALERTS{alertstate="firing"})
        eval_time: 19m
        exp_samples:
          - {labels: '{alertname="SleetClockSteppedBack", machine="back"}', value: 1}
          - {labels: '{alertname="SleetClockSteppedForward", machine="forward"}', value: 1}
          - {labels: '{alertname="SleetClaimLost", machine="same ID"}', value: 1}
          - {labels: '{alertname="SleetClaimLost", machine="another ID"}', value: 1}

  - name: server
    interval: 1m
    input_series:
      - {series: 'up{job="ids", instance="well"}', values: 1x20}
      - {series: 'up{job="ids", instance="down"}', values: 1x5 0x15}
      - {series: 'up{job="web", instance="no server"}', values: 1x5 0x15}
      - {series: 'sleet_server_generator_open{job="ids", instance="well"}', values: 1x18 0 1}
      - {series: 'sleet_server_generator_open{job="ids", instance="down"}', values: 1x5 stale}
      - {series: 'sleet_server_generator_open{job="ids", instance="closed"}', values: 1x15 0x5}
      - {series: 'sleet_server_unavailable_total{instance="well"}', values: 0 7x20}
      - {series: 'sleet_server_unavailable_total{instance="failing"}', values: 0x17 1x3}
      - {series: 'sleet_server_refused_total{instance="well", reason="idle"}', values: 0+1x20}
      - {series: 'sleet_server_refused_total{instance="full", reason="overload"}', values: 0+1x20}
      - {series: 'sleet_server_refused_total{instance="full", reason="connections"}', values: 0+1x20}
      - {series: 'sleet_server_refused_total{instance="full", reason="memory"}', values: 0+1x20}
      - {series: 'sleet_server_reloads_total{instance="well", result="done"}', values: 0+1x20}
      - {series: 'sleet_server_reloads_total{instance="mistyped", result="failed"}', values: 0x9 1x10}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 19m
        exp_samples:
          - {labels: '{alertname="SleetServerDown", instance="down"}', value: 1}
          - {labels: '{alertname="SleetServerNoGenerator", instance="closed"}', value: 1}
          - {labels: '{alertname="SleetServerRequestsFailing", instance="failing"}', value: 1}
          - {labels: '{alertname="SleetServerOverloaded", instance="full"}', value: 3}
          - {labels: '{alertname="SleetServerReloadFailed", instance="mistyped"}', value: 1}
