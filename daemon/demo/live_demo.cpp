#include <fmt/format.h>

#include <array>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "core/error.h"
#include "daemon/demo/demo.h"
#include "daemon/demo/other_tables.h"
#include "daemon/demo/shop.h"
#include "daemon/service/log.h"
#include "daemon/service/serve.h"

namespace driftd {
namespace {

using namespace std::chrono_literals;

constexpr int kOrders = 10'000;
// The pipeline acts once a second, and counts time in those ticks.
constexpr std::size_t kCopyDelay = 2;
constexpr int kCycle = 50;
constexpr int kPlantAt = 10;
constexpr int kRepairAt = 35;

struct Fault {
  std::string story;
  std::string plant;
  std::string repair;
};

// Takes orders at the source, and copies them a little later, with a fault now and then.
class Pipeline {
 public:
  explicit Pipeline(const Shop& shop) : shop_(shop) {}

  void run(const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any wake;
    while (!wake.wait_for(lock, stop, 1s, [&stop] { return stop.stop_requested(); })) {
      try {
        tick();
      } catch (const Error& error) {
        write_log(LogLevel::warn, "demo: a write failed", {{"error", json_string(error.what())}});
      }
    }
  }

 private:
  void tick() {
    const Instant now = SystemClock().now();
    std::string sql = insert_order(kOrders + ticks_ + 1, now) + ship_order(kOrders + ticks_, now);
    shop_.write_source(in_one_transaction(sql));
    ++ticks_;
    if (ticks_ % kCycle == kPlantAt) {
      fault_ = next_fault(now);
      sql += fault_.plant;
      write_log(LogLevel::info, "demo: " + fault_.story);
    } else if (ticks_ % kCycle == kRepairAt) {
      sql += fault_.repair;
      write_log(LogLevel::info, "demo: repairing the copy");
    }
    uncopied_.push_back(sql);
    for (; uncopied_.size() > kCopyDelay; uncopied_.pop_front())
      shop_.write_copy(in_one_transaction(uncopied_.front()));
  }

  [[nodiscard]] Fault next_fault(Instant now) const {
    const int round = ticks_ / kCycle;
    const int old = 1 + (4242 + round * 37) % (kOrders - 1);
    const std::array<Fault, 3> faults{{
        {fmt::format("changing order {} in the copy", old), add_to_total(old, 1), add_to_total(old, -1)},
        {fmt::format("dropping order {} from the copy", old), delete_order(old), insert_order(old, shop_.opened_at())},
        {fmt::format("adding order {} to the copy alone", -old), insert_order(-old, now - 1h), delete_order(-old)},
    }};
    return faults.at(static_cast<std::size_t>(round) % faults.size());
  }

  static std::string in_one_transaction(const std::string& sql) { return "BEGIN;" + sql + "COMMIT;"; }

  const Shop& shop_;
  int ticks_ = 0;
  Fault fault_;
  std::deque<std::string> uncopied_;
};

}  // namespace

void serve_demo(int port) {
  // SQLite, because a DuckDB file cannot be read while it is being written.
  const Shop shop(Driver::sqlite, kOrders);
  Config config = shop.config(5s);
  config.server.port = port;
  ComparisonConfig& orders = config.comparisons.front();
  orders.schedule = Duration(3s);
  orders.spec.full_sweep = 6s;
  for (const ComparisonConfig& other : add_other_tables(shop)) config.comparisons.push_back(other);

  const std::jthread pipeline([&shop](const std::stop_token& stop) { Pipeline(shop).run(stop); });
  serve([&config] { return config; });
}

}  // namespace driftd
