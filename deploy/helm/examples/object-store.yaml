# Workers without volume claims. Each has 50 GiB of its node's disk, and moves what does not fit to a bucket on S3.
# A worker drains before its pod stops: to the other workers, or to the bucket if there are none.
storage:
  type: emptyDir
  emptyDir: {sizeLimit: 50Gi}
objectStore:
  url: s3://example-shuffle/dovetail
  region: eu-west-1
  # For another server, or for keys in place of a role:
  # endpoint: https://minio.example.com:9000
  # credentialsSecret: dovetail-bucket
# The role on EKS, through IRSA. With EKS Pod Identity, associate the role with the service account instead.
serviceAccount:
  annotations:
    eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/dovetail
# The scheduler does not look at sizeLimit.
resources:
  requests:
    ephemeral-storage: 50Gi
