# docs/kubernetes.md and docs/chart.md explain these values, and deploy/helm/examples/ has some common set-ups.
# A default that is not empty may also be in templates/_defaults.tpl.

# With false, the chart creates nothing. A parent chart can use it as its condition.
enabled: true

# The number of workers. Lowering it drains the workers that are removed, and restarts none of the others.
# It is not used with an autoscaler.
replicas: 3

image:
  # For a repository that names no registry. global.imageRegistry overrides it.
  registry: ""
  # Required: where you pushed the image that deploy/docker/Dockerfile builds.
  repository: ""
  # Default: the chart's appVersion.
  tag: ""
  # sha256:..., which decides in place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
  # Names of Secrets. global.imagePullSecrets adds to them.
  pullSecrets: []

# A Secret whose entry "keys" is the workers' keys file, with an admin key in it. Required unless insecure is true.
keysSecret: ""
# Runs without keys: whoever reaches a pod can read and delete all data.
insecure: false
# Allows an Ingress, a NodePort, a LoadBalancer or hostNetwork without keys. Set it only if something else keeps strangers out.
exposeWithoutKeys: false
# A Secret with tls.crt, tls.key and ca.crt, which turns TLS on. The certificate must name SERVICE.NAMESPACE.svc,
# followed by clusterDomain if that is set.
tlsSecret: ""

storage:
  # pvc, hostPath or emptyDir.
  type: pvc
  # The number of volumes for each worker. With hostPath, it is the number of paths.
  volumes: 1
  # The next three are for pvc. Kubernetes does not let an upgrade change volumes, size or className.
  size: 100Gi
  # Default: the cluster's default class.
  className: ""
  # What becomes of a worker's volumes after a scale-in: Retain or Delete.
  whenScaled: Retain
  # The most that a worker keeps on each volume, such as 200Gi. Default: 85% of emptyDir.sizeLimit on a disk, or no limit.
  diskLimit: ""
  hostPath:
    # A directory on each of a node's disks. The release uses only the subdirectory NAMESPACE.NAME of each.
    paths: []
    # DirectoryOrCreate also creates a missing path, on the node's root disk if the right one is not mounted.
    type: Directory
    # A new pod may get another node, so a worker drains before an update or an eviction. Set this to false if the
    # workers have exactly as many nodes as there are replicas.
    drainOnRestart: true
  emptyDir:
    # Empty for the node's disk, or Memory.
    medium: ""
    # Kubernetes evicts a pod that exceeds this, so diskLimit keeps the worker below it.
    sizeLimit: ""

# A bucket for what does not fit on the disks, for drains without another worker, and for backups; see docs/object-store.md.
objectStore:
  # s3://BUCKET/PREFIX. Default: no bucket.
  url: ""
  # Required with a bucket.
  region: ""
  # For a server other than Amazon's, such as https://minio.example.com:9000.
  endpoint: ""
  # A Secret with AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and perhaps AWS_SESSION_TOKEN. Without one, workers use the
  # role of their service account; see serviceAccount.annotations.
  credentialsSecret: ""

# "enabled" runs an init container as root, which gives the workers' user its directory on each volume.
# Default: true with hostPath, and otherwise false.
volumePermissions: {}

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

# How long a worker may take to drain before its pod stops.
drainSeconds: 1800
# How long a new pod must be ready before a rolling update continues. Jobs need this time to find its new address.
minReadySeconds: 60
# The StatefulSet's, such as {type: OnDelete}.
updateStrategy: {}

disruptionBudget:
  enabled: true
  maxUnavailable: 1

autoscaling:
  # Leaves the number of workers to a HorizontalPodAutoscaler.
  enabled: false
  # Creates no HorizontalPodAutoscaler, because you have your own autoscaler, such as KEDA.
  external: false
  # At least the largest dovetail.replicas of any job, and one more with hostPath or emptyDir unless there is a bucket.
  minReplicas: 3
  maxReplicas: 10
  # The average of dovetail_stored_bytes to aim for, such as 60Gi. It needs an adapter for the custom metrics API.
  targetStoredBytes: ""
  # Further metrics, as a HorizontalPodAutoscaler takes them.
  metrics: []
  # Merged over the default, which waits for 30 min and then removes one worker every drainSeconds, at most 1800.
  behavior: {}

