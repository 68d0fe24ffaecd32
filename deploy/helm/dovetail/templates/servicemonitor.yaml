{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "dovetail.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (dict) .Values.serviceMonitor.labels (include "dovetail.labels" . | fromYaml) | toYaml | nindent 4 }}
spec:
  # This names the scrape job "dovetail", which the alerts and the dashboard expect.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "dovetail.selector" . | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
      interval: {{ .Values.serviceMonitor.interval }}
      # A pod's name outlasts a restart, and its address does not.
      relabelings:
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_name], targetLabel: instance}
      {{- with .Values.keysSecret }}
      authorization:
        credentials: {name: {{ quote . }}, key: monitor-token}
      {{- end }}
      {{- with .Values.tlsSecret }}
      scheme: https
      tlsConfig:
        serverName: {{ include "dovetail.host" $ }}
        ca:
          secret: {name: {{ quote . }}, key: ca.crt}
      {{- end }}
{{- end }}
