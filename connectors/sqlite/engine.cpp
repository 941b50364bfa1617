#include "connectors/sqlite/engine.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <map>

#include "connectors/sql/embedded.h"
#include "connectors/sql/endpoint.h"
#include "connectors/sqlite/transport.h"
#include "core/values/number.h"
#include "core/values/text.h"

namespace driftd::sqlite {
namespace {

constexpr double kFirstSliceBytes = 16 << 20;
constexpr std::int64_t kMostPositions = std::int64_t{1} << 56;
// VACUUM may renumber the rows, and moves this too.
constexpr std::string_view kGenerationQuery = "SELECT schema_version FROM pragma_schema_version";

class SqliteDialect final : public Dialect {
 public:
  [[nodiscard]] std::optional<std::string> text_literal(std::string_view text) const override {
    return is_plain_text(text) ? std::optional(quoted_with('\'', text)) : std::nullopt;
  }
  [[nodiscard]] std::string bytes_literal(std::string_view hex) const override { return fmt::format("x'{}'", hex); }
  [[nodiscard]] std::string typed(const std::string& literal, const std::string& /*type*/) const override {
    return literal;
  }
  [[nodiscard]] std::string binary_collated(const std::string& text) const override { return text + " COLLATE BINARY"; }
  // A blob is not the text that it spells.
  [[nodiscard]] std::string as_text(const std::string& value) const override {
    return fmt::format("iif(typeof({0}) = 'blob', {0}, CAST({0} AS text))", value);
  }
  [[nodiscard]] std::string slice_condition(const Slice& slice) const override {
    return fmt::format("_rowid_ BETWEEN {} AND {}",
                       slice.from > 0 ? slice.from : std::numeric_limits<std::int64_t>::min(),
                       slice.to ? *slice.to - 1 : std::numeric_limits<std::int64_t>::max());
  }
  [[nodiscard]] std::string holds_other_type(const Column& column) const override {
    // A text column converts numbers, and blobs sort last.
    return column.kind == Kind::text ? column.expression + " >= x''"
                                     : fmt::format("typeof({}) <> 'integer'", column.expression);
  }
};

// The first match wins. Those that decide a column's affinity in SQLite keep their order.
Kind kind_of(const std::string& declared) {
  constexpr std::array<std::pair<std::string_view, Kind>, 18> kKinds{{
      {"INTERVAL", Kind::interval},
      {"POINT", Kind::untyped},
      {"INT", Kind::integer},
      {"CHAR", Kind::text},
      {"CLOB", Kind::text},
      {"TEXT", Kind::text},
      {"BLOB", Kind::bytes},
      {"REAL", Kind::float64},
      {"FLOA", Kind::float64},
      {"DOUB", Kind::float64},
      {"BOOL", Kind::boolean},
      {"DATETIME", Kind::timestamp},
      {"TIMESTAMP", Kind::timestamp},
      {"DATE", Kind::date},
      {"TIME", Kind::time},
      {"JSON", Kind::json},
      {"UUID", Kind::uuid},
      {"DEC", Kind::decimal},
  }};
  const std::string type = boost::algorithm::to_upper_copy(declared);
  const auto* found =
      std::ranges::find_if(kKinds, [&](const auto& entry) { return type.find(entry.first) != std::string::npos; });
  if (found != kKinds.end()) return found->second;
  return type.starts_with("NUM") ? Kind::decimal : Kind::untyped;
}

// The 3 of TIMESTAMP(3).
std::optional<int> precision_of(std::string_view declared) {
  const auto open = declared.find('(');
  if (open == std::string_view::npos) return std::nullopt;
  const auto digits = parse_integer(trimmed(declared.substr(open + 1, declared.find(')') - open - 1)));
  if (!digits || *digits < 0 || *digits > kMaxFractionDigits) return std::nullopt;
  return static_cast<int>(*digits);
}

Column column_of(const std::string& name, const std::string& declared) {
  const auto named = [&](std::string_view type) {
    return same_ignoring_case(trimmed(declared.substr(0, declared.find('('))), type);
  };
  Column column{.name = name,
                .type = declared.empty() ? "any" : declared,
                .expression = quoted_name(name),
                .kind = kind_of(declared),
                .padded = named("char") || named("character") || named("nchar"),
                .loose = true};
  if (column.kind == Kind::timestamp || column.kind == Kind::time) column.fraction_digits = precision_of(declared);
  if (column.kind == Kind::json) {
    // Flag 8 accepts only a blob in SQLite's binary JSON.
    column.expression = fmt::format("CASE WHEN json_valid({0}, 8) THEN json({0}) ELSE {0} END", column.expression);
  }
  return column;
}

class SqliteEngine final : public Engine {
 public:
  explicit SqliteEngine(const ConnectionSpec& spec) : spec_(spec), path_(database_path(spec)) {}

  std::unique_ptr<Transport> connect(const std::stop_token& /*stop*/) override {
    return make_transport(path_, spec_.timeouts);
  }

