# One PostgreSQL table against its copy in a DuckDB file.
connections:
  source: { driver: postgres, dsn: "${PG_DSN}" }
  target: { driver: duckdb, path: warehouse.duckdb }

comparisons:
  - name: orders
    source_table: public.orders
    target_table: orders
    watermark_column: updated_at
    grace: 15m
