#include "daemon/explore/lone_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <exception>

#include "connectors/sql/shaping.h"
#include "core/inspect/order.h"
#include "core/plan/pairing.h"
#include "core/values/number.h"
#include "core/values/text.h"
#include "daemon/scheduler/termination.h"

namespace driftd {
namespace {

constexpr int kAttemptsAfterConflict = 4;

void work_until_done(const std::function<void()>& work, const std::function<bool()>& may_repeat) {
  for (int attempt = 1;; ++attempt) {
    try {
      work();
      return;
    } catch (const Conflict&) {
      if (attempt == kAttemptsAfterConflict || !may_repeat()) throw;
    }
  }
}

Rule own_rule(const Column& column) {
  Rule rule = rule_for(column, column, 17, false);
  rule.origin = origin_of(rule, column, column);
  return rule;
}

std::string shown(const Column& column, const Value& value) {
  const Kind kind = column.array ? Kind::text : column.kind;
  if (kind == Kind::boolean) {
    const std::string bit = canonical_text({.form = Form::integer, .booleans = true}, value);
    if (bit == "0" || bit == "1") return bit == "1" ? "true" : "false";
  }
  if (const auto* text = std::get_if<Text>(&value)) return std::string(text->data);
  Form form = kind == Kind::date ? Form::date : Form::text;
  if (std::holds_alternative<Bytes>(value)) form = kind == Kind::uuid && to_uuid(value) ? Form::uuid : Form::bytes;
  if (std::holds_alternative<double>(value)) form = kind == Kind::float32 ? Form::float32 : Form::float64;
  const auto* moment = std::get_if<Moment>(&value);
  if (moment == nullptr && form == Form::date) form = Form::text;
  return canonical_text({.form = form}, value) + (moment != nullptr && moment->finite() && column.zoned ? "+00" : "");
}

}  // namespace

void work_on(const Location& location, const EndpointWork& work, const std::function<bool()>& may_repeat) {
  const SystemClock clock;
  const auto endpoint = make_endpoint(location.connection, clock);
  std::stop_source stop;
  std::exception_ptr failure;
  EventLoop loop;
  const Termination termination(loop, ExitCode::no_verdict, [&] { stop.request_stop(); });
  const auto guarded = [&] {
    try {
      work_until_done([&] { work(endpoint, stop.get_token()); }, may_repeat);
    } catch (...) {
      failure = std::current_exception();
    }
  };
  loop.offload(guarded, [&] { loop.stop(); });
  loop.run();
  if (failure) std::rethrow_exception(failure);
}

LoneTable::LoneTable(const std::shared_ptr<Endpoint>& endpoint, const std::string& name, const std::string& where,
                     const std::stop_token& stop)
    : table(shape_table(endpoint, {.source_table = name, .where = where}, kSource, stop).read),
      reader(endpoint, table),
      plan{.filter = table->info.filter} {
  for (const Column& column : table->info.columns) plan.columns.push_back({column, own_rule(column)});
}

Query select_from(const Dialect& dialect, std::span<const Column> columns, const std::string& relation) {
  Query query{.purpose = Query::Purpose::rows};
  std::vector<std::string> list;
  for (const Column& column : columns) {
    list.push_back(dialect.delivered(column));
    query.kinds.push_back(column.array ? Kind::text : column.kind);
  }
  query.sql = fmt::format("SELECT {} FROM {}", fmt::join(list, ", "), relation);
  return query;
}

std::vector<TableColumn> headings_of(std::span<const Column> columns) {
  using Type = TableColumn::Type;
  std::vector<TableColumn> headings;
  for (const Column& column : columns) {
    const bool number = scale_of(own_rule(column)) == Scale::numbers;
    const Type numeric = column.kind == Kind::boolean ? Type::boolean : Type::number;
    headings.push_back({column.name, number ? numeric : Type::text});
  }
  return headings;
}

TableRow row_of(std::span<const Column> columns, std::span<const Value> values) {
  if (values.size() != columns.size()) throw Error(ErrorKind::schema, "the columns changed while they were being read");
  TableRow row(values.size());
  for (std::size_t index = 0; index < row.size(); ++index) {
    if (!is_null(values[index])) row[index] = shown(columns[index], values[index]);
  }
  return row;
}

}  // namespace driftd
