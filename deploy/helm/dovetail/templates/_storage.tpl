{{- define "dovetail.volumeCount" -}}
{{- ternary (len .Values.storage.hostPath.paths) (int .Values.storage.volumes) (eq .Values.storage.type "hostPath") -}}
{{- end }}

{{/*
The directory that belongs to the worker on each volume, as a list. Releases can share a node's disk. The name has no
pod's number in it, so that whichever pod gets the node serves or deletes what the previous one left there.
*/}}
{{- define "dovetail.ownDirectories" -}}
{{- $inner := ternary (printf "/%s.%s" (include "dovetail.namespace" .) (include "dovetail.fullname" .)) "" (eq .Values.storage.type "hostPath") }}
{{- range include "dovetail.volumeCount" . | int | until }}
- /data/{{ . }}{{ $inner }}
{{- end }}
{{- end }}

{{- define "dovetail.dataMounts" -}}
{{- range include "dovetail.volumeCount" . | int | until }}
- {name: data-{{ . }}, mountPath: /data/{{ . }}}
{{- end }}
{{- end }}

{{/* The data volumes, unless they are claims. */}}
{{- define "dovetail.dataVolumes" -}}
{{- $storage := .Values.storage }}
{{- range include "dovetail.volumeCount" . | int | until }}
{{- if eq $storage.type "hostPath" }}
- name: data-{{ . }}
  hostPath: {path: {{ index $storage.hostPath.paths . | clean | quote }}, type: {{ $storage.hostPath.type }}}
{{- else if eq $storage.type "emptyDir" }}
- name: data-{{ . }}
  emptyDir: {{ include "dovetail.optional" (list 0 $storage.emptyDir) | fromYaml | toJson }}
{{- end }}
{{- end }}
{{- end }}

{{/* Prints a quantity in bytes. To Kubernetes 1G is 10^9 bytes, and to a worker it would be 2^30. */}}
{{- define "dovetail.bytes" -}}
{{- $units := dict "M" 1e6 "G" 1e9 "T" 1e12 "P" 1e15 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 "Pi" 1125899906842624 }}
{{- mulf (regexFind "^[0-9.]+" .) (get $units (regexFind "[A-Z]i?$" .)) | int64 -}}
{{- end }}

{{/* Prints the size of an emptyDir on a disk, in bytes. A worker sees the size of one in memory by itself. */}}
{{- define "dovetail.hiddenSizeLimit" -}}
{{- with .Values.storage.emptyDir }}
  {{- if and .sizeLimit (not .medium) }}{{ include "dovetail.bytes" .sizeLimit }}{{ end }}
{{- end }}
{{- end }}

{{/* Prints the worker's --disk-limit, if any. It leaves a margin, since the kubelet counts whole blocks and directories. */}}
{{- define "dovetail.diskLimit" -}}
{{- if .Values.storage.diskLimit }}
  {{- include "dovetail.bytes" .Values.storage.diskLimit }}
{{- else }}
  {{- with include "dovetail.hiddenSizeLimit" . }}{{ mulf . 0.85 | int64 }}{{ end }}
{{- end }}
{{- end }}

{{/* Prints something if the pod that replaces a deleted one may not have its data. */}}
{{- define "dovetail.alwaysDrains" -}}
{{- with .Values.storage }}
  {{- if or (eq .type "emptyDir") (and (eq .type "hostPath") .hostPath.drainOnRestart) }}true{{ end }}
{{- end }}
{{- end }}

{{/* The init container, as a list of one or none. Kubernetes does not apply fsGroup to a hostPath. */}}
{{- define "dovetail.volumePermissions" -}}
{{- if dig "enabled" (eq .Values.storage.type "hostPath") .Values.volumePermissions }}
{{- $context := merge (include "dovetail.containerSecurityContext" . | fromYaml) (include "dovetail.podSecurityContext" . | fromYaml) }}
{{- if not $context.runAsUser }}
  {{- fail "The init container of volumePermissions needs to know the workers' user. Set userId, or set volumePermissions.enabled=false and make the volumes writable yourself." }}
{{- end }}
- name: volume-permissions
  image: {{ include "dovetail.image" . | quote }}
  imagePullPolicy: {{ .Values.image.pullPolicy }}
  # A failed disk does not stop the pod, since the worker reports it.
  command:
    - sh
    - -c
    - for directory; do mkdir -p "$directory" && chown -h {{ int $context.runAsUser }} "$directory" || true; done
    - volume-permissions
    {{- include "dovetail.ownDirectories" . | trim | nindent 4 }}
  securityContext:
    runAsUser: 0
    runAsNonRoot: false
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL], add: [CHOWN, DAC_OVERRIDE]}
  {{- include "dovetail.optional" (list 2 (pick .Values "resources")) }}
  volumeMounts:
    {{- include "dovetail.dataMounts" . | trim | nindent 4 }}
{{- end }}
{{- end }}
