{{- include "dovetail.checks" . }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "dovetail.metadata" . | nindent 2 }}
spec:
  serviceName: {{ include "dovetail.name" . }}
  replicas: {{ int .Values.replicas }}
  # With OrderedReady, a drained pod would block all scaling, since it is not ready. Updates still go pod by pod.
  podManagementPolicy: Parallel
  minReadySeconds: {{ int .Values.minReadySeconds }}
  persistentVolumeClaimRetentionPolicy:
    whenScaled: {{ .Values.storage.whenScaled }}
    whenDeleted: Retain
  selector:
    matchLabels:
      {{- include "dovetail.selector" . | nindent 6 }}
  # Nothing in here may depend on replicas, or scaling would restart every worker.
  template:
    metadata:
      labels:
        {{- merge (include "dovetail.selector" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "dovetail.name" . }}
      # Kubernetes would otherwise set variables such as DOVETAIL_PORT for the namespace's Services.
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add .Values.drainSeconds 60 }}
      securityContext:
        runAsNonRoot: true
        {{- with .Values.userId }}
        runAsUser: {{ int . }}
        runAsGroup: {{ int . }}
        fsGroup: {{ int . }}
        {{- end }}
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - {{ include "dovetail.container" . | indent 10 | trim }}
      volumes:
        # Netty unpacks its native library here.
        - name: tmp
          emptyDir: {}
        - name: hooks
          configMap:
            name: {{ include "dovetail.name" . }}
        - name: quotas
          configMap:
            name: {{ include "dovetail.name" . }}-quotas
        {{- with .Values.keysSecret }}
        - name: keys
          secret:
            secretName: {{ quote . }}
            defaultMode: 288 # 0440
            items: [{key: keys, path: keys}]
        {{- end }}
        {{- with .Values.tlsSecret }}
        - name: tls
          secret:
            secretName: {{ quote . }}
            defaultMode: 288 # 0440
        {{- end }}
      topologySpreadConstraints:
        - topologyKey: {{ ternary "topology.kubernetes.io/zone" "kubernetes.io/hostname" (eq .Values.spreadCopiesOver "zone") }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "dovetail.selector" . | nindent 14 }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- range $field, $value := pick .Values "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
  volumeClaimTemplates:
    {{- range until (int .Values.storage.volumes) }}
    - metadata:
        name: data-{{ . }}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $.Values.storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ $.Values.storage.size }}
    {{- end }}
