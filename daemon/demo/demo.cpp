#include "daemon/demo/demo.h"

#include <fmt/format.h>

#include "daemon/cli/batch.h"
#include "daemon/demo/shop.h"
#include "daemon/report/output.h"
#include "daemon/report/text.h"

namespace driftd {
namespace {

constexpr int kOrders = 100'000;
constexpr int kDropped = 4'242;
constexpr int kChanged = 77'777;
constexpr int kLate = kOrders + 1;
constexpr int kPhantom = 999'999;
constexpr std::chrono::minutes kGrace{15};

void check(const Shop& shop) {
  run_batch(shop.config(kGrace), [](const ComparisonSpec& /*spec*/, const CheckResult& result, bool /*interrupted*/) {
    if (result.error) throw Error(result.error->kind, result.error->message);
    print_out("\n" + result_text(result) + "\n");
  });
}

}  // namespace

void run_demo() {
  print_out(fmt::format("1. A SQLite table of {}, and its copy in DuckDB.\n", counted(kOrders, "order")));
  const Shop shop(Driver::duckdb, kOrders);
  check(shop);

  print_out(
      fmt::format("2. The copy goes wrong in three ways, and falls behind:\n"
                  "   - order {} is dropped\n"
                  "   - the total of order {} changes by one cent\n"
                  "   - order {} appears, which the source never had\n"
                  "   - order {} is new at the source and merely late: within {} minutes of grace, that is not drift\n",
                  kDropped, kChanged, kPhantom, kLate, kGrace.count()));
  const Instant now = SystemClock().now();
  shop.write_copy(delete_order(kDropped) + add_to_total(kChanged, 1) + insert_order(kPhantom, now - 4 * kGrace));
  shop.write_source(insert_order(kLate, now));
  check(shop);

  print_out(
      "Try next:\n"
      "  driftd demo --serve          the daemon under live writes, at http://127.0.0.1:9747\n"
      "  driftd init > driftd.yaml    a configuration to point at your own tables\n"
      "  driftd check -c driftd.yaml  connect and show the plan\n"
      "  driftd run -c driftd.yaml    check once\n");
}

}  // namespace driftd
