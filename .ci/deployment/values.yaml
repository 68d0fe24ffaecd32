# Every part of the chart, as the checks install it.
replicas: 2
image:
  repository: dovetail
  pullSecrets: [registry]
keysSecret: keys
tlsSecret: tls
storage:
  volumes: 2
  className: fast
quota:
  tenant: 1Ti
  job: 1.5 GB
  tenants:
    etl: {tenant: 2Ti, job: none}
minReadySeconds: 0
serviceMonitor:
  enabled: true
  labels: {release: prometheus}
javaOptions: -XX:TieredStopAtLevel=1 -XX:+UseSerialGC
podLabels: {team: data}
podAnnotations: {example.com/note: "a: b"}
nodeSelector: {kubernetes.io/os: linux}
tolerations:
  - {key: shuffle, operator: Exists}
