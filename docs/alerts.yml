# Prometheus alert rules for sleet and sleet-server. on-call.md says what to do about each.
groups:
  - name: sleet
    rules:
      # A step back of less than 30 s is worked off before SleetClockOffset would fire.
      - alert: SleetClockSteppedBack
        expr: increase(sleet_clock_steps_back_total[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: The wall clock stepped back. IDs stay unique. Check this host's time sync.

      - alert: SleetClockSteppedForward
        expr: increase(sleet_clock_steps_forward_total[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: The wall clock stepped forward. Check that its new time is right.

      # It lasts a minute at most, so no `for`.
      - alert: SleetClockStepPending
        expr: sleet_clock_offset_seconds < 0 unless sleet_stalled == 1
        labels:
          severity: warning
        annotations:
          summary: The wall clock stepped far forward, and IDs have not followed. If it is wrong, correct it now.

      - alert: SleetClockOffset
        expr: abs(sleet_clock_offset_seconds) > 0.1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The time in new IDs is more than 100 ms from the wall clock. Check time sync.

      - alert: SleetStalled
        expr: sleet_stalled == 1
        labels:
          severity: critical
        annotations:
          summary: Minting has stopped, as the wall clock stepped by more than max_skew. Correct it.

      # In health, three quarters of the window or more are left.
      - alert: SleetFenceNear
        expr: sleet_fence_seconds > 0 < sleet_window_seconds / 2
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: Writes to the registry are late, and minting may stop. Check its latency.

      - alert: SleetFenceReached
        expr: sleet_fence_seconds == 0
        labels:
          severity: critical
        annotations:
          summary: Minting has stopped until the registry can be written again. Run sleet doctor.

      # An outage can begin and end between two scrapes.
      - alert: SleetRegistryErrors
        expr: increase(sleet_registry_errors_total[5m]) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Calls to the registry keep failing. Run sleet doctor.

      # Not increase(): with machine=auto, the new claim may be a new series, with another label.
      - alert: SleetClaimLost
        expr: sleet_claims_total > 1 unless sleet_claims_total == sleet_claims_total offset 10m
        labels:
          severity: warning
        annotations:
          summary: The machine ID was lost, and one was claimed again. Run sleet nodes.

      - alert: SleetYearsLeft
        expr: sleet_remaining_seconds < 5 * 365.25 * 86400
        labels:
          severity: warning
        annotations:
          summary: The IDs' time field runs out within five years. Plan a sleet migrate.

      - alert: SleetLastYear
        expr: sleet_remaining_seconds < 365.25 * 86400
        labels:
          severity: critical
        annotations:
          summary: Within a year the time field runs out, or a migration is due. Minting stops then.

  - name: sleet-server
    rules:
      # Whatever the job is called, a server is a target that has had this metric.
      - alert: SleetServerDown
        expr: up == 0 and on (job, instance) last_over_time(sleet_server_generator_open[1d])
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: sleet-server does not answer Prometheus. Read its log.

      # With no generator, the server has none of the metrics that the rules above look at.
      - alert: SleetServerNoGenerator
        expr: sleet_server_generator_open == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: sleet-server runs, but cannot open its generator. Its log says why.

      - alert: SleetServerRequestsFailing
        expr: increase(sleet_server_unavailable_total[5m]) > 0
        labels:
          severity: critical
        annotations:
          summary: Requests have got an error in place of their IDs. The error says why.

      - alert: SleetServerOverloaded
        expr: increase(sleet_server_refused_total{reason=~"overload|connections|memory"}[5m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "sleet-server turns clients away ({{ $labels.reason }}). Add servers, or raise the limit."

      - alert: SleetServerReloadFailed
        expr: increase(sleet_server_reloads_total{result="failed"}[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: sleet-server refused new settings, and runs with the old ones. Its log says why.
