{{/* These checks need the cluster, so helm template skips them. */}}
{{- define "dovetail.clusterChecks" -}}
{{- include "dovetail.secretChecks" . }}
{{- if .Release.IsUpgrade }}
  {{- include "dovetail.upgradeChecks" . }}
{{- end }}
{{- end }}

{{/* A Secret that does not exist yet may be created later. */}}
{{- define "dovetail.secretChecks" -}}
{{- $namespace := include "dovetail.namespace" . }}
{{- with and .Values.keysSecret (lookup "v1" "Secret" $namespace .Values.keysSecret) }}
  {{- if not (dig "data" "keys" "" . | b64dec | regexMatch "(?m)^[^\\w#]*(export\\s+)?admin[^\\w=.-]*=") }}
    {{- fail (printf "The Secret %s has no admin key in its entry 'keys', and a scale-in needs one to drain. Add a line from 'dovetail keygen admin'." .metadata.name) }}
  {{- end }}
  {{- if and $.Values.serviceMonitor.enabled (not (dig "data" "monitor-token" "" .)) }}
    {{- fail (printf "The Secret %s has no entry 'monitor-token' for the ServiceMonitor. Add what 'dovetail token --as monitor' prints." .metadata.name) }}
  {{- end }}
{{- end }}
{{- with $secret := and .Values.objectStore.credentialsSecret (lookup "v1" "Secret" $namespace .Values.objectStore.credentialsSecret) }}
  {{- range list "AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY" }}
    {{- if not (dig "data" . "" $secret) }}
      {{- fail (printf "The Secret %s has no entry '%s'. The bucket's credentials are AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY." $secret.metadata.name .) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- with $secret := and .Values.tlsSecret (lookup "v1" "Secret" $namespace .Values.tlsSecret) }}
  {{- range list "tls.crt" "tls.key" "ca.crt" }}
    {{- if not (dig "data" . "" $secret) }}
      {{- fail (printf "The Secret %s has no entry '%s'. TLS needs tls.crt, tls.key and ca.crt." $secret.metadata.name .) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}

{{/* Refuses an upgrade after which the workers would not have their data. */}}
{{- define "dovetail.upgradeChecks" -}}
{{- $name := include "dovetail.fullname" . }}
{{- $namespace := include "dovetail.namespace" . }}
{{- $paths := list }}
{{- range .Values.storage.hostPath.paths }}
  {{- $paths = append $paths (clean .) }}
{{- end }}
{{- $candidates := list }}
{{- range list $namespace .Release.Namespace | uniq }}
  {{- $candidates = concat $candidates ((lookup "apps/v1" "StatefulSet" . "").items | default list) }}
{{- end }}
{{- range $live := $candidates }}
  {{- $labels := $live.metadata.labels | default dict }}
  {{- $owner := $live.metadata.annotations | default dict }}
  {{- $isInRelease := and (eq (get $owner "meta.helm.sh/release-name") $.Release.Name) (eq (get $owner "meta.helm.sh/release-namespace") $.Release.Namespace) }}
  {{- /* The chart's label tells the aliases of one release apart. The first version of the chart did not set it. */}}
  {{- $chart := get $labels "helm.sh/chart" }}
  {{- $isThisChart := ternary (eq (get $labels "app.kubernetes.io/name") "dovetail") (regexMatch (printf "^%s-[0-9]+[.]" $.Chart.Name) $chart) (empty $chart) }}
  {{- if and $isInRelease $isThisChart }}
    {{- $selected := get $live.spec.selector.matchLabels "app.kubernetes.io/name" }}
    {{- $isSameObject := and (eq $live.metadata.name $name) (eq $live.metadata.namespace $namespace) }}
    {{- $hasWorkers := gt (int $live.spec.replicas) 0 }}
    {{- if ternary (ne $selected (include "dovetail.name" $)) $hasWorkers $isSameObject }}
      {{- fail (printf "This upgrade would rename the workers, which would lose their data. Set nameOverride=%s, fullnameOverride=%s and namespaceOverride=%s, or install a second release. To add an alias of the chart, first upgrade without it." $selected $live.metadata.name $live.metadata.namespace) }}
    {{- end }}
    {{- if and $isSameObject (ne (empty $live.spec.volumeClaimTemplates) (ne $.Values.storage.type "pvc")) }}
      {{- fail "Kubernetes does not let an upgrade change storage.type to or from pvc. Install a second release, or uninstall this one first." }}
    {{- end }}
    {{- range $live.spec.template.spec.volumes }}
      {{- if and $hasWorkers .hostPath (regexMatch "^data-[0-9]+$" .name) (not (has .hostPath.path $paths)) }}
        {{- fail (printf "The workers may have data in %s, which this upgrade takes from them. Keep it in storage.hostPath.paths, or first scale to 0 while no job runs." .hostPath.path) }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}
