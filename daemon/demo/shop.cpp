#include "daemon/demo/shop.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "connectors/factory.h"

namespace driftd {
namespace {

std::string timestamp(Instant at) { return fmt::format("'{:%F %T}'", std::chrono::floor<std::chrono::seconds>(at)); }

// The columns of the order whose id is the SQL expression `id`.
std::string order_values(const std::string& id, Instant at) {
  return fmt::format("{0}, 'customer ' || ({0} % 997), 'paid', 500 + {0} * 37 % 20000, {1}", id, timestamp(at));
}

// Holds up to 100,000 orders.
std::string create_orders(int orders, Instant at) {
  return fmt::format(R"(
      CREATE TABLE orders (id INTEGER PRIMARY KEY, customer TEXT, status TEXT, total_cents INTEGER, updated_at TIMESTAMP);
      WITH digit(d) AS (VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)),
           numbers(n) AS (SELECT 1 + a.d * 10000 + b.d * 1000 + c.d * 100 + e.d * 10 + f.d
                          FROM digit a, digit b, digit c, digit e, digit f)
      INSERT INTO orders SELECT {} FROM numbers WHERE n <= {};)",
                     order_values("n", at), orders);
}

void write_to(const ConnectionSpec& file, const std::string& sql) {
  write_embedded(file.driver, file.settings.at("path"), sql);
}

}  // namespace

Shop::Folder::Folder() {
  std::string name = std::filesystem::temp_directory_path() / "driftd-demo-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category(), "cannot create " + name);
  path = name;
}

Shop::Folder::~Folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

Shop::Shop(Driver copy_driver, int orders)
    : source_(file("source", Driver::sqlite)), copy_(file("target", copy_driver)) {
  const std::string sql = create_orders(orders, opened_at_);
  write_source(sql);
  write_copy(sql);
}

void Shop::write_source(const std::string& sql) const { write_to(source_, sql); }

void Shop::write_copy(const std::string& sql) const { write_to(copy_, sql); }

Config Shop::config(Duration grace) const {
  const ComparisonSpec orders{.name = "orders",
                              .source_table = "orders",
                              .target_table = "orders",
                              .watermark_column = "updated_at",
                              .grace = grace,
                              .recheck = RecheckSpec{.delay = Duration::zero()},
                              .show_values = true};
  return {.connections = {source_, copy_},
          .comparisons = {{.spec = orders}},
          .history = HistoryConfig{.connection = file("history", Driver::sqlite)}};
}

ConnectionSpec Shop::file(const std::string& name, Driver driver) const {
  return {.name = name,
          .driver = driver,
          .settings = {{"path", (folder_.path / (name + ".db")).string()}},
          .max_duty = 1};  // Nobody else uses these files, and the demo's schedules are tight.
}

std::string insert_order(int id, Instant at) {
  return fmt::format("INSERT INTO orders VALUES ({});", order_values(std::to_string(id), at));
}

std::string delete_order(int id) { return fmt::format("DELETE FROM orders WHERE id = {};", id); }

std::string add_to_total(int id, int cents) {
  return fmt::format("UPDATE orders SET total_cents = total_cents + ({}) WHERE id = {};", cents, id);
}

std::string ship_order(int id, Instant at) {
  return fmt::format("UPDATE orders SET status = 'shipped', updated_at = {} WHERE id = {};", timestamp(at), id);
}

}  // namespace driftd
