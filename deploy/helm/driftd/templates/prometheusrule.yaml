{{- if .Values.prometheusRule.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "driftd.name" . }}
  labels: {{ merge (include "driftd.labels" . | fromYaml) .Values.prometheusRule.labels | toJson }}
spec: {{- .Files.Get "files/alerts.yml" | nindent 2 }}
{{- end }}