  std::shared_ptr<const SqlTable> describe(Endpoint& endpoint, const std::string& name,
                                           const std::stop_token& stop) override {
    for (const auto& parts : readings_of(name)) {
      if (parts.size() > 2 || (parts.size() == 2 && !same_ignoring_case(parts[0], "main"))) continue;
      const TextRows found = endpoint.fetch(
          fmt::format("SELECT name, type = 'table' AND NOT wr, type FROM pragma_table_list({}) WHERE schema = 'main'",
                      quoted_with('\'', parts.back())),
          stop);
      if (found.empty()) continue;
      auto table = std::make_shared<SqlTable>();
      table->dialect = std::make_shared<SqliteDialect>();
      table->relation = quoted_name(found[0][0]);
      table->info = {.name = found[0][0],
                     .identity = file_identity(path_) + "/" + found[0][0],
                     .location = path_,
                     .parallelism = spec_.max_connections};
      add_columns(endpoint, stop, table->info);
      for (Column& column : table->info.columns) {
        // A compound view declares the types of its first part only.
        column.unconverted = found[0][2] != "table";
        if (column.unconverted) column.nullable.reset();
      }
      const auto hides_rowid = [](const Column& column) { return same_ignoring_case(column.name, "_rowid_"); };
      if (found[0][1] == "1" && std::ranges::none_of(table->info.columns, hides_rowid))
        add_extent(endpoint, stop, *table);
      return table;
    }
    return nullptr;
  }

  std::shared_ptr<SqlTable> describe_query(Endpoint& endpoint, const std::string& select,
                                           const std::stop_token& stop) override {
    auto table = std::make_shared<SqlTable>();
    table->dialect = std::make_shared<SqliteDialect>();
    table->info.location = path_;
    const auto add = [&](const std::string& name, const std::string& declared) {
      table->info.columns.emplace_back(column_of(name, declared)).unconverted = true;
    };
    endpoint.run({.sql = select + " LIMIT 0", .on_column = add}, stop, [](std::span<const Value>) {});
    return table;
  }

  [[nodiscard]] Lexis lexis() const override { return {.backticks = true, .brackets = true}; }

 private:
  static void add_columns(Endpoint& endpoint, const std::stop_token& stop, TableInfo& info) {
    const std::string name = quoted_with('\'', info.name);
    std::map<int, std::string> primary_key;
    std::map<std::string, bool> not_null;
    for (const auto& row : endpoint.fetch(
             fmt::format("SELECT name, type, \"notnull\", pk FROM pragma_table_xinfo({}) WHERE hidden <> 1", name),
             stop)) {
      info.columns.emplace_back(column_of(row[0], row[1])).nullable = row[2] != "1";
      not_null[row[0]] = row[2] == "1";
      if (row[3] != "0") primary_key[std::stoi(row[3])] = row[0];
    }
    for (const auto& entry : primary_key) info.primary_key.push_back(entry.second);

    std::map<std::string, std::vector<std::string>> unique;
    bool key_has_index = false;
    for (const auto& row : endpoint.fetch(
             fmt::format("SELECT l.name, l.\"unique\", l.origin, i.seqno, i.name FROM pragma_index_list({}) l, "
                         "pragma_index_info(l.name) i WHERE NOT l.partial",
                         name),
             stop)) {
      const auto column = std::ranges::find(info.columns, row[4], &Column::name);
      if (row[3] == "0" && column != info.columns.end()) column->indexed = true;
      if (row[1] == "1") unique[row[0]].push_back(row[4]);
      key_has_index = key_has_index || row[2] == "pk";
    }
    for (const auto& [index, columns] : unique) {
      if (std::ranges::all_of(columns, [&](const std::string& column) { return not_null[column]; }))
        info.unique_keys.push_back(columns);
    }
    // A key without an index of its own is the rowid, which holds only integers.
    if (info.primary_key.size() == 1 && !key_has_index) {
      Column& rowid = *std::ranges::find(info.columns, info.primary_key[0], &Column::name);
      if (!same_ignoring_case(rowid.type, "integer")) return;
      rowid.indexed = true;
      rowid.loose = false;
      rowid.nullable = false;
      info.unique_keys.push_back(info.primary_key);
    }
  }

  static void add_extent(Endpoint& endpoint, const std::stop_token& stop, SqlTable& table) {
    const auto facts =
        endpoint
            .fetch(fmt::format("SELECT coalesce((SELECT max(_rowid_) FROM {}), 0), page_count * page_size, ({}) "
                               "FROM pragma_page_count, pragma_page_size",
                               table.relation, kGenerationQuery),
                   stop)
            .at(0);
    const auto positions = std::stoll(facts[0]);
    const double bytes = std::stod(facts[1]);
    if (positions < 0 || positions > kMostPositions) return;
    table.info.estimated_rows = std::min(static_cast<std::uint64_t>(positions), static_cast<std::uint64_t>(bytes / 16));
    const double share = std::min(1.0, kFirstSliceBytes / std::max(bytes, 1.0));
    table.info.extent = {positions, 1 + static_cast<std::int64_t>(static_cast<double>(positions) * share), facts[2]};
    table.generation = generation_from(std::string(kGenerationQuery));
  }

  ConnectionSpec spec_;
  std::filesystem::path path_;
};

}  // namespace

std::unique_ptr<Engine> make_engine(const ConnectionSpec& spec) { return std::make_unique<SqliteEngine>(spec); }

}  // namespace driftd::sqlite
