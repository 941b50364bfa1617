apiVersion: v1
kind: Service
metadata:
  name: {{ include "driftd.name" . }}
  labels: {{- include "driftd.labels" . | nindent 4 }}
spec:
  selector: {{- include "driftd.labels" . | nindent 4 }}
  ports:
    - { name: http, port: 9747, targetPort: http }