# Uses the node's network, which allows one worker on each node for each pair of ports.
hostNetwork: false
containerPorts:
  data: 7470
  http: 7471
# Set it, as in cluster.local, only if SERVICE.NAMESPACE.svc does not resolve in the pods.
clusterDomain: ""
# Default: ClusterFirst, or ClusterFirstWithHostNet with hostNetwork.
dnsPolicy: ""
dnsConfig: {}
hostAliases: []

# The Service NAME-page, for the web page and the API. An Ingress turns it on too. Flink uses the headless Service NAME.
service:
  enabled: false
  type: ClusterIP
  port: 7471
  nodePort: null
  loadBalancerClass: ""
  loadBalancerSourceRanges: []
  labels: {}
  annotations: {}
  # These two apply to the headless Service too.
  ipFamilyPolicy: ""
  ipFamilies: []
  headless:
    annotations: {}

ingress:
  enabled: false
  className: ""
  labels: {}
  annotations: {}
  # Such as [{host: dovetail.example.com, paths: [{path: /, pathType: Prefix}]}]. Those paths are the default.
  hosts: []
  tls: []

# Workers always reach each other, DNS, the API server and the object store's port.
networkPolicy:
  enabled: false
  # Required: who may reach the data port, which is Flink's pods, as in a NetworkPolicy's "from".
  dataFrom: []
  # Who may reach the HTTP port, such as Prometheus and the ingress controller.
  httpFrom: []
  # The API server's port as its Service has it, and as the server itself has it.
  apiServerPorts: [443, 6443, 8443]
  # Lets the pods connect to anything.
  allowExternalEgress: false
  extraIngress: []
  extraEgress: []

# Needs the Prometheus Operator. With keys, keysSecret must also have the entry "monitor-token".
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
# The alerts, for the Prometheus Operator.
prometheusRule:
  enabled: false
  # Default: the workers' namespace.
  namespace: ""
  labels: {}
  # Labels for every alert.
  ruleLabels: {}
# The dashboard, as a ConfigMap for Grafana's sidecar. It shows all releases, so one release should create it.
grafanaDashboard:
  enabled: false
  # Default: the workers' namespace.
  namespace: ""
  # Default: {grafana_dashboard: "1"}.
  labels: {}
  annotations: {}

# JVM flags, such as -XX:MaxRAMPercentage=25. They override -Xmx256m -XX:MaxDirectMemorySize=256m; see docs/jvm.md.
javaOptions: ""
# Memory beyond the JVM's serves as page cache.
resources:
  requests:
    cpu: "1"
    memory: 2Gi
  limits:
    memory: 2Gi
# Other times and thresholds for the probes, such as {failureThreshold: 10}.
startupProbe: {}
livenessProbe: {}
readinessProbe: {}

# An upgrade cannot change these three.
nameOverride: ""
fullnameOverride: ""
namespaceOverride: ""
# For every object, and for the pods.
commonLabels: {}
# For every object, but not for the pods.
commonAnnotations: {}
podAnnotations: {}
podLabels: {}

serviceAccount:
  create: true
  # Default: the StatefulSet's name, or "default" if create is false.
  name: ""
  labels: {}
  # Such as eks.amazonaws.com/role-arn, for the bucket.
  annotations: {}
  # With false, only the worker's container gets a token, which its hook needs.
  automount: true
rbac:
  # With false, you must let the service account get statefulsets/scale, or no worker drains.
  create: true

# The workers' user and group. Set it to auto if the cluster assigns its own, as OpenShift does.
userId: 7470
# These are merged over the chart's, which meet the restricted Pod Security Standard. "enabled: false" leaves one out.
podSecurityContext: {}
containerSecurityContext: {}

priorityClassName: ""
runtimeClassName: ""
schedulerName: ""
nodeSelector: {}
tolerations: []
affinity: {}
# These replace the chart's preference for different nodes or zones. labelSelector defaults to the release's workers.
topologySpreadConstraints: []

# Additions to the worker's container, as Kubernetes takes them.
extraArgs: []
extraEnv: []
extraEnvFrom: []
extraVolumeMounts: []
# Additions to the pod. A sidecar that must outlast a drain is an init container with "restartPolicy: Always".
extraVolumes: []
extraInitContainers: []
extraContainers: []
# Further objects of the release. They may use Helm's templates.
extraObjects: []
