#pragma once

#include <string_view>

namespace driftd {

// What `driftd init` prints.
inline constexpr std::string_view kStarterConfig =
    R"(# Try it with `driftd check -c FILE`, then `driftd run -c FILE` or `driftd serve -c FILE`.
# Keep secrets out of this file: take them from the environment, or from a dsn_file or password_file.
connections:
  source:
    driver: postgres
    dsn: ${PG_DSN}                # as in postgresql://reader@localhost:5432/shop
  target:
    driver: duckdb                # or sqlite, or postgres
    path: warehouse.duckdb

comparisons:
  - name: orders
    source_table: public.orders
    target_table: orders
    primary_key: [id]             # default: the source's primary key
    compare_columns: "*"          # or a list; there is also exclude_columns
    watermark_column: updated_at  # a row changed within `grace` is in flight, not drift
    grace: 15m
    recheck:                      # read a differing row again before reporting it
      delay: 60s
      rounds: 1
    schedule: 5m                  # for serve: an interval, or a five-field cron line
    full_sweep: 1h                # runs between sweeps read only the changed rows

# For serve: metrics, health and the API.
server:
  listen: 127.0.0.1:9747
)";

}  // namespace driftd
