# yaml-language-server: $schema=../driftd.schema.json
# Every table of a schema, against a replica and a warehouse.
connections:
  source: { driver: postgres, dsn_file: secrets/primary-dsn }
  replica: { driver: postgres, dsn_file: secrets/replica-dsn }
  warehouse: { driver: duckdb, path: warehouse.duckdb }

comparisons:
  - name: shop
    target: [replica, { name: warehouse, target_table: "analytics.{table}" }]
    tables:
      include: ["public.*"]
      exclude: ["tmp_*", schema_migrations]
      overrides:
        events: { primary_key: [day, event_id], full_sweep: 1d }
