#include "daemon/demo/other_tables.h"

#include <chrono>
#include <string>

namespace driftd {
namespace {

constexpr const char* kTables = R"(
    CREATE TABLE customers (id INTEGER PRIMARY KEY, email TEXT, address TEXT, phone TEXT, joined_at TIMESTAMP);
    INSERT INTO customers
    SELECT id, 'customer' || id || '@example.com', (1 + id % 180) || ' Long Meadow Road, Apartment ' || (id % 40 + 1),
           CASE WHEN id % 3 > 0 THEN '555-01' || (10 + id % 90) END, datetime(1700000000 + id * 3671, 'unixepoch')
    FROM orders;
    CREATE TABLE payments (id INTEGER PRIMARY KEY, method TEXT, amount_cents INTEGER);
    INSERT INTO payments SELECT id, 'card', total_cents FROM orders;
    CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT, stock INTEGER);
    INSERT INTO products SELECT id, 'product ' || id, id * 7 % 300 FROM orders WHERE id <= 800;
    CREATE TABLE shipments (id INTEGER PRIMARY KEY, carrier TEXT, tracking_code TEXT);
    INSERT INTO shipments SELECT id, 'post', 'T' || (id * 7919) FROM orders WHERE id <= 6000;)";

constexpr const char* kFaults = R"(
    UPDATE customers SET joined_at = datetime(joined_at, '+2 hours') WHERE id > 7600 AND id * 31 % 100 < (id - 7300) / 90;
    UPDATE customers SET address = substr(address, 1, 24) WHERE id % 97 = 12;
    UPDATE customers SET phone = '' WHERE phone IS NULL AND id % 71 = 6 AND id < 6000;
    DELETE FROM customers WHERE id BETWEEN 4101 AND 4164;
    UPDATE products SET stock = stock + id % 5 + 1 WHERE id % 60 = 0;
    ALTER TABLE shipments RENAME COLUMN tracking_code TO tracking_no;)";

ComparisonConfig comparison_of(const std::string& table, std::chrono::seconds period) {
  return {.spec = {.name = table,
                   .source_table = table,
                   .target_table = table,
                   .recheck = RecheckSpec{.delay = Duration::zero()},
                   .full_sweep = period,
                   .show_values = true},
          .schedule = Duration(period)};
}

}  // namespace

std::vector<ComparisonConfig> add_other_tables(const Shop& shop) {
  using namespace std::chrono_literals;
  shop.write_source(kTables);
  shop.write_copy(std::string(kTables) + kFaults);

  ComparisonConfig customers = comparison_of("customers", 10s);
  customers.spec.statistics = StatisticsSpec{};
  ComparisonConfig payments = comparison_of("payments", 30s);
  payments.spec.checks = {{.name = "amount is set", .kind = CheckRule::Kind::not_null, .columns = {"amount_cents"}}};
  ComparisonConfig products = comparison_of("products", 45s);
  products.spec.gates.expected_changes = {"stock"};
  return {customers, payments, products, comparison_of("shipments", 60s)};
}

}  // namespace driftd
