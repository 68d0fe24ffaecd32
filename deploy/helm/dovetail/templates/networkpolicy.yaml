{{- if and (include "dovetail.enabled" .) .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $workers := dict "matchLabels" (include "dovetail.selector" . | fromYaml) | toJson }}
{{- $data := int .Values.containerPorts.data }}
{{- $http := int .Values.containerPorts.http }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "dovetail.metadata" (list .) | nindent 2 }}
spec:
  podSelector: {{ $workers }}
  policyTypes: [Ingress, Egress]
  # The probes need no rule, since a pod's own node may always connect to it.
  ingress:
    - from: [{podSelector: {{ $workers }}}]
      ports: [{port: {{ $data }}}, {port: {{ $http }}}]
    - from: {{ toJson $policy.dataFrom }}
      ports: [{port: {{ $data }}}]
    {{- with $policy.httpFrom }}
    - from: {{ toJson . }}
      ports: [{port: {{ $http }}}]
    {{- end }}
    {{- with $policy.extraIngress }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  egress:
    {{- if $policy.allowExternalEgress }}
    - {}
    {{- else }}
    - to: [{podSelector: {{ $workers }}}]
      ports: [{port: {{ $data }}}, {port: {{ $http }}}]
    # DNS and the API server are often not pods, so no selector finds them. OpenShift's DNS listens on 5353.
    - ports: [{port: 53, protocol: UDP}, {port: 53}, {port: 5353, protocol: UDP}, {port: 5353}]
    - ports:
        {{- range $policy.apiServerPorts }}
        - port: {{ int . }}
        {{- end }}
    {{- if .Values.objectStore.url }}
    # A policy cannot name a host, so the object store's port is open for any address.
    - ports:
        {{- include "dovetail.objectStorePorts" . | trim | nindent 8 }}
    {{- end }}
    {{- end }}
    {{- with $policy.extraEgress }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
