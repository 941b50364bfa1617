{{- if and .Values.persistence.enabled (not (include "driftd.sharesHistory" .)) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ include "driftd.name" . }}
  labels: {{- include "driftd.labels" . | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep # The history outlasts the release.
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.persistence.storageClassName }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: { storage: {{ quote .Values.persistence.size }} }
{{- end }}
