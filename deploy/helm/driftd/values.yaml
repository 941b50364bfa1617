image:
  repository: driftd # Build deploy/Dockerfile and push it to your registry.
  tag: "" # The chart's appVersion.
  pullPolicy: IfNotPresent
imagePullSecrets: []

# More than one needs a PostgreSQL history, through which they share the comparisons.
replicas: 1

# driftd's configuration. The chart sets server.listen. Keep secrets out of it: write ${NAME}, or name a file.
# Helm sorts keys, so let no two patterns in `overrides` match one table.
config: {}
# A Secret whose keys become environment variables, and files in /run/secrets/driftd.
existingSecret: ""

# Holds a SQLite history. It is not used with a PostgreSQL one.
persistence:
  enabled: true
  size: 5Gi
  storageClassName: ""

# These two need the Prometheus Operator. `labels` are those that your Prometheus selects by.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
  tlsConfig: {} # With server.tls.
prometheusRule:
  enabled: false
  labels: {}

resources:
  requests: { cpu: 100m, memory: 256Mi }
  limits: { memory: 1Gi }
extraVolumes: []
extraVolumeMounts: []
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
