#include "daemon/demo/demo.h"

#include <fmt/format.h>

#include "daemon/cli/batch.h"
#include "daemon/demo/shop.h"
#include "daemon/report/colour.h"
#include "daemon/report/output.h"
#include "daemon/report/text.h"

namespace driftd {
namespace {

constexpr int kOrders = 100'000;
constexpr int kChanged = 777;
constexpr int kLate = kOrders + 1;
constexpr std::size_t kShownRows = 3;
constexpr std::chrono::minutes kGrace{15};

constexpr const char* kFaults = R"(
    DELETE FROM orders WHERE id BETWEEN 60001 AND 60040;
    UPDATE orders SET total_cents = total_cents * 100 WHERE id % 800 = 200;
    UPDATE orders SET customer = substr(customer, 1, 10) WHERE id % 9970 = 345;)";

void check(const Shop& shop) {
  Config config = shop.config(kGrace);
  config.comparisons.front().spec.max_value_rows = kShownRows;
  run_batch(config, [](const ComparisonSpec& /*spec*/, const CheckResult& result, bool /*interrupted*/) {
    if (result.error) throw Error(result.error->kind, result.error->message);
    print_out("\n" + result_text(result, wants_colour()) + "\n");
  });
}

}  // namespace

void run_demo() {
  print_out(fmt::format("1. A SQLite table of {}, and its copy in DuckDB.\n", counted(kOrders, "order")));
  const Shop shop(Driver::duckdb, kOrders);
  check(shop);

  print_out(
      fmt::format("2. The copy goes wrong in four ways, and falls behind:\n"
                  "   - a batch of 40 orders is dropped\n"
                  "   - 125 totals are multiplied by 100\n"
                  "   - 10 customers' names are cut short\n"
                  "   - the total of order {} changes by one cent\n"
                  "   - order {} is new at the source and merely late: within {} minutes of grace, that is not drift\n",
                  kChanged, kLate, kGrace.count()));
  shop.write_copy(kFaults + add_to_total(kChanged, 1));
  shop.write_source(insert_order(kLate, SystemClock().now()));
  check(shop);

  print_out(
      "Try next:\n"
      "  driftd demo --serve          status pages under live writes, at http://127.0.0.1:9747\n"
      "  driftd init > driftd.yaml    a configuration to point at your own tables\n"
      "  driftd check -c driftd.yaml  connect and show the plan\n"
      "  driftd run -c driftd.yaml    check once\n");
}

}  // namespace driftd
