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

{{- /* A Secret is checked only if Helm can see it. That excludes helm template, and a Secret that is created later. */}}
{{- with and .Values.keysSecret (lookup "v1" "Secret" .Release.Namespace .Values.keysSecret) }}
  {{- if not (dig "data" "keys" "" . | b64dec | regexMatch "(?m)^[^\\w#]*admin\\s*=") }}
    {{- fail (printf "The Secret %s has no admin key in its entry 'keys', and a scale-in needs one to drain. Add a line from 'dovetail keygen admin'." .metadata.name) }}
  {{- end }}
  {{- if and $.Values.serviceMonitor.enabled (not (dig "data" "monitor-token" "" .)) }}
    {{- fail (printf "The Secret %s has no entry 'monitor-token' for the ServiceMonitor. Add what 'dovetail token --as monitor' prints." .metadata.name) }}
  {{- end }}
{{- end }}
{{- with $secret := and .Values.tlsSecret (lookup "v1" "Secret" .Release.Namespace .Values.tlsSecret) }}
  {{- range list "tls.crt" "tls.key" "ca.crt" }}
    {{- if not (dig "data" . "" $secret) }}
      {{- fail (printf "The Secret %s has no entry '%s'. TLS needs tls.crt, tls.key and ca.crt." $secret.metadata.name .) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}
