{{/* Settings are variables, so that commands run in the pod have them too. */}}
{{- define "dovetail.settings" -}}
{{- $own := include "dovetail.ownDirectories" . | fromYamlArray }}
{{- /* The data directory is inside the volume, since the worker does not own the volume's root and cannot make it private. */ -}}
DOVETAIL_DIR: {{ join "/dovetail," $own }}/dovetail
# This includes the pod's IPv6 addresses.
DOVETAIL_BIND: 0.0.0.0
DOVETAIL_PORT: {{ .Values.containerPorts.data | int | quote }}
DOVETAIL_HTTP_PORT: {{ .Values.containerPorts.http | int | quote }}
DOVETAIL_URL: 127.0.0.1:{{ int .Values.containerPorts.http }}
DOVETAIL_PEERS: {{ include "dovetail.workers" . }}
DOVETAIL_JOBSTORE_EXPIRATION_TIME: {{ .Values.jobHistory | quote }}
DOVETAIL_RESTART_WAIT: {{ .Values.restartWait | quote }}
DOVETAIL_QUOTA_FILE: /etc/dovetail/quotas/quotas.yaml
DOVETAIL_JAVA_OPTS: {{ .Values.javaOptions | quote }}
DOVETAIL_DISK_LIMIT: {{ include "dovetail.diskLimit" . | quote }}
DOVETAIL_OBJECT_STORE_URL: {{ .Values.objectStore.url | quote }}
DOVETAIL_OBJECT_STORE_REGION: {{ .Values.objectStore.region | quote }}
DOVETAIL_OBJECT_STORE_ENDPOINT: {{ .Values.objectStore.endpoint | quote }}
{{- if .Values.insecure }}
DOVETAIL_INSECURE: "true"
{{- else }}
DOVETAIL_KEYS: /etc/dovetail/keys/keys
{{- end }}
{{- if .Values.tlsSecret }}
DOVETAIL_TLS_CERT: /etc/dovetail/tls/tls.crt
DOVETAIL_TLS_KEY: /etc/dovetail/tls/tls.key
DOVETAIL_TLS_CA: /etc/dovetail/tls/ca.crt
{{- end }}
LIFECYCLE_SCALE: /apis/apps/v1/namespaces/{{ include "dovetail.namespace" . }}/statefulsets/{{ include "dovetail.fullname" . }}/scale
LIFECYCLE_ACCOUNT: /var/run/secrets/kubernetes.io/serviceaccount
LIFECYCLE_LOG: /proc/1/fd/1
LIFECYCLE_MARK: {{ first $own }}/drained-by-hook
LIFECYCLE_DRAIN_SECONDS: {{ .Values.drainSeconds | int | quote }}
LIFECYCLE_ALWAYS_DRAIN: {{ include "dovetail.alwaysDrains" . | quote }}
{{- end }}

{{- define "dovetail.container" -}}
{{- $hasOwnZone := false }}
{{- range .Values.extraEnv }}
  {{- $hasOwnZone = or $hasOwnZone (eq .name "DOVETAIL_ZONE") }}
{{- end -}}
name: worker
image: {{ include "dovetail.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
args: {{ prepend .Values.extraArgs "worker" | toJson }}
env:
  {{- range $name, $value := include "dovetail.settings" . | fromYaml }}
  {{- if $value }}
  - {name: {{ $name }}, value: {{ $value | quote }}}
  {{- end }}
  {{- end }}
  {{- if not $hasOwnZone }}
  - name: DOVETAIL_ZONE
    valueFrom:
      fieldRef:
        {{- if eq .Values.spreadCopiesOver "zone" }}
        fieldPath: metadata.labels['topology.kubernetes.io/zone']
        {{- else }}
        fieldPath: spec.nodeName
        {{- end }}
  {{- end }}
  - name: LIFECYCLE_POD
    valueFrom:
      fieldRef:
        fieldPath: metadata.name
  {{- with concat (include "dovetail.objectStoreCredentials" . | fromYamlArray) .Values.extraEnv }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
ports:
  {{- range $name, $port := .Values.containerPorts }}
  - {name: {{ $name }}, containerPort: {{ int $port }}{{ if $.Values.hostNetwork }}, hostPort: {{ int $port }}{{ end }}}
  {{- end }}
{{- range $kind, $probe := include "dovetail.probes" . | fromYaml }}
{{ $kind }}:
  {{- mergeOverwrite $probe (get $.Values $kind | default dict) | toYaml | nindent 2 }}
{{- end }}
lifecycle:
  postStart:
    exec:
      command: [sh, /etc/dovetail/hooks/lifecycle.sh, started]
  preStop:
    exec:
      command: [sh, /etc/dovetail/hooks/lifecycle.sh, stopping]
{{- include "dovetail.optional" (list 0 (dict
  "securityContext" (include "dovetail.containerSecurityContext" . | fromYaml)
  "resources" .Values.resources
  "envFrom" .Values.extraEnvFrom)) }}
volumeMounts:
  {{- include "dovetail.dataMounts" . | trim | nindent 2 }}
  - {name: tmp, mountPath: /tmp}
  - {name: hooks, mountPath: /etc/dovetail/hooks, readOnly: true}
  - {name: quotas, mountPath: /etc/dovetail/quotas, readOnly: true}
  {{- if .Values.keysSecret }}
  - {name: keys, mountPath: /etc/dovetail/keys, readOnly: true}
  {{- end }}
  {{- if .Values.tlsSecret }}
  - {name: tls, mountPath: /etc/dovetail/tls, readOnly: true}
  {{- end }}
  {{- if not .Values.serviceAccount.automount }}
  - {name: api-access, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
  {{- end }}
  {{- with .Values.extraVolumeMounts }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{- define "dovetail.probes" -}}
{{- $scheme := include "dovetail.scheme" . | upper -}}
# A worker answers once it has read its data directories. The short grace period keeps Kubernetes from waiting as long
# for a hung worker as for a drain.
startupProbe:
  httpGet: {port: http, path: /health, scheme: {{ $scheme }}}
  periodSeconds: 2
  timeoutSeconds: 2
  failureThreshold: 300
  terminationGracePeriodSeconds: 30
livenessProbe:
  httpGet: {port: http, path: /health, scheme: {{ $scheme }}}
  periodSeconds: 10
  timeoutSeconds: 5
  failureThreshold: 6
  terminationGracePeriodSeconds: 30
readinessProbe:
  httpGet: {port: http, path: "/health?ready", scheme: {{ $scheme }}}
  periodSeconds: 5
  timeoutSeconds: 5
  failureThreshold: 2
{{- end }}
