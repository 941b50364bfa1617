{{- $shared := include "driftd.sharesHistory" . }}
{{- $scheme := ternary "HTTP" "HTTPS" (empty (include "driftd.usesTls" .)) }}
{{- if and (gt (int .Values.replicas) 1) (not $shared) }}
{{- fail "more than one replica needs config.history with driver: postgres" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "driftd.name" . }}
  labels: {{- include "driftd.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    type: {{ if $shared }}RollingUpdate{{ else }}Recreate{{ end }}
  selector:
    matchLabels: {{- include "driftd.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "driftd.labels" . | nindent 8 }}
      annotations: {{- merge (dict "checksum/config" (include "driftd.config" . | sha256sum)) .Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson .Values.affinity }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: driftd
          image: {{ printf "%s:%v" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          ports:
            - { name: http, containerPort: 9747 }
          {{- with .Values.existingSecret }}
          envFrom:
            - secretRef: { name: {{ quote . }} }
          {{- end }}
          # Never /health: it fails on drift, which a restart does not mend.
          startupProbe:
            httpGet: { path: /healthz, port: http, scheme: {{ $scheme }} }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: http, scheme: {{ $scheme }} }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http, scheme: {{ $scheme }} }
            timeoutSeconds: 5
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/driftd, readOnly: true }
            - { name: state, mountPath: /var/lib/driftd }
            - { name: tmp, mountPath: /tmp }
            {{- if .Values.existingSecret }}
            - { name: secret, mountPath: /run/secrets/driftd, readOnly: true }
            {{- end }}
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - name: config
          configMap: { name: {{ include "driftd.name" . }} }
        - name: state
          {{- if and .Values.persistence.enabled (not $shared) }}
          persistentVolumeClaim: { claimName: {{ include "driftd.name" . }} }
          {{- else }}
          emptyDir: {}
          {{- end }}
        - { name: tmp, emptyDir: {} }
        {{- with .Values.existingSecret }}
        - name: secret
          secret: { secretName: {{ quote . }}, defaultMode: 288 } # 0440
        {{- end }}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
