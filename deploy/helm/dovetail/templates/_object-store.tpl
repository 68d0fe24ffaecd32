{{/* The variables that hold the bucket's credentials, as a list. Without a Secret, the AWS SDK looks for a role. */}}
{{- define "dovetail.objectStoreCredentials" -}}
{{- with $secret := .Values.objectStore.credentialsSecret }}
{{- range $name, $isOptional := dict "AWS_ACCESS_KEY_ID" false "AWS_SECRET_ACCESS_KEY" false "AWS_SESSION_TOKEN" true }}
- name: {{ $name }}
  valueFrom:
    secretKeyRef: {name: {{ quote $secret }}, key: {{ $name }}, optional: {{ $isOptional }}}
{{- end }}
{{- end }}
{{- end }}

{{/* The ports on which workers reach the bucket, as a list. A role's credentials come from STS, on port 443. */}}
{{- define "dovetail.objectStorePorts" -}}
{{- $endpoint := .Values.objectStore.endpoint | default "" }}
{{- $port := regexFind ":[0-9]+/?$" $endpoint | trimAll ":/" | default (ternary "80" "443" (hasPrefix "http:" $endpoint)) }}
{{- range list $port (ternary "443" $port (empty .Values.objectStore.credentialsSecret)) | uniq }}
- port: {{ atoi . }}
{{- end }}
{{- end }}

{{- define "dovetail.objectStoreChecks" -}}
{{- $store := .Values.objectStore }}
{{- $storage := .Values.storage }}
{{- if not $store.url }}
  {{- range list "region" "endpoint" "credentialsSecret" }}
    {{- if get $store . }}
      {{- fail (printf "objectStore.%s does nothing without a bucket. Set objectStore.url, as in s3://BUCKET/PREFIX." .) }}
    {{- end }}
  {{- end }}
{{- else }}
  {{- if not (regexMatch "^s3://[a-z0-9][a-z0-9.-]{1,61}[a-z0-9](/[\\w.=-]+)*/?$" $store.url) }}
    {{- fail "Write objectStore.url as s3://BUCKET/PREFIX, with a prefix of letters, digits, '.', '_', '-', '=' and single slashes. A server's address goes into objectStore.endpoint." }}
  {{- end }}
  {{- if not $store.region }}
    {{- fail "Set objectStore.region to the bucket's region. A server without regions, such as MinIO, usually takes us-east-1." }}
  {{- end }}
  {{- if and $store.endpoint (not (regexMatch "^https?://([A-Za-z0-9.-]+|\\[[0-9A-Fa-f:.]+\\])(:[1-9][0-9]{0,4})?/?$" $store.endpoint)) }}
    {{- fail "Write objectStore.endpoint with only a scheme, a host and a port, as in https://minio.example.com:9000. Credentials go into objectStore.credentialsSecret." }}
  {{- end }}
  {{- if and (eq $storage.type "emptyDir") (not (or $storage.emptyDir.sizeLimit $storage.diskLimit)) }}
    {{- fail "A worker with a bucket fills its disk, and Kubernetes evicts pods from a node that is nearly full. Set storage.emptyDir.sizeLimit." }}
  {{- end }}
{{- end }}
{{- end }}
