# The pods' lifecycle script, and its only permission, which is to read the StatefulSet's number of replicas.
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "dovetail.metadata" . | nindent 2 }}
data:
  lifecycle.sh: |
    {{- .Files.Get "files/lifecycle.sh" | nindent 4 }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "dovetail.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "dovetail.metadata" . | nindent 2 }}
rules:
  - apiGroups: [apps]
    resources: [statefulsets/scale]
    resourceNames: [{{ include "dovetail.name" . }}]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "dovetail.metadata" . | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ include "dovetail.name" . }}
subjects:
  - kind: ServiceAccount
    name: {{ include "dovetail.name" . }}
    namespace: {{ .Release.Namespace | quote }}
