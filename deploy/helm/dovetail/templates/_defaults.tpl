{{/*
"helm upgrade --reuse-values" ignores this chart's values.yaml, so a value is absent if the release's previous chart
lacked it. These are the defaults of such values, as far as the templates need them.
*/}}
{{- define "dovetail.defaults" -}}
enabled: true
global: {}
storage:
  type: pvc
  hostPath: {paths: [], type: Directory, drainOnRestart: true}
  emptyDir: {}
objectStore: {}
volumePermissions: {}
autoscaling: {minReplicas: 3, maxReplicas: 10, metrics: [], behavior: {}}
containerPorts: {data: 7470, http: 7471}
service: {type: ClusterIP, port: 7471, headless: {}}
ingress: {annotations: {}}
networkPolicy: {apiServerPorts: [443, 6443, 8443], extraIngress: [], extraEgress: []}
prometheusRule: {ruleLabels: {}}
grafanaDashboard: {}
commonLabels: {}
commonAnnotations: {}
serviceAccount: {create: true, automount: true}
rbac: {create: true}
podSecurityContext: {}
containerSecurityContext: {}
extraArgs: []
extraEnv: []
extraVolumeMounts: []
extraVolumes: []
extraInitContainers: []
extraContainers: []
{{- end }}

{{/* Takes a list of the values and their defaults. Unlike "merge", it keeps a value that is false. */}}
{{- define "dovetail.fill" -}}
{{- $values := first . }}
{{- range $key, $default := last . }}
  {{- if not (hasKey $values $key) }}
    {{- $_ := set $values $key $default }}
  {{- else if kindIs "map" $default }}
    {{- include "dovetail.fill" (list (get $values $key) $default) }}
  {{- end }}
{{- end }}
{{- end }}

{{/* Every template starts with this. It adds the absent values, and prints nothing if the chart is turned off. */}}
{{- define "dovetail.enabled" -}}
{{- include "dovetail.fill" (list .Values (include "dovetail.defaults" . | fromYaml)) }}
{{- if .Values.enabled }}true{{ end }}
{{- end }}
