# last_over_time keeps an alert firing while the daemon restarts. Daemons that share a history each export every
# comparison, so `without (instance, pod)` makes one alert of them, which also outlasts a takeover.
groups:
  - name: driftd-comparisons
    rules:
      - alert: DriftdDrift
        # The leader has the last word, so a dead daemon's last sample does not outlast a repair.
        expr: |
          (
            max without (instance, pod) (driftd_drift_alerting and driftd_leader == 1)
              or max without (instance, pod) (last_over_time(driftd_drift_alerting[5m]))
          ) == 1
        labels:
          severity: critical
        annotations:
          summary: "The copy in {{ $labels.comparison }} differs from its source."
          runbook_url: docs/runbooks.md#driftddrift

      - alert: DriftdLagging
        expr: |
          max without (instance, pod) (last_over_time(driftd_lagging[5m]) unless last_over_time(driftd_paused[5m]) == 1) == 1
        labels:
          severity: warning
        annotations:
          summary: "The copy in {{ $labels.comparison }} is further behind than max_lag."
          runbook_url: docs/runbooks.md#driftdlagging

      - alert: DriftdCheckFailing
        expr: |
          max without (instance, pod) (
            last_over_time(driftd_comparison_state{state="error"}[5m])
              unless ignoring (state) last_over_time(driftd_paused[5m]) == 1
          ) == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.comparison }} cannot be checked."
          runbook_url: docs/runbooks.md#driftdcheckfailing

      - alert: DriftdStale
        expr: max without (instance, pod) (last_over_time(driftd_stale[5m])) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.comparison }} has not been fully verified for three sweep periods."
          runbook_url: docs/runbooks.md#driftdstale

      - alert: DriftdDistributionShift
        expr: max without (instance, pod) (last_over_time(driftd_shifted_columns[5m])) > 0
        labels:
          severity: warning
        annotations:
          summary: "The values of a column in {{ $labels.comparison }} are distributed differently in the copy."
          runbook_url: docs/runbooks.md#driftddistributionshift

      - alert: DriftdNoLeader
        expr: max without (instance, pod) (driftd_leader) == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "No daemon that Prometheus can see checks {{ $labels.comparison }}."
          runbook_url: docs/runbooks.md#driftdnoleader

      # For `driftd run --metrics-file`, which has no schedule and so no driftd_stale.
      - alert: DriftdRunMissing
        expr: time() - driftd_last_run_timestamp_seconds > 26 * 3600 unless driftd_stale
        labels:
          severity: warning
        annotations:
          summary: "driftd run has not checked {{ $labels.comparison }} for more than a day."
          runbook_url: docs/runbooks.md#driftdrunmissing

  - name: driftd-daemon
    rules:
      - alert: DriftdDown
        expr: up{job="driftd"} == 0 or absent(up{job="driftd"})
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: Prometheus cannot reach driftd, so drift would go unseen unless another daemon takes over.
          runbook_url: docs/runbooks.md#driftddown

      - alert: DriftdReloadFailed
        expr: driftd_config_last_reload_successful == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "driftd on {{ $labels.instance }} refused a new configuration, and would not start with it."
          runbook_url: docs/runbooks.md#driftdreloadfailed

      - alert: DriftdHistoryFailing
        expr: sum without (result) (increase(driftd_history_writes_total{result=~"error|dropped"}[5m])) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "driftd on {{ $labels.instance }} cannot write its history."
          runbook_url: docs/runbooks.md#driftdhistoryfailing
