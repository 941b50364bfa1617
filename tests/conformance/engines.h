#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/check.h"
#include "core/spec.h"

namespace driftd {

// The types that the suites create on every engine.
enum class Type : std::uint8_t {
  integer,
  big_decimal,
  money,
  real,
  boolean,
  text,
  collated_text,
  uuid,
  bytes,
  date,
  timestamp,
  instant,
  time,
  interval,
  json,
};

// A new empty database.
class Scratch {
 public:
  virtual ~Scratch() = default;
  [[nodiscard]] virtual ConnectionSpec connection() const = 0;
  virtual void execute(const std::string& sql) = 0;
};

// All that the suites know of one engine.
struct Quirks {
  std::string name;
  std::unique_ptr<Scratch> (*create)();
  std::map<Type, std::string> types;  // Without those that it lacks.
  std::string bytes_literal;          // A format for hex digits.
  std::string slow_view;              // Creates `slow (id, v)`, whose rows take very long to compute.
  std::string failing_view;           // Creates `failing (id, v)` over `t`, which fails at the row whose id is 4000.
  bool hashes_itself;
  std::vector<HashScheme> lacked_schemes;  // Of a server.
  bool declares_keys = true;
};

[[nodiscard]] const std::vector<Quirks>& engines();

using Spelt = std::optional<std::string>;  // A value as text, with bytes in hex. Nothing for NULL.
using Rows = std::vector<std::vector<Spelt>>;

struct TestColumn {
  std::string name;
  Type type;
};

void create_table(const Quirks& engine, Scratch& database, const std::string& table,
                  const std::vector<TestColumn>& columns, const Rows& rows, const std::string& constraints = "");

// Tables `t`, key `id`, and no rechecks.
[[nodiscard]] ComparisonSpec comparison_of_t();
// A whole attended check.
[[nodiscard]] CheckResult check(const ConnectionSpec& source, const ConnectionSpec& target, const ComparisonSpec& spec,
                                const CheckOptions& options = {}, const std::stop_token& stop = {});
// Such as "changed 7" or "missing a,NULL". Sorted.
[[nodiscard]] std::vector<std::string> drift_of(const CheckResult& result);

}  // namespace driftd
