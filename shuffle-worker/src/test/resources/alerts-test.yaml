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
      - {series: 'dovetail_tenant_refusals_total{job="dovetail",instance="a",tenant="etl",reason="quota"}', values: 4x70}
      - {series: 'dovetail_tenant_quota_bytes{job="dovetail",instance="a",tenant="etl"}', values: 100x70}
      - {series: 'dovetail_tenant_quota_used_bytes{job="dovetail",instance="a",tenant="etl"}', values: 80x70}
      - {series: 'dovetail_quota_file_stale{job="dovetail",instance="a"}', values: 0x70}
      - {series: 'dovetail_keys_file_stale{job="dovetail",instance="a"}', values: 0x70}
      - {series: 'dovetail_certificate_stale{job="dovetail",instance="a"}', values: 0x70}
      - {series: 'dovetail_commit_duration_seconds_bucket{job="dovetail",instance="a",le="1.0"}', values: 0+95x70}
      - {series: 'dovetail_commit_duration_seconds_bucket{job="dovetail",instance="a",le="30.0"}', values: 0+100x70}
      - {series: 'dovetail_commit_duration_seconds_bucket{job="dovetail",instance="a",le="+Inf"}', values: 0+100x70}
      - {series: 'dovetail_first_read_duration_seconds_bucket{job="dovetail",instance="a",le="1.0"}', values: 0+95x70}
      - {series: 'dovetail_first_read_duration_seconds_bucket{job="dovetail",instance="a",le="30.0"}', values: 0+100x70}
      - {series: 'dovetail_first_read_duration_seconds_bucket{job="dovetail",instance="a",le="+Inf"}', values: 0+100x70}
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
      - {series: 'dovetail_disk_free_bytes{job="dovetail",instance="a",dir="bad"}', values: 100x70}
      - {series: 'dovetail_disk_capacity_bytes{job="dovetail",instance="a",dir="bad"}', values: 100x70}
      - {series: 'dovetail_disk_failed{job="dovetail",instance="a",dir="bad"}', values: 1x70}
      - {series: 'dovetail_tenant_refusals_total{job="dovetail",instance="a",tenant="etl",reason="quota"}', values: 0x59 1x10}
      - {series: 'dovetail_tenant_quota_bytes{job="dovetail",instance="a",tenant="etl"}', values: 100x70}
      - {series: 'dovetail_tenant_quota_used_bytes{job="dovetail",instance="a",tenant="etl"}', values: 95x70}
      - {series: 'dovetail_quota_file_stale{job="dovetail",instance="a"}', values: 1x70}
      - {series: 'dovetail_keys_file_stale{job="dovetail",instance="a"}', values: 1x70}
      - {series: 'dovetail_certificate_stale{job="dovetail",instance="a"}', values: 1x70}
      - {series: 'dovetail_commit_duration_seconds_bucket{job="dovetail",instance="a",le="1.0"}', values: 0+10x70}
      - {series: 'dovetail_commit_duration_seconds_bucket{job="dovetail",instance="a",le="30.0"}', values: 0+100x70}
      - {series: 'dovetail_commit_duration_seconds_bucket{job="dovetail",instance="a",le="+Inf"}', values: 0+100x70}
      - {series: 'dovetail_first_read_duration_seconds_bucket{job="dovetail",instance="a",le="1.0"}', values: 0+10x70}
      - {series: 'dovetail_first_read_duration_seconds_bucket{job="dovetail",instance="a",le="30.0"}', values: 0+100x70}
      - {series: 'dovetail_first_read_duration_seconds_bucket{job="dovetail",instance="a",le="+Inf"}', values: 0+100x70}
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
          - {labels: '{alertname="DovetailWritesRefused"}', value: 1}
          - {labels: '{alertname="DovetailQuotaNearlyUsed"}', value: 1}
          - {labels: '{alertname="DovetailQuotaFileStale"}', value: 1}
          - {labels: '{alertname="DovetailKeysFileStale"}', value: 1}
          - {labels: '{alertname="DovetailCertificateStale"}', value: 1}
          - {labels: '{alertname="DovetailCommitsSlow"}', value: 1}
          - {labels: '{alertname="DovetailReadsSlow"}', value: 1}
  - name: no worker is scraped
    interval: 1m
    input_series: []
    promql_expr_test:
      - expr: 'count by (alertname) (ALERTS{alertstate="firing"})'
        eval_time: 5m
        exp_samples: [{labels: '{alertname="DovetailNoWorkerAccepts"}', value: 1}]
  - name: a drained worker is not down, but its successor at the same target can be
    interval: 1m
    input_series:
      - {series: 'up{job="dovetail",instance="drained"}', values: 1x9 0x60}
      - {series: 'dovetail_worker_info{job="dovetail",instance="drained",worker_id="1"}', values: 1x9 stale}
      - {series: 'up{job="dovetail",instance="reused"}', values: 1x19 0x50}
      - {series: 'dovetail_worker_info{job="dovetail",instance="reused",worker_id="2"}', values: 1x9 stale}
      - {series: 'dovetail_worker_info{job="dovetail",instance="reused",worker_id="3"}', values: _x10 1x9 stale}
      - {series: 'dovetail_peer_drained{job="dovetail",instance="a",worker_id="1"}', values: _x10 1x60}
      - {series: 'dovetail_peer_drained{job="dovetail",instance="a",worker_id="2"}', values: _x10 1x60}
    promql_expr_test:
      - expr: 'count by (instance) (ALERTS{alertname="DovetailWorkerDown",alertstate="firing"})'
        eval_time: 65m
        exp_samples: [{labels: '{instance="reused"}', value: 1}]
  - name: a nearly full disk, a short outage and a short lag are no trouble, until the bucket fails for long
    interval: 1m
    input_series:
      - {series: 'dovetail_accepting{job="dovetail",instance="a"}', values: 1x40}
      - {series: 'dovetail_disk_free_bytes{job="dovetail",instance="a",dir="/data"}', values: 2x40}
      - {series: 'dovetail_disk_capacity_bytes{job="dovetail",instance="a",dir="/data"}', values: 100x40}
      - {series: 'dovetail_object_store_failing{job="dovetail",instance="a"}', values: 0x9 1 1 0x8 1x19}
      - {series: 'dovetail_backup_lag_seconds{job="dovetail",instance="a"}', values: 3x7 200x3 3x8 60+60x19}
    promql_expr_test:
      - expr: 'count by (alertname) (ALERTS{alertstate="firing"})'
        eval_time: 11m
        exp_samples: []
      - expr: 'count by (alertname) (ALERTS{alertstate="firing"})'
        eval_time: 20m
        exp_samples: []
      - expr: 'count by (alertname) (ALERTS{alertstate="firing"})'
        eval_time: 35m
        exp_samples:
          - {labels: '{alertname="DovetailSpaceLow"}', value: 1}
          - {labels: '{alertname="DovetailObjectStoreFailing"}', value: 1}
          - {labels: '{alertname="DovetailBackupLagging"}', value: 1}
  - name: a worker with a bucket does not hide that another lacks space
    interval: 1m
    input_series:
      - {series: 'dovetail_accepting{job="dovetail",instance="a"}', values: 1x20}
      - {series: 'dovetail_disk_free_bytes{job="dovetail",instance="a",dir="/data"}', values: 900x20}
      - {series: 'dovetail_disk_capacity_bytes{job="dovetail",instance="a",dir="/data"}', values: 1000x20}
      - {series: 'dovetail_object_store_failing{job="dovetail",instance="a"}', values: 0x20}
      - {series: 'dovetail_disk_free_bytes{job="dovetail",instance="b",dir="/data"}', values: 2x20}
      - {series: 'dovetail_disk_capacity_bytes{job="dovetail",instance="b",dir="/data"}', values: 100x20}
    promql_expr_test:
      - expr: 'count by (alertname) (ALERTS{alertstate="firing"})'
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="DovetailSpaceLow"}', value: 1}
