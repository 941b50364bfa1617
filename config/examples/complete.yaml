# Most keys, with values that differ from their defaults. docs/configuration.md explains each.
connections:
  shop:
    driver: postgres
    host: db.internal
    dbname: shop
    user: driftd
    password_file: secrets/password
    sslmode: verify-full
    max_connections: 2
    max_duty: 5%
    sweep_windows: ["22:00-06:00"]
    sweep_timezone: Europe/Berlin
    timeouts: { connect: 5s, lock: 500ms, query: 5m }
  warehouse: { driver: duckdb, path: warehouse.duckdb }
  cache: { driver: sqlite, path: cache.db }

server:
  listen: "0.0.0.0:9748"
  token_file: secrets/api-token
  tls: { cert_file: tls/cert.pem, key_file: tls/key.pem }
history: { driver: postgres, dsn_file: secrets/history-dsn, retention: 30d }
webhook: { url_file: secrets/webhook-url, format: slack }
log: { format: json, level: warn }
workers: 8

defaults:
  source: shop
  target: warehouse
  max_lag: 30m

comparisons:
  - name: orders
    source_table: public.orders
    target_table: orders
    primary_key: [region, id]
    exclude_columns: [notes]
    watermark_column: updated_at
    grace: 10m
    overlap: 20m
    schedule: 1m
    full_sweep: 1d
    fence: { kind: slot, name: warehouse_cdc }
    float_precision: 12
    segment_fanout: 32
    leaf_size: 1000
    hash: sha256

  - name: prices
    target: cache
    source_table: public.prices
    target_table: prices
    compare_columns: [amount, currency]
    schedule: "30 2 * * mon-fri"
    timezone: America/New_York
    fence: { kind: heartbeat, table: public.heartbeat, target_table: heartbeat, column: beat_at, ordered: true }
    recheck: { delay: 30s, rounds: 2 }
    timeout: 1h
    retries: 5
    max_drift_keys: 100
    show_keys: false
