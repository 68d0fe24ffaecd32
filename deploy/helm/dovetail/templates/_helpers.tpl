{{/* The name has at most 52 characters, since a pod's revision label adds 11 and a label holds 63. */}}
{{- define "dovetail.name" -}}
{{- ternary .Release.Name (print .Release.Name "-dovetail") (contains "dovetail" .Release.Name) | trunc 52 | trimSuffix "-" -}}
{{- end }}

{{/* The name that has the addresses of all workers. */}}
{{- define "dovetail.host" -}}
{{ include "dovetail.name" . }}.{{ .Release.Namespace }}.svc
{{- end }}

{{- define "dovetail.selector" -}}
app.kubernetes.io/name: dovetail
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "dovetail.labels" -}}
{{ include "dovetail.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "dovetail.metadata" -}}
name: {{ include "dovetail.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "dovetail.labels" . | nindent 2 }}
{{- end }}
