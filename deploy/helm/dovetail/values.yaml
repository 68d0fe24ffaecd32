# The number of workers. Lowering it drains the workers that are removed, and restarts none of the others.
replicas: 3

image:
  # Required: where you pushed the image that deploy/docker/Dockerfile builds.
  repository: ""
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

# A Secret whose entry "keys" is the workers' keys file, with an admin key in it. Required unless insecure is true.
keysSecret: ""
# Runs without keys: whoever reaches a pod can read and delete all data.
insecure: false
# A Secret with tls.crt, tls.key and ca.crt, which turns TLS on. The certificate must name SERVICE.NAMESPACE.svc.
tlsSecret: ""

# Kubernetes does not let an upgrade change volumes, size or className.
storage:
  # The number of volumes for each worker.
  volumes: 1
  size: 100Gi
  # Default: the cluster's default class.
  className: ""
  # What becomes of a worker's volumes after a scale-in: Retain or Delete.
  whenScaled: Retain

# Whether a partition's replicas go to different nodes or zones. "zone" needs Kubernetes to label pods with their zone.
spreadCopiesOver: node
# How long the record of an ended job is kept.
jobHistory: 7d
# How long jobs wait for a restarting worker before they recompute its partitions. The maximum is 24h.
restartWait: 5min
# The most that a tenant and a job may store on one worker, such as 500Gi. Default: no limit. A change restarts no pod.
quota:
  tenant: ""
  job: ""
  # Other limits for some tenants, such as {etl: {tenant: 2Ti, job: none}}.
  tenants: {}

# How long a worker may take to drain in a scale-in.
drainSeconds: 1800
# How long a new pod must be ready before a rolling update continues. Jobs need this time to find its new address.
minReadySeconds: 60

disruptionBudget:
  enabled: true
  maxUnavailable: 1

# Needs the Prometheus Operator. With keys, keysSecret must also have the entry "monitor-token".
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

# JVM flags, which override -Xmx256m -XX:MaxDirectMemorySize=256m.
javaOptions: ""
# Memory beyond the JVM's serves as page cache.
resources:
  requests:
    cpu: "1"
    memory: 2Gi
  limits:
    memory: 2Gi

# The workers' user and group. Set it to null if the cluster assigns its own.
userId: 7470
podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
