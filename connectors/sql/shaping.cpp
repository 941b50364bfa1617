#include "connectors/sql/shaping.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <set>

#include "connectors/sql/user_sql.h"
#include "core/error.h"
#include "core/plan/loaders.h"

namespace driftd {
namespace {

class Shaper {
 public:
  Shaper(const std::shared_ptr<Endpoint>& endpoint, const ComparisonSpec& spec, std::size_t side,
         const std::stop_token& stop)
      : spec_(spec),
        is_source_(side == kSource),
        shape_(is_source_ ? spec.source_shape : spec.target_shape),
        stop_(stop),
        result_{.stored = {.endpoint = endpoint}} {}

  ShapedTable shape() && {
    result_.stored.table = shape_.query.empty()
                               ? endpoint().describe(is_source_ ? spec_.source_table : spec_.target_table, stop_)
                               : describe_query();
    result_.read = std::make_shared<SqlTable>(*result_.stored.table);
    result_.read->info.timezone = endpoint().spec().timezone;
    add_filter();
    add_expressions();
    result_.reads_others = result_.reads_others || calls_reading_function();
    // The rows may then change while the table's storage does not.
    if (result_.reads_others) {
      result_.read->version.clear();
      result_.read->is_unchanged = nullptr;
      result_.read->info.extent.position.reset();
      result_.read->lies_in_order_of = nullptr;  // A subquery would run again for each range.
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] Endpoint& endpoint() const { return *result_.stored.endpoint; }
  [[nodiscard]] std::string own(std::string_view setting) const {
    return fmt::format("{}_{}", is_source_ ? "source" : "target", setting);
  }

  std::string enclosed(const std::string& sql, const std::string& setting) {
    UserSql checked = enclose(sql, endpoint().engine().lexis(), setting);
    result_.reads_others = result_.reads_others || checked.has_subquery || checked.reads_clock;
    calls_.merge(checked.calls);
    return std::move(checked.text);
  }

  [[nodiscard]] bool calls_reading_function() const {
    const auto* catalogue = dynamic_cast<const FunctionCatalogue*>(&endpoint().engine());
    if (catalogue == nullptr || calls_.empty()) return false;
    std::vector<std::string> names;
    names.reserve(calls_.size());
    for (const std::string& name : calls_) names.push_back(result_.read->dialect->text_literal(name).value_or("NULL"));
    return !endpoint().fetch(catalogue->reading_functions_query(fmt::to_string(fmt::join(names, ", "))), stop_).empty();
  }

  [[nodiscard]] std::shared_ptr<SqlTable> described(const std::string& select, std::string_view setting) const {
    try {
      return endpoint().describe_query(select, stop_);
    } catch (const Conflict&) {
      throw;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::query && error.kind() != ErrorKind::schema) throw;
      throw Error(ErrorKind::schema, fmt::format("{}: {}", setting, error.what()));
    }
  }

  std::shared_ptr<const SqlTable> describe_query() {
    const std::string setting = own("query");
    const std::string relation = enclosed(shape_.query, setting) + " AS shaped";
    auto table = described("SELECT * FROM " + relation, setting);
    std::set<std::string> names;
    for (const Column& column : table->info.columns) {
      if (!names.insert(column.name).second)
        throw Error(ErrorKind::schema, fmt::format("{} has two columns named '{}'", setting, column.name));
    }
    table->relation = relation;
    table->info.name = setting;
    table->info.identity = table->info.location + table->server + relation;
    result_.reads_others = true;
    return table;
  }

  void add_filter() {
    SqlTable& table = *result_.read;
    std::vector<std::string> terms;
    std::vector<std::string> settings;
    if (!spec_.where.empty()) terms.push_back(enclosed(spec_.where, settings.emplace_back("where")));
    if (!shape_.where.empty()) terms.push_back(enclosed(shape_.where, settings.emplace_back(own("where"))));
    if (!is_source_ && !spec_.soft_delete.empty())
      terms.push_back(table.dialect->is_not_true(enclosed(spec_.soft_delete, settings.emplace_back("soft_delete"))));
    if (terms.empty()) return;
    table.info.filter = fmt::format("({})", fmt::join(terms, " AND "));
    table.info.identity += table.info.filter;
    std::ignore = described(fmt::format("SELECT 1 AS admitted FROM {} WHERE {}", table.relation, table.info.filter),
                            fmt::to_string(fmt::join(settings, " or ")));
  }

