#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "connectors/history/open.h"
#include "core/spec.h"

namespace driftd::history {

using Param = std::variant<std::monostate, std::int64_t, std::string>;
using Params = std::vector<Param>;
// Each value as text, or nothing for NULL.
using Row = std::vector<std::optional<std::string>>;
using Rows = std::vector<Row>;

// Runs one statement, with $1, $2 and so on for its parameters.
using Execute = std::function<Rows(const std::string& sql, const Params& params)>;

// The only SQL in which the engines differ.
struct Dialect {
  std::string_view serial_key;          // The type of a primary key that numbers itself.
  std::string_view find_version_table;  // Returns a row when driftd_schema exists.
  bool has_leases = false;
};

// The connection under a history. Use from one thread at a time.
class Database {
 public:
  virtual ~Database() = default;

  // Runs `work` in one transaction of bounded duration. Those that write take turns, also across processes.
  // Throws Error.
  virtual void transact(HistoryAccess access, const std::stop_token& stop,
                        const std::function<void(const Execute&)>& work) = 0;
  // Makes lasting settings. Called only once the store is known not to be a newer one.
  virtual void prepare_for_writing(const std::stop_token& /*stop*/) {}
  [[nodiscard]] virtual Dialect dialect() const = 0;
};

// Both throw Error.
[[nodiscard]] std::unique_ptr<Database> open_sqlite(const std::filesystem::path& file, HistoryAccess access);
[[nodiscard]] std::unique_ptr<Database> open_postgres(const ConnectionSpec& spec, const std::stop_token& stop);

}  // namespace driftd::history
