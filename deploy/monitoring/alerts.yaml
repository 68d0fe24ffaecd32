# Prometheus rules for Dovetail's workers, which they expect to be scraped as the job "dovetail".
groups:
  - name: dovetail
    rules:
      - alert: DovetailWorkerDown
        expr: up{job="dovetail"} == 0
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
        expr: sum by (job) (dovetail_disk_free_bytes) / sum by (job) (dovetail_disk_capacity_bytes) < 0.15
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The workers have {{ $value | humanizePercentage }} of their space left."
          description: Add workers or disks. `dovetail jobs` shows which jobs hold the space.
      - alert: DovetailDamagedData
        expr: increase(dovetail_damaged_partitions_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} dropped damaged partitions."
          description: No job read the damaged bytes, but the disk may be failing. The worker's log names the files.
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
