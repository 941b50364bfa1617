# A primary against a standby and a logical subscriber. driftd finds both fences by itself,
# so the tables need no watermark and no grace.
connections:
  primary: { driver: postgres, host: primary.internal, dbname: shop, user: driftd, password_file: secrets/password }
  standby: { driver: postgres, host: standby.internal, dbname: shop, user: driftd, password_file: secrets/password }
  reporting: { driver: postgres, dsn_file: secrets/reporting-dsn }

defaults:
  source: primary
  full_sweep: 6h

comparisons:
  - { name: orders-standby, target: standby, source_table: orders, target_table: orders }
  - { name: orders-reporting, target: reporting, source_table: orders, target_table: orders }
  - { name: customers-reporting, target: reporting, source_table: customers, target_table: customers }
