{{/* Settings are variables, so that commands run in the pod have them too. */}}
{{- define "dovetail.settings" -}}
{{- $folders := list }}
{{- /* The data directory is inside the volume, since the worker does not own the volume's root and cannot make it private. */}}
{{- range until (int .Values.storage.volumes) }}
  {{- $folders = append $folders (printf "/data/%d/dovetail" .) }}
{{- end -}}
DOVETAIL_DIR: {{ join "," $folders }}
DOVETAIL_BIND: 0.0.0.0
DOVETAIL_PEERS: {{ include "dovetail.host" . }}
DOVETAIL_JOBSTORE_EXPIRATION_TIME: {{ .Values.jobHistory | quote }}
DOVETAIL_RESTART_WAIT: {{ .Values.restartWait | quote }}
DOVETAIL_QUOTA_FILE: /etc/dovetail/quotas/quotas.yaml
DOVETAIL_JAVA_OPTS: {{ .Values.javaOptions | quote }}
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
LIFECYCLE_SCALE: /apis/apps/v1/namespaces/{{ .Release.Namespace }}/statefulsets/{{ include "dovetail.name" . }}/scale
LIFECYCLE_ACCOUNT: /var/run/secrets/kubernetes.io/serviceaccount
LIFECYCLE_LOG: /proc/1/fd/1
LIFECYCLE_MARK: /data/0/drained-by-hook
LIFECYCLE_DRAIN_SECONDS: {{ .Values.drainSeconds | int | quote }}
{{- end }}

{{- define "dovetail.container" -}}
{{- $scheme := ternary "HTTP" "HTTPS" (empty .Values.tlsSecret) -}}
name: worker
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
args: [worker]
env:
  {{- range $name, $value := include "dovetail.settings" . | fromYaml }}
  {{- if $value }}
  - {name: {{ $name }}, value: {{ $value | quote }}}
  {{- end }}
  {{- end }}
  - name: DOVETAIL_ZONE
    valueFrom:
      fieldRef:
        {{- if eq .Values.spreadCopiesOver "zone" }}
        fieldPath: metadata.labels['topology.kubernetes.io/zone']
        {{- else }}
        fieldPath: spec.nodeName
        {{- end }}
  - name: LIFECYCLE_POD
    valueFrom:
      fieldRef:
        fieldPath: metadata.name
ports:
  - {name: data, containerPort: 7470}
  - {name: http, containerPort: 7471}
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
lifecycle:
  postStart:
    exec:
      command: [sh, /etc/dovetail/hooks/lifecycle.sh, started]
  preStop:
    exec:
      command: [sh, /etc/dovetail/hooks/lifecycle.sh, stopping]
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
{{- with .Values.resources }}
resources:
  {{- toYaml . | nindent 2 }}
{{- end }}
volumeMounts:
  {{- range until (int .Values.storage.volumes) }}
  - {name: data-{{ . }}, mountPath: /data/{{ . }}}
  {{- end }}
  - {name: tmp, mountPath: /tmp}
  - {name: hooks, mountPath: /etc/dovetail/hooks, readOnly: true}
  - {name: quotas, mountPath: /etc/dovetail/quotas, readOnly: true}
  {{- if .Values.keysSecret }}
  - {name: keys, mountPath: /etc/dovetail/keys, readOnly: true}
  {{- end }}
  {{- if .Values.tlsSecret }}
  - {name: tls, mountPath: /etc/dovetail/tls, readOnly: true}
  {{- end }}
{{- end }}
