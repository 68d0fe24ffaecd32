# Prometheus rules for Dovetail's workers, which they expect to be scraped as the job "dovetail".
groups:
  - name: dovetail
    rules:
      - alert: DovetailWorkerDown
        # A target is left out if every worker that it has served in the last day is drained.
        expr: >-
          up{job="dovetail"} == 0 unless on (instance) (
            last_over_time(dovetail_worker_info[1d]) unless on (instance) (
              last_over_time(dovetail_worker_info[1d]) unless on (worker_id) dovetail_peer_drained))
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
          description: Partitions that only this worker has are computed again once a consumer has waited for them. Restart it with the same data directories.
      - alert: DovetailNoWorkerAccepts
        expr: max by (job) (dovetail_accepting) == 0 or absent(dovetail_accepting)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No worker takes new partitions.
          description: Batch jobs fail until one does. `dovetail status` gives each worker's reason.
      - alert: DovetailDiskNotAccepting
        expr: dovetail_disk_accepting == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.dir }} on {{ $labels.instance }} takes no new partitions."
          description: The disk is full, failing or stalled; `dovetail status` says which.
      - alert: DovetailSpaceLow
        # A worker whose bucket works is left out, since its disks are meant to fill up.
        expr: >-
          sum by (job) (dovetail_disk_free_bytes unless dovetail_disk_failed == 1
            unless on (job, instance) dovetail_object_store_failing == 0)
          / sum by (job) (dovetail_disk_capacity_bytes unless dovetail_disk_failed == 1
            unless on (job, instance) dovetail_object_store_failing == 0) < 0.15
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The workers have {{ $value | humanizePercentage }} of their space left."
          description: Add workers or disks, or repair the object store. `dovetail jobs --sort stored-bytes` shows which jobs hold the space.
      - alert: DovetailDamagedData
        expr: increase(dovetail_damaged_partitions_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} dropped damaged partitions."
          description: No job read the damaged bytes, but a disk may be failing, or the bucket has lost objects. The worker's log names them.
      - alert: DovetailUnclaimedData
        expr: dovetail_unclaimed_bytes > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.instance }} holds {{ $value | humanize1024 }}B that no JobManager claims."
          description: The worker deletes this data when its lease ends. `dovetail release` deletes it at once.
      - alert: DovetailWorkerRestarting
        expr: changes(process_start_time_seconds{job="dovetail"}[30m]) > 2
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps restarting."
          description: The end of its log gives the cause.
      - alert: DovetailWritesRefused
        expr: sum by (job, tenant, reason) (increase(dovetail_tenant_refusals_total{reason=~"quota|space"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Workers refused writes of {{ $labels.tenant }} for lack of {{ $labels.reason }}."
          description: Its tasks may fail and run again. `dovetail jobs --sort stored-bytes` shows which jobs hold the space.
      - alert: DovetailQuotaNearlyUsed
        expr: max by (job, tenant) (dovetail_tenant_quota_used_bytes / dovetail_tenant_quota_bytes) > 0.9
        for: 5m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.tenant }} uses {{ $value | humanizePercentage }} of its quota on a worker."
          description: Its tasks fail at the quota. Raise it in the quota file, or release the data of jobs that are gone.
      - alert: DovetailQuotaFileStale
        expr: dovetail_quota_file_stale == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot use its quota file."
          description: It keeps the earlier quotas, and would not start with this file. Its log names the line.
      - alert: DovetailKeysFileStale
        expr: dovetail_keys_file_stale == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot use its keys file."
          description: It keeps the earlier keys, also revoked ones. Correct what its log names before it restarts.
      - alert: DovetailCertificateStale
        expr: dovetail_certificate_stale == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot use its certificate's or its key's file."
          description: It serves the earlier certificate, and would not start with these files. Its log names the cause.
      - alert: DovetailCommitsSlow
        expr: histogram_quantile(0.9, sum by (job, instance, le) (rate(dovetail_commit_duration_seconds_bucket[10m]))) > 5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "A tenth of the commits on {{ $labels.instance }} take over {{ $value | humanizeDuration }}."
          description: Producers wait that long before they finish. Check the load and health of its disks, and of any object store.
      - alert: DovetailReadsSlow
        expr: histogram_quantile(0.9, sum by (job, instance, le) (rate(dovetail_first_read_duration_seconds_bucket[10m]))) > 10
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "A tenth of the reads on {{ $labels.instance }} take over {{ $value | humanizeDuration }}."
          description: Consumers wait that long for their first bytes. Check the load and health of its disks and of any object store, or add workers.
      - alert: DovetailObjectStoreFailing
        expr: dovetail_object_store_failing == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot use its object store."
          description: Backups stop, and tasks that need the bucket or meet a full disk may fail. `dovetail status` gives the cause.
      - alert: DovetailBackupLagging
        expr: dovetail_backup_lag_seconds > 120
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The backup of {{ $labels.instance }} is {{ $value | humanizeDuration }} behind."
          description: If its disks are lost, what it has not uploaded may be computed again. Check its link to the object store, or add workers.
