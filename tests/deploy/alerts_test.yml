# For `promtool test rules`. Samples are a minute apart.
rule_files:
  - ../../deploy/prometheus/alerts.yml
evaluation_interval: 1m

tests:
  - name: drift fires at once, outlasts a restart and resolves on repair
    interval: 1m
    input_series:
      - { series: 'driftd_drift_alerting{comparison="orders"}', values: 0 1 stale _ 1 0 }
    alert_rule_test:
      - { alertname: DriftdDrift, eval_time: 0m }
      - alertname: DriftdDrift
        eval_time: 1m
        exp_alerts: &drift
          - exp_labels: { comparison: orders, severity: critical }
            exp_annotations:
              summary: The copy in orders differs from its source.
              runbook_url: docs/runbooks.md#driftddrift
      - { alertname: DriftdDrift, eval_time: 3m, exp_alerts: *drift }
      - { alertname: DriftdDrift, eval_time: 5m }

  - name: two daemons make one alert, which outlasts a takeover and follows the leader
    interval: 1m
    input_series:
      - { series: 'driftd_drift_alerting{comparison="orders",instance="a"}', values: 1 1 stale }
      - { series: 'driftd_leader{comparison="orders",instance="a"}', values: 1 1 stale }
      - { series: 'driftd_drift_alerting{comparison="orders",instance="b"}', values: 1 1 1 1 0 }
      - { series: 'driftd_leader{comparison="orders",instance="b"}', values: 0 0 0 1 1 }
    alert_rule_test:
      - { alertname: DriftdDrift, eval_time: 1m, exp_alerts: *drift }
      - { alertname: DriftdDrift, eval_time: 2m, exp_alerts: *drift }
      - { alertname: DriftdDrift, eval_time: 3m, exp_alerts: *drift }
      - { alertname: DriftdDrift, eval_time: 4m }

  - name: a shift and a comparison without a leader fire once each
    interval: 1m
    input_series:
      - { series: 'driftd_shifted_columns{comparison="orders",instance="a"}', values: 2+0x10 }
      - { series: 'driftd_shifted_columns{comparison="orders",instance="b"}', values: 2+0x10 }
      - { series: 'driftd_leader{comparison="orders",instance="a"}', values: 1+0x10 }
      - { series: 'driftd_leader{comparison="orders",instance="b"}', values: 0+0x10 }
      - { series: 'driftd_leader{comparison="orphan",instance="a"}', values: 0+0x10 }
      - { series: 'driftd_leader{comparison="orphan",instance="b"}', values: 0+0x10 }
    promql_expr_test:
      - expr: count by (alertname, comparison) (ALERTS{alertstate="firing",comparison!=""})
        eval_time: 6m
        exp_samples:
          - { labels: '{alertname="DriftdDistributionShift",comparison="orders"}', value: 1 }
          - { labels: '{alertname="DriftdNoLeader",comparison="orphan"}', value: 1 }

  - name: lag and lasting errors fire unless the comparison is paused
    interval: 1m
    input_series:
      - { series: 'driftd_lagging{comparison="orders"}', values: 1+0x20 }
      - { series: 'driftd_comparison_state{comparison="orders",state="error"}', values: 1+0x20 }
      - { series: 'driftd_comparison_state{comparison="blip",state="error"}', values: 1+0x5 0+0x14 }
      - { series: 'driftd_paused{comparison="orders"}', values: 0+0x14 1+0x5 }
    promql_expr_test:
      - expr: count by (alertname, comparison) (ALERTS{alertstate="firing",comparison!=""})
        eval_time: 9m
        exp_samples:
          - { labels: '{alertname="DriftdLagging",comparison="orders"}', value: 1 }
      - expr: count by (alertname, comparison) (ALERTS{alertstate="firing",comparison!=""})
        eval_time: 12m
        exp_samples:
          - { labels: '{alertname="DriftdLagging",comparison="orders"}', value: 1 }
          - { labels: '{alertname="DriftdCheckFailing",comparison="orders"}', value: 1 }
      - { expr: 'ALERTS{comparison!=""}', eval_time: 16m }

  - name: staleness comes from the daemon, or from the age of a one-shot run
    interval: 1m
    input_series:
      - { series: 'driftd_stale{comparison="served"}', values: 1+0x10 }
      - { series: 'driftd_last_run_timestamp_seconds{comparison="served"}', values: -100000+0x10 }
      - { series: 'driftd_last_run_timestamp_seconds{comparison="forgotten"}', values: -100000+0x10 }
      - { series: 'driftd_last_run_timestamp_seconds{comparison="daily"}', values: -86400+0x10 }
    promql_expr_test:
      - expr: count by (alertname, comparison) (ALERTS{alertstate="firing",comparison!=""})
        eval_time: 6m
        exp_samples:
          - { labels: '{alertname="DriftdStale",comparison="served"}', value: 1 }
          - { labels: '{alertname="DriftdRunMissing",comparison="forgotten"}', value: 1 }

  - name: the daemon's own faults fire when they last
    interval: 1m
    input_series:
      - { series: 'up{job="driftd",instance="dead"}', values: 0+0x20 }
      - { series: 'up{job="driftd",instance="restarted"}', values: 1+0x18 0 0 }
      - { series: 'driftd_config_last_reload_successful{instance="a"}', values: 0+0x20 }
      - { series: 'driftd_history_writes_total{instance="a",result="error"}', values: 0+1x20 }
      - { series: 'driftd_history_writes_total{instance="blip",result="error"}', values: 0 1+0x19 }
      - { series: 'driftd_history_writes_total{instance="blip",result="ok"}', values: 0+1x20 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="DriftdDown",instance="dead"}', value: 1 }
          - { labels: '{alertname="DriftdReloadFailed",instance="a"}', value: 1 }
          - { labels: '{alertname="DriftdHistoryFailing",instance="a"}', value: 1 }

  - name: a job with no target counts as down
    interval: 1m
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 4m
        exp_samples:
          - { labels: '{alertname="DriftdDown"}', value: 1 }
