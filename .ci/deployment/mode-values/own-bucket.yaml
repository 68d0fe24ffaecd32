storage:
  diskLimit: 1.5G
objectStore:
  url: s3://shuffle/a/b
  region: us-east-1
  endpoint: http://minio.storage.svc:9000
  credentialsSecret: "007"
networkPolicy:
  enabled: true
  dataFrom: [{namespaceSelector: {}}]
