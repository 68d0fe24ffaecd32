# For `promtool test rules`: which alerts fire, and that none does on a sound worker.
rule_files: [../../../../deploy/monitoring/alerts.yaml]
tests:
  - name: a sound worker
    interval: 1m
    input_series:
      - {series: 'up{job="dovetail",instance="a"}', values: 1x70}
      - {series: 'dovetail_accepting{job="dovetail",instance="a"}', values: 1x70}
      - {series: 'dovetail_disk_accepting{job="dovetail",instance="a"}', values: 1x70}
      - {series: 'dovetail_disk_free_bytes{job="dovetail",instance="a"}', values: 50x70}
      - {series: 'dovetail_disk_capacity_bytes{job="dovetail",instance="a"}', values: 100x70}
      - {series: 'dovetail_damaged_partitions_total{job="dovetail",instance="a"}', values: 3x70}
      - {series: 'dovetail_unclaimed_bytes{job="dovetail",instance="a"}', values: 0x59 9x10}
      - {series: 'process_start_time_seconds{job="dovetail",instance="a"}', values: 1x59 2x10}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 65m, exp_samples: []}
  - name: everything wrong at once
    interval: 1m
    input_series:
      - {series: 'up{job="dovetail",instance="b"}', values: 0x70}
      - {series: 'dovetail_accepting{job="dovetail",instance="a"}', values: 0x70}
      - {series: 'dovetail_disk_accepting{job="dovetail",instance="a"}', values: 0x70}
      - {series: 'dovetail_disk_free_bytes{job="dovetail",instance="a"}', values: 5x70}
      - {series: 'dovetail_disk_capacity_bytes{job="dovetail",instance="a"}', values: 100x70}
      - {series: 'dovetail_damaged_partitions_total{job="dovetail",instance="a"}', values: 0x59 1x10}
      - {series: 'dovetail_unclaimed_bytes{job="dovetail",instance="a"}', values: 9x70}
      - {series: 'process_start_time_seconds{job="dovetail",instance="a"}', values: 0+1x70}
    promql_expr_test:
      - expr: 'count by (alertname) (ALERTS{alertstate="firing"})'
        eval_time: 65m
        exp_samples:
          - {labels: '{alertname="DovetailWorkerDown"}', value: 1}
          - {labels: '{alertname="DovetailNoWorkerAccepts"}', value: 1}
          - {labels: '{alertname="DovetailDiskNotAccepting"}', value: 1}
          - {labels: '{alertname="DovetailSpaceLow"}', value: 1}
          - {labels: '{alertname="DovetailDamagedData"}', value: 1}
          - {labels: '{alertname="DovetailUnclaimedData"}', value: 1}
          - {labels: '{alertname="DovetailWorkerRestarting"}', value: 1}
  - name: no worker is scraped
    interval: 1m
    input_series: []
    promql_expr_test:
      - expr: 'count by (alertname) (ALERTS{alertstate="firing"})'
        eval_time: 5m
        exp_samples: [{labels: '{alertname="DovetailNoWorkerAccepts"}', value: 1}]
