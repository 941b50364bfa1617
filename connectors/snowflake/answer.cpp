#include "connectors/snowflake/answer.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <nlohmann/json.hpp>
#include <numeric>

#include "connectors/snowflake/dialect.h"
#include "core/values/number.h"
#include "core/values/text.h"

namespace driftd::snowflake {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kIncomplete = "391908";
constexpr std::string_view kTimedOut = "000630";
constexpr std::string_view kNoWarehouse = "000606";
constexpr std::size_t kLongestMessage = 400;

[[noreturn]] void cut_off(std::string_view why) {
  throw Error(ErrorKind::query, fmt::format("the result is incomplete: {}", why));
}

std::string text_at(const Json& object, const char* key) {
  const auto found = object.find(key);
  return found != object.end() && found->is_string() ? found->get<std::string>() : "";
}

// Parses a body, and hands each row of its `data` on in place of keeping it.
Json parse_rows(const std::string& body, const std::function<void(const Json&)>& on_row) {
  bool in_data = false;
  const auto keep = [&](int depth, Json::parse_event_t event, Json& parsed) {
    if (depth == 1 && event == Json::parse_event_t::key) in_data = parsed == "data";
    if (!in_data || depth != 2 || event != Json::parse_event_t::array_end) return true;
    on_row(parsed);
    return false;
  };
  Json document = Json::parse(body, keep, false);
  if (!document.is_object()) cut_off("an answer is not whole JSON");
  return document;
}

// Turns cells into values.
class Decoder {
 public:
  Decoder(const Query& query, std::size_t columns) : kinds_(query.kinds), values_(columns), bytes_(columns) {
    kinds_.resize(columns, Kind::text);
  }

  std::span<const Value> decode(const Json& row) {
    if (row.size() != values_.size()) cut_off("a row has the wrong number of values");
    for (std::size_t column = 0; column < values_.size(); ++column) {
      const Json& cell = row[column];
      if (!cell.is_null() && !cell.is_string()) throw Error(ErrorKind::query, "a value is neither a string nor null");
      values_[column] = cell.is_null() ? Value() : value_of(cell.get_ref<const std::string&>(), column);
    }
    return values_;
  }

 private:
  Value value_of(std::string_view text, std::size_t column) {
    const Kind kind = kinds_[column];
    if (kind == Kind::integer || kind == Kind::boolean) {
      if (const auto integer = parse_integer(text)) return *integer;
    } else if (kind == Kind::float64) {
      std::uint64_t bits = 0;
      if (consume(text, kFloatBits) &&
          std::from_chars(text.begin(), text.end(), bits) == std::from_chars_result{text.end(), std::errc{}})
        return std::bit_cast<double>(bits);
    } else if (kind == Kind::bytes) {
      bytes_[column].clear();
      if (append_unhex(text, bytes_[column])) return Bytes{bytes_[column]};
    } else {
      return Text{text};
    }
    throw Error(ErrorKind::schema, "a column's type changed while it was being read");
  }

  std::vector<Kind> kinds_;
  std::vector<Value> values_;
  std::vector<std::string> bytes_;
};

ErrorKind kind_of(int http_status, const Status& status) {
  if (http_status == 408 || status.code == kTimedOut) return ErrorKind::timeout;
  if (http_status == 403 || status.sql_state == "42501") return ErrorKind::permission;
  if (http_status == 429 || http_status >= 500) return ErrorKind::connection;
  if (http_status == 404 || status.code == kNoWarehouse || status.sql_state.starts_with("08")) return ErrorKind::config;
  if (status.code == "000904" || status.code == "002003" || status.code == "002043") return ErrorKind::schema;
  return ErrorKind::query;
}

}  // namespace

Status status_of(const HttpResponse& response) {
  const Json body = Json::parse(
      response.body, [](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) { return depth < 2; }, false);
  return {text_at(body, "statementHandle"), text_at(body, "code"), text_at(body, "sqlState"), text_at(body, "message")};
}

Error failure_of(const HttpResponse& response, const Query& query) {
  Status status = status_of(response);
  const ErrorKind kind = kind_of(response.status, status);
  // Any other message may quote a value that failed to convert, or a key in the statement.
  const bool about_names = kind == ErrorKind::schema || kind == ErrorKind::permission || kind == ErrorKind::config;
  const bool not_compiled =
      query.purpose == Query::Purpose::catalogue && status.message.starts_with("SQL compilation error");
  std::string text = kind == ErrorKind::timeout ? "timeout: Snowflake ended the query" : "Snowflake failed the query";
  if (response.status != 408 && response.status != 422)
    text = fmt::format("Snowflake answered with HTTP status {}", response.status);
  if (!status.code.empty()) text += fmt::format(" (error {})", status.code);
  if ((about_names || not_compiled) && !status.message.empty()) {
    std::ranges::replace(status.message, '\n', ' ');
    text += fmt::format(": {:.{}}", status.message, kLongestMessage);
  } else if (!status.handle.empty()) {
    text += fmt::format("; its query history has the details under the id {}", status.handle);
  }
  if (response.status == 404) text += "; check account and host";
  if (status.code == kNoWarehouse) text += " Set warehouse to one that the role may use";
  return {kind, text};
}

void ResultReader::read_first(const std::string& body) try {
  // The description may follow the rows, and must be known before any is delivered.
  const Json answer = parse_rows(body, [](const Json& /*row*/) {});
  if (text_at(answer, "code") == kIncomplete) cut_off("Snowflake found it too large");
  const Json& description = answer.at("resultSetMetaData");
  for (const Json& partition : description.value("partitionInfo", Json::array()))
    row_counts_.push_back(partition.at("rowCount").get<std::uint64_t>());
  if (row_counts_.empty()) row_counts_.push_back(0);
  if (std::reduce(row_counts_.begin(), row_counts_.end()) != description.at("numRows").get<std::uint64_t>())
    cut_off("its partitions do not add up to its rows");
  for (const Json& column : description.at("rowType")) {
    ++columns_;
    if (query_.on_column) query_.on_column(column.at("name").get<std::string>(), column.dump());
  }
  if (columns_ < query_.kinds.size()) cut_off("it has too few columns");
  if (answer.contains("createdOn"))
    created_ = Instant(std::chrono::milliseconds(answer.at("createdOn").get<std::int64_t>()));
  read_partition(0, body);
} catch (const Json::exception&) {
  cut_off("it lacks its description");
}

void ResultReader::read_partition(std::size_t number, const std::string& body) {
  Decoder decoder(query_, columns_);
  std::uint64_t rows = 0;
  parse_rows(body, [&](const Json& row) {
    ++rows;
    sink_(decoder.decode(row));
  });
  if (rows != row_counts_[number])
    cut_off(fmt::format("partition {} has {} rows in place of {}", number, rows, row_counts_[number]));
}

}  // namespace driftd::snowflake
