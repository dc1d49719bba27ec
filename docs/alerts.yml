# Prometheus alert rules for the metrics of sleet_metrics. monitoring.md says what each one means.
groups:
  - name: sleet
    rules:
      # A step back of 1 s, as at a leap second, is worked off well inside the five minutes.
      - alert: SleetClockOffset
        expr: abs(sleet_clock_offset_seconds) > 0.1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: IDs bear a time that is more than 100 ms from the wall clock. Check time sync.

      - alert: SleetStalled
        expr: sleet_stalled == 1
        labels:
          severity: critical
        annotations:
          summary: The wall clock stepped further than max_skew, and minting has stopped.

      # In health, three quarters of the window or more are left.
      - alert: SleetFenceNear
        expr: sleet_fence_seconds > 0 < sleet_window_seconds / 2
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: The mark is extended late. Check the registry's latency, or raise window.

      - alert: SleetFenceReached
        expr: sleet_fence_seconds == 0
        labels:
          severity: critical
        annotations:
          summary: The mark cannot be extended, and minting has stopped. Check the registry.

      # An outage can begin and end between two scrapes.
      - alert: SleetRegistryErrors
        expr: increase(sleet_registry_errors_total[5m]) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Calls to the registry keep failing.

      - alert: SleetYearsLeft
        expr: sleet_remaining_seconds < 5 * 365.25 * 86400
        labels:
          severity: warning
        annotations:
          summary: The layout ends within five years. Plan the move with sleet migrate.

      - alert: SleetLastYear
        expr: sleet_remaining_seconds < 365.25 * 86400
        labels:
          severity: critical
        annotations:
          summary: The layout ends, or its cut-over comes, within a year. Minting stops then.
