# The server's address comes from PGHOST.
connections:
  source: { driver: postgres, dbname: shop, user: driftd, password: "${DRIFTD_PASSWORD}" }
  target: { driver: postgres, dbname: warehouse, user: driftd, password: "${DRIFTD_PASSWORD}" }

server: { listen: "0.0.0.0:9747", token: "${DRIFTD_PASSWORD}" }

comparisons:
  - name: orders
    source_table: orders
    target_table: orders
    full_sweep: 15s
    recheck: { delay: 2s, rounds: 1 }
