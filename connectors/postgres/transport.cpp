#include "connectors/postgres/transport.h"

#include <fmt/format.h>

#include <pqxx/nontransaction>
#include <pqxx/result>
#include <pqxx/row>
#include <pqxx/stream_from>

#include "connectors/postgres/session.h"
#include "core/error.h"
#include "core/values/number.h"
#include "core/values/text.h"

namespace driftd::postgres {
namespace {

using namespace std::chrono_literals;

constexpr Duration kCatalogueTime = 20s;
constexpr Duration kTimeForServerToReport = 2s;

// Turns the server's text into values.
class Decoder {
 public:
  Decoder(const Query& query, const ValueSink& sink) : kinds_(query.kinds), sink_(sink) {}

  // A field without data is NULL.
  void deliver(std::span<const std::string_view> fields) {
    kinds_.resize(fields.size(), Kind::text);
    values_.resize(fields.size());
    bytes_.resize(fields.size());
    for (std::size_t column = 0; column < fields.size(); ++column) {
      values_[column] = fields[column].data() == nullptr ? Value() : decode(fields[column], column);
    }
    sink_(values_);
  }

 private:
  Value decode(std::string_view text, std::size_t column) {
    const Kind kind = kinds_[column];
    if (kind == Kind::integer || kind == Kind::boolean) {
      if (const auto integer = parse_integer(text)) return *integer;
    } else if (kind == Kind::float32 || kind == Kind::float64) {
      if (const auto real = to_float(Text{text}, kind == Kind::float32)) return *real;
    } else if (kind == Kind::bytes) {
      bytes_[column].clear();
      if (consume(text, "\\x") && append_unhex(text, bytes_[column])) return Bytes{bytes_[column]};
    } else {
      return Text{text};
    }
    throw Error(ErrorKind::schema, "a column's type changed while it was being read");
  }

  std::vector<Kind> kinds_;
  const ValueSink& sink_;
  std::vector<Value> values_;
  std::vector<std::string> bytes_;
};

class PostgresTransport final : public Transport {
 public:
  PostgresTransport(const ConnectionSpec& spec, const std::stop_token& stop)
      : timeouts_(spec.timeouts), session_(spec, stop) {}

  void run(const Query& query, const std::stop_token& stop, const ValueSink& sink) override {
    const bool quick = query.purpose == Query::Purpose::catalogue;
    const Duration limit = quick ? std::min(timeouts_.query, timeouts_.lock + kCatalogueTime) : timeouts_.query;
    Decoder decoder(query, sink);
    session_.use(limit + kTimeForServerToReport, stop, [&](pqxx::connection& connection) {
      pqxx::nontransaction statements(connection);
      if (query.purpose != Query::Purpose::rows) {
        // Statements sent together are one transaction and one round trip.
        deliver(statements.exec(settings(query, limit) + query.sql), query, decoder);
        return;
      }
      statements.exec("BEGIN; " + settings(query, limit));
      stream(statements, query.sql, stop, decoder);
      statements.exec("COMMIT");
    });
  }

  [[nodiscard]] bool reusable() const override { return session_.alive(); }

 private:
  // All are local to the transaction, which suits a pooler in transaction mode.
  [[nodiscard]] std::string settings(const Query& query, Duration limit) const {
    const auto milliseconds = [](Duration duration) {
      return std::clamp<std::int64_t>(duration / 1ms, 1, std::numeric_limits<std::int32_t>::max());
    };
    std::string sql = fmt::format(
        "SET TRANSACTION ISOLATION LEVEL READ COMMITTED, READ ONLY; SET LOCAL statement_timeout = {}; "
        "SET LOCAL lock_timeout = {}; SET LOCAL row_security = off; SET LOCAL TimeZone = 'UTC'; "
        "SET LOCAL DateStyle = 'ISO'; SET LOCAL jit = off; ",
        milliseconds(limit), milliseconds(timeouts_.lock));
    if (query.purpose == Query::Purpose::catalogue) return sql;
    sql +=
        "SET LOCAL IntervalStyle = 'postgres'; SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = 'hex'; "
        "SET LOCAL max_parallel_workers_per_gather = 0; SET LOCAL work_mem = '32MB'; ";
    // The planner cannot tell how few buckets there are, and would sort for them.
    if (query.purpose == Query::Purpose::summary) sql += "SET LOCAL enable_sort = off; ";
    if (query.seeks) sql += "SET LOCAL enable_seqscan = off; ";
    return sql;
  }

  // A column's type is told as its OID, a comma and its modifier.
  static void deliver(const pqxx::result& result, const Query& query, Decoder& decoder) {
    for (pqxx::row_size_type column = 0; query.on_column && column < result.columns(); ++column) {
      query.on_column(result.column_name(column),
                      fmt::format("{}, {}", result.column_type(column), result.column_type_modifier(column)));
    }
    std::vector<std::string_view> fields;
    for (const auto& row : result) {
      fields.clear();
      for (const auto& field : row) fields.push_back(field.is_null() ? std::string_view() : field.view());
      decoder.deliver(fields);
    }
  }

  static void stream(pqxx::nontransaction& statements, const std::string& sql, const std::stop_token& stop,
                     Decoder& decoder) {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"  // Its successor needs the columns at compile time.
    auto rows = pqxx::stream_from::query(statements, sql);
#pragma GCC diagnostic pop
    while (const auto* fields = rows.read_row()) {
      throw_if_stopped(stop);
      decoder.deliver(*fields);
    }
    rows.complete();
  }

  Timeouts timeouts_;
  Session session_;
};

}  // namespace

std::unique_ptr<Transport> open_transport(const ConnectionSpec& spec, const std::stop_token& stop) {
  return std::make_unique<PostgresTransport>(spec, stop);
}

}  // namespace driftd::postgres
