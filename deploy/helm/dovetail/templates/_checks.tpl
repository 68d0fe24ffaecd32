{{/* These checks cover the mistakes for which the schema cannot give a clear message. */}}
{{- define "dovetail.checks" -}}
{{- if not .Values.image.repository }}
  {{- fail "Set image.repository to where you pushed the image that deploy/docker/Dockerfile builds." }}
{{- end }}
{{- if and .Values.keysSecret .Values.insecure }}
  {{- fail "Both keysSecret and insecure are set. Leave out insecure to use the keys." }}
{{- end }}
{{- if not (or .Values.keysSecret .Values.insecure) }}
  {{- fail "Set keysSecret to a Secret whose entry 'keys' has lines from 'dovetail keygen', or set insecure=true to let in whoever reaches a pod." }}
{{- end }}
{{- include "dovetail.imageChecks" . }}
{{- include "dovetail.nameChecks" . }}
{{- include "dovetail.storageChecks" . }}
{{- include "dovetail.diskLimitChecks" . }}
{{- include "dovetail.objectStoreChecks" . }}
{{- include "dovetail.networkChecks" . }}
{{- include "dovetail.pageChecks" . }}
{{- include "dovetail.autoscalingChecks" . }}
{{- include "dovetail.settingChecks" . }}
{{- include "dovetail.podChecks" . }}
{{- end }}

{{- define "dovetail.imageChecks" -}}
{{- $image := .Values.image }}
{{- if not (kindIs "string" $image.tag) }}
  {{- fail "image.tag is a number, and YAML reads 1.10 as 1.1. Put the tag in quotation marks, or use --set-string." }}
{{- end }}
{{- if and $image.digest (contains "@" $image.tag) }}
  {{- fail "Both image.tag and image.digest have a digest. Remove the one in image.tag." }}
{{- end }}
{{- if and $image.registry (include "dovetail.repositoryHasRegistry" .) }}
  {{- fail "Both image.registry and image.repository name a registry. Remove one of them." }}
{{- end }}
{{- end }}

{{- define "dovetail.nameChecks" -}}
{{- $name := include "dovetail.fullname" . }}
{{- if not (regexMatch "^[a-z][a-z0-9-]{0,51}$" $name) }}
  {{- fail (printf "The workers cannot be named '%s'. Set fullnameOverride to at most 52 letters, digits and hyphens, with a letter first." $name) }}
{{- end }}
{{- range $label, $_ := include "dovetail.selector" . | fromYaml }}
  {{- if hasKey $.Values.commonLabels $label }}
    {{- fail (printf "commonLabels has %s, by which the chart selects its pods. Remove it; nameOverride and the release's name set those labels." $label) }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "dovetail.storageChecks" -}}
{{- $storage := .Values.storage }}
{{- $paths := $storage.hostPath.paths }}
{{- range $type, $isSet := dict "hostPath" $paths "emptyDir" (or $storage.emptyDir.medium $storage.emptyDir.sizeLimit) "pvc" $storage.className }}
  {{- if and $isSet (ne $type $storage.type) }}
    {{- $value := ternary "className" $type (eq $type "pvc") }}
    {{- fail (printf "storage.%s is set, but storage.type is %s. Set storage.type=%s, or remove storage.%s." $value $storage.type $type $value) }}
  {{- end }}
{{- end }}
{{- if eq $storage.type "hostPath" }}
  {{- if not $paths }}
    {{- fail "Set storage.hostPath.paths to a directory on each of a node's disks." }}
  {{- end }}
  {{- if not (has (int $storage.volumes) (list 1 (len $paths))) }}
    {{- fail "With hostPath, a worker has one volume for each of storage.hostPath.paths. Remove storage.volumes." }}
  {{- end }}
  {{- $seen := list }}
  {{- range $paths }}
    {{- if or (eq (clean .) "/") (has ".." (splitList "/" .)) (regexMatch ",\\s*/" .) }}
      {{- fail (printf "storage.hostPath.paths has '%s'. Give each disk's directory as an entry of its own, without '..', and not the node's root." .) }}
    {{- end }}
    {{- if has (clean .) $seen }}
      {{- fail (printf "storage.hostPath.paths has %s twice. Remove one." (clean .)) }}
    {{- end }}
    {{- $seen = append $seen (clean .) }}
  {{- end }}
{{- end }}
{{- if and $storage.emptyDir.medium (not $storage.emptyDir.sizeLimit) }}
  {{- fail "Data in memory counts towards the pod's memory limit. Set storage.emptyDir.sizeLimit, and raise resources.limits.memory by that much for each volume." }}
{{- end }}
{{- end }}