  void add_expressions() {
    if (shape_.expressions.empty()) return;
    SqlTable& table = *result_.read;
    std::vector<std::string> expressions;
    std::vector<std::string> list;
    for (const auto& [name, sql] : shape_.expressions) {
      expressions.push_back(enclosed(sql, own("expressions." + name)));
      list.push_back(fmt::format("{} AS {}", expressions.back(), placeholder(list.size())));
    }
    // A WHERE clause refuses aggregates and windows, whose values would depend on which rows a read takes.
    const auto typed = described(fmt::format("SELECT {} FROM {} WHERE {} IS NULL", fmt::join(list, ", "),
                                             table.relation, fmt::join(expressions, " IS NULL OR ")),
                                 own("expressions"));
    for (std::size_t index = 0; const auto& entry : shape_.expressions) {
      Column column = typed->info.columns.at(index);
      for (std::string* sql : {&column.expression, &column.json_expression})
        boost::algorithm::replace_all(*sql, placeholder(index), expressions[index]);
      column.name = entry.first;
      table.info.identity += column.name + expressions[index++];
      put_column(std::move(column), table.info);
    }
  }

  [[nodiscard]] std::string placeholder(std::size_t index) const {
    return result_.read->dialect->identifier(fmt::format("driftd_expression_{}", index));
  }

  static void put_column(Column column, TableInfo& info) {
    std::vector<std::string> names;
    names.reserve(info.columns.size());
    for (const Column& stored : info.columns) names.push_back(stored.name);
    const auto index = find_name(names, column.name);
    if (!index) {
      info.columns.push_back(std::move(column));
      return;
    }
    column.name = names[*index];
    std::erase_if(info.unique_keys, [&](const auto& key) { return std::ranges::count(key, column.name) > 0; });
    info.columns[*index] = std::move(column);
  }

  const ComparisonSpec& spec_;
  bool is_source_;
  const Shape& shape_;
  const std::stop_token& stop_;
  std::set<std::string> calls_;
  ShapedTable result_;
};

}  // namespace

ShapedTable shape_table(const std::shared_ptr<Endpoint>& endpoint, const ComparisonSpec& spec, std::size_t side,
                        const std::stop_token& stop) {
  return Shaper(endpoint, spec, side, stop).shape();
}

void require_few_columns(const ComparisonSpec& spec, const TableInfo& source) {
  constexpr std::size_t kMostColumns = 4096;  // MySQL's own limit, which is above PostgreSQL's and SQLite's.
  const std::size_t kept = source.columns.size() - std::min(spec.exclude_columns.size(), source.columns.size());
  const std::size_t compared = spec.compare_columns ? spec.compare_columns->size() : kept;
  if (compared <= kMostColumns) return;
  throw Error(ErrorKind::schema, fmt::format("{} has {} columns to compare, more than the limit of {}; share them "
                                             "among several comparisons with compare_columns",
                                             source.name, compared, kMostColumns));
}

void fit_to_shapes(const ComparisonSpec& spec, const PerSide<ShapedTable>& sides, Fencing& fencing) {
  for (const std::size_t side : kSides) {
    const auto added = loader_columns(spec, {&sides[kSource].read->info, &sides[kTarget].read->info}, side);
    if (std::ranges::none_of(added, &LoaderColumn::is_version)) continue;
    sides[side].read->info.extent = {};
    sides[side].read->version.clear();
  }
  if (fencing.strength >= FenceStrength::ordered && std::ranges::any_of(sides, &ShapedTable::reads_others)) {
    fencing.strength = FenceStrength::weak;
    fencing.description += ", which does not cover the other tables or the clock that the SQL may read";
  }
}

}  // namespace driftd
