apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "driftd.name" . }}
  labels: {{- include "driftd.labels" . | nindent 4 }}
data:
  driftd.yaml: {{ include "driftd.config" . | quote }}