{{- define "dovetail.diskLimitChecks" -}}
{{- with $limit := include "dovetail.diskLimit" . | int64 }}
  {{- $size := include "dovetail.hiddenSizeLimit" $ | int64 }}
  {{- if lt $limit 33554432 }}
    {{- fail (printf "A worker needs 32Mi on each volume. Raise %s." (ternary "storage.emptyDir.sizeLimit to at least 38Mi" "storage.diskLimit" (empty $.Values.storage.diskLimit))) }}
  {{- end }}
  {{- if and $size (gt $limit (mulf $size 0.9 | int64)) }}
    {{- fail "Kubernetes evicts a pod that exceeds storage.emptyDir.sizeLimit. Remove storage.diskLimit, or keep it within 90% of that." }}
  {{- end }}
  {{- with and $.Values.autoscaling.enabled $.Values.autoscaling.targetStoredBytes }}
    {{- if ge (include "dovetail.bytes" . | int64) (mul $limit (include "dovetail.volumeCount" $)) }}
      {{- fail "A worker's disk limit keeps it below autoscaling.targetStoredBytes, so the autoscaler would never add one for that. Lower the target, or give the workers more space." }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "dovetail.networkChecks" -}}
{{- $policy := .Values.networkPolicy }}
{{- if eq (int .Values.containerPorts.data) (int .Values.containerPorts.http) }}
  {{- fail "containerPorts.data and containerPorts.http are the same port. Change one." }}
{{- end }}
{{- if or (eq (.Values.dnsPolicy | default "") "Default") (and .Values.hostNetwork (eq (.Values.dnsPolicy | default "") "ClusterFirst")) }}
  {{- fail (printf "With dnsPolicy %s, these pods would use the node's DNS, in which workers cannot find each other. Remove dnsPolicy, or set it to None and give dnsConfig." .Values.dnsPolicy) }}
{{- end }}
{{- if $policy.enabled }}
  {{- if .Values.hostNetwork }}
    {{- fail "A NetworkPolicy does not reliably apply to pods with hostNetwork. Turn one of them off, and use the nodes' firewall with hostNetwork." }}
  {{- end }}
  {{- if not $policy.dataFrom }}
    {{- fail "The NetworkPolicy would keep Flink from the workers. Set networkPolicy.dataFrom to Flink's pods, or to [{namespaceSelector: {}}] for all pods." }}
  {{- end }}
  {{- if and (or .Values.serviceMonitor.enabled .Values.service.enabled .Values.ingress.enabled) (not (or $policy.httpFrom $policy.extraIngress)) }}
    {{- fail "The NetworkPolicy would keep everybody from the page and the metrics. Set networkPolicy.httpFrom to Prometheus, the ingress controller or your users." }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "dovetail.pageChecks" -}}
{{- $service := .Values.service }}
{{- $ingress := .Values.ingress }}
{{- $isExternal := ne $service.type "ClusterIP" }}
{{- if and $isExternal (not (or $service.enabled $ingress.enabled)) }}
  {{- fail "service.type is for the page's Service, which is off. Set service.enabled=true. Flink needs each worker's own address, and cannot use that Service." }}
{{- end }}
{{- if and $service.nodePort (not $isExternal) }}
  {{- fail "service.nodePort needs service.type NodePort or LoadBalancer." }}
{{- end }}
{{- if and .Values.insecure (or $isExternal $ingress.enabled) (not .Values.exposeWithoutKeys) }}
  {{- fail "Without keys, whoever reaches the page can delete data and drain workers. Set keysSecret, or set exposeWithoutKeys=true if something in front authenticates users." }}
{{- end }}
{{- if and .Values.insecure .Values.hostNetwork (not .Values.exposeWithoutKeys) }}
  {{- fail "Without keys, whoever reaches a node with hostNetwork can read and delete all data. Set keysSecret, or set exposeWithoutKeys=true if a firewall guards the nodes." }}
{{- end }}
{{- if $ingress.enabled }}
  {{- if not $ingress.hosts }}
    {{- fail "Set ingress.hosts, as in [{host: dovetail.example.com}]." }}
  {{- end }}
  {{- /* Each ingress controller has its own annotation for removing a prefix. */}}
  {{- $mayRewrite := keys $ingress.annotations .Values.commonAnnotations | join " " | regexMatch "(?i)rewrite|strip|middleware|prefix|transform|snippet|plugin" }}
  {{- range $ingress.hosts }}
    {{- range .paths }}
      {{- if not (or $mayRewrite (has .path (list "/" "/*"))) }}
        {{- fail (printf "Workers serve the page at /, so the ingress controller must remove the prefix %s. Add its annotation for that to ingress.annotations, as deploy/helm/examples/ingress.yaml does." .path) }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "dovetail.autoscalingChecks" -}}
{{- with .Values.autoscaling }}
  {{- if and .external (not .enabled) }}
    {{- fail "autoscaling.external needs autoscaling.enabled=true, or each upgrade would set the replicas again." }}
  {{- end }}
  {{- if and .external (or .targetStoredBytes .metrics .behavior) }}
    {{- fail "With autoscaling.external, the chart creates no autoscaler. Move targetStoredBytes, metrics and behavior to your own." }}
  {{- end }}
  {{- if and .enabled (not .external) }}
    {{- if not (or .targetStoredBytes .metrics) }}
      {{- fail "Set autoscaling.targetStoredBytes or autoscaling.metrics, or set autoscaling.external=true if you have your own autoscaler." }}
    {{- end }}
    {{- if gt (int .minReplicas) (int .maxReplicas) }}
      {{- fail (printf "autoscaling.minReplicas is %d, which is above autoscaling.maxReplicas, %d." (int .minReplicas) (int .maxReplicas)) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}

{{/* The probes, hooks, Services and mounts depend on these settings, so only the chart's values may change them. */}}
{{- define "dovetail.settingChecks" -}}
{{- $values := dict "dir" "storage" "port" "containerPorts.data" "http-port" "containerPorts.http" "keys" "keysSecret"
  "insecure" "insecure" "tls.cert" "tlsSecret" "tls.key" "tlsSecret" "tls.ca" "tlsSecret" "quota.file" "quota"
  "quota.tenant" "quota.tenant" "quota.job" "quota.job" "restart-wait" "restartWait" "jobstore.expiration-time" "jobHistory"
  "disk-limit" "storage.diskLimit" "object-store.url" "objectStore.url" "object-store.region" "objectStore.region"
  "object-store.endpoint" "objectStore.endpoint" }}
{{- $variables := dict }}
{{- range $name, $value := include "dovetail.settings" . | fromYaml }}
  {{- if $value }}{{ $_ := set $variables $name "Remove it." }}{{ end }}
{{- end }}
{{- if .Values.javaOptions }}{{ $_ := set $variables "DOVETAIL_JAVA_OPTS" "Add the flags to javaOptions." }}{{ end }}
{{- $_ := set $variables "DOVETAIL_PEERS" "Put --peers in extraArgs instead." }}
{{- $_ := set $variables "LIFECYCLE_POD" "Remove it." }}
{{- $flags := dict "--bind" "Remove it, since the probes and the hooks need different addresses." }}
{{- range $setting, $value := $values }}
  {{- $fix := printf "Use the value %s instead." $value }}
  {{- $_ := set $flags (print "--" $setting) $fix }}
  {{- $_ := set $variables (print "DOVETAIL_" (regexReplaceAll "[.-]" $setting "_" | upper)) $fix }}
{{- end }}
{{- range .Values.extraEnv }}
  {{- if hasKey $variables .name }}
    {{- fail (printf "extraEnv has %s, which the chart controls. %s" .name (get $variables .name)) }}
  {{- end }}
{{- end }}
{{- range .Values.extraArgs }}
  {{- $flag := regexFind "^[^= ]*" . }}
  {{- if hasKey $flags $flag }}
    {{- fail (printf "extraArgs has %s, which the chart controls. %s" $flag (get $flags $flag)) }}
  {{- end }}
{{- end }}
{{- end }}

{{/* An upgrade would merge two entries of the same name, instead of refusing them. */}}
{{- define "dovetail.podChecks" -}}
{{- $pod := (include "dovetail.pod" . | fromYaml).spec }}
{{- $worker := first $pod.containers }}
{{- $claims := ternary (include "dovetail.dataMounts" . | fromYamlArray) list (eq .Values.storage.type "pvc") }}
{{- $volumes := include "dovetail.distinct" (list "extraVolumes" "name" (concat $claims $pod.volumes)) | fromYamlArray }}
{{- $_ := include "dovetail.distinct" (list "extraContainers or extraInitContainers" "name" (concat $pod.containers ($pod.initContainers | default list))) }}
{{- $_ := include "dovetail.distinct" (list "extraVolumeMounts" "mountPath" $worker.volumeMounts) }}
{{- $_ := include "dovetail.distinct" (list "extraEnv" "name" $worker.env) }}
{{- range .Values.extraVolumeMounts }}
  {{- if not (has .name $volumes) }}
    {{- fail (printf "extraVolumeMounts names the volume %s, which the pod lacks. Add it to extraVolumes." .name) }}
  {{- end }}
{{- end }}
{{- end }}

{{/* Takes a list of the value to blame, a field and objects. Prints that field of each, and fails if two are equal. */}}
{{- define "dovetail.distinct" -}}
{{- $field := index . 1 }}
{{- $seen := list }}
{{- range last . }}
  {{- if has (get . $field) $seen }}
    {{- fail (printf "The pod would have the %s %s twice. Change it in %s." $field (get . $field) (first $)) }}
  {{- end }}
  {{- $seen = append $seen (get . $field) }}
{{- end }}
{{- toYaml $seen }}
{{- end }}
