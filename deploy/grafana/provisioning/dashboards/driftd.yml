apiVersion: 1
providers:
  - name: driftd
    type: file
    options:
      path: /etc/grafana/dashboards
