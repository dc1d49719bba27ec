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
      - {series: 'sleet_stalled{machine="well"}', values: 0x10}
      - {series: 'sleet_stalled{machine="behind"}', values: 0x7 1 1 1}
    promql_expr_test:
      - expr: count by (alertname, machine) (ALERTS{alertstate="firing"})
        eval_time: 8m
        exp_samples:
          - {labels: '{alertname="SleetClockOffset", machine="ahead"}', value: 1}
          - {labels: '{alertname="SleetClockOffset", machine="behind"}', value: 1}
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
