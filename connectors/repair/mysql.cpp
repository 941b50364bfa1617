#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "connectors/mysql/dialect.h"
#include "connectors/mysql/engine.h"
#include "connectors/repair/spelling.h"
#include "core/values/number.h"
#include "core/values/text.h"

namespace driftd::repair {
namespace {

// A COLUMN_TYPE, such as decimal(10,2) unsigned.
struct Declared {
  explicit Declared(const std::string& type) : name(type.substr(0, type.find_first_of("( "))) {
    if (const auto open = type.find('('); open != std::string::npos)
      arguments = type.substr(open + 1, type.rfind(')') - open - 1);
    is_unsigned = type.find("unsigned", type.rfind(')') + 1) != std::string::npos;
  }

  std::string name;
  std::string arguments;
  bool is_unsigned = false;
};

std::string only_if(const std::string& condition, const std::string& value) {
  return fmt::format("IF({}, {}, NULL)", condition, value);
}

std::string stored_integer(const Declared& type, const std::string& value) {
  static const std::map<std::string, int> widths{
      {"tinyint", 8}, {"smallint", 16}, {"mediumint", 24}, {"int", 32}, {"bigint", 64}};
  if (type.name == "year") return only_if(fmt::format("{0} = 0 OR {0} BETWEEN 1901 AND 2155", value), value);
  const bool is_unsigned = type.is_unsigned || type.name == "bit";
  const Int128 count = Int128{1} << (type.name == "bit" ? std::stoi(type.arguments) : widths.at(type.name));
  const Int128 least = is_unsigned ? 0 : -count / 2;
  return only_if(fmt::format("{} BETWEEN {} AND {}", value, least, least + count - 1),
                 fmt::format("CAST({} AS {})", value, is_unsigned ? "UNSIGNED" : "SIGNED"));
}

std::string stored_fraction(const Declared& type, std::string value) {
  if (type.is_unsigned) value = only_if(value + " >= 0", value);
  if (type.name == "decimal") return fmt::format("CAST({} AS DECIMAL({}))", value, type.arguments);
  if (const auto comma = type.arguments.find(','); comma != std::string::npos)
    value = fmt::format("ROUND({}, {})", value, type.arguments.substr(comma + 1));
  return fmt::format("CAST({} AS {})", value, type.name);
}

std::string stored_time(const Declared& type, const std::string& value) {
  if (type.name == "date") return fmt::format("CAST({} AS DATE)", value);
  std::string cast = fmt::format("CAST({} AS {}({}))", value, type.name == "time" ? "TIME" : "DATETIME",
                                 type.arguments.empty() ? "0" : type.arguments);
  if (type.name != "timestamp") return cast;
  return only_if(fmt::format("{0} BETWEEN '1970-01-01 00:00:01' AND '2038-01-19 03:14:07.999999' OR {1} LIKE "
                             "'0000-00-00%'",
                             cast, value),
                 cast);
}

// `detail` is the character set, a space, and the greatest length in bytes.
std::string stored_string(const Declared& type, const std::string& detail, const std::string& value) {
  const bool several_labels = type.name == "set" && (value == "''" || value.find(',') != std::string::npos);
  if (several_labels) return value;
  if (type.name == "enum" || type.name == "set")
    return fmt::format("ELT(FIELD(CAST({0} AS BINARY), {1}), {1})", value, type.arguments);
  if (type.name == "binary") return fmt::format("CAST({} AS BINARY({}))", value, type.arguments);
  const auto space = detail.find(' ');
  if (space == std::string::npos) return value;
  const std::string converted = fmt::format("CONVERT({} USING {})", value, detail.substr(0, space));
  return only_if(type.name.ends_with("char") ? fmt::format("CHAR_LENGTH({}) <= {}", converted, type.arguments)
                                             : fmt::format("LENGTH({}) <= {}", converted, detail.substr(space + 1)),
                 converted);
}

class MysqlSpelling final : public Spelling {
 public:
  explicit MysqlSpelling(const mysql::Table& table) : Spelling(table), described_(table) {}

  [[nodiscard]] Questions questions() const override {
    const std::string schema = mysql::literal(described_.schema);
    const std::string name = mysql::literal(described_.name);
    const std::string about = fmt::format("TABLE_SCHEMA = {} AND TABLE_NAME = {}", schema, name);
    return {.obstacles = fmt::format(
                "SELECT IF(t.ENGINE IS NULL, 'is a view', CONCAT('is in ', t.ENGINE, ', which has no transactions')) "
                "FROM information_schema.TABLES t LEFT JOIN information_schema.ENGINES e ON e.ENGINE = t.ENGINE "
                "WHERE {} AND NOT (e.TRANSACTIONS <=> 'YES')",
                about),
            .columns = fmt::format(
                "SELECT COLUMN_NAME, IS_NULLABLE = 'YES', COLUMN_DEFAULT IS NOT NULL OR EXTRA LIKE '%auto_increment%', "
                "COALESCE(GENERATION_EXPRESSION, '') <> '', 0, EXTRA LIKE '%on update%', "
                "CONCAT(COALESCE(CHARACTER_SET_NAME, 'binary'), ' ', CHARACTER_OCTET_LENGTH) "
                "FROM information_schema.COLUMNS WHERE {}",
                about),
            .unique = fmt::format(
                "SELECT INDEX_NAME, COLUMN_NAME FROM information_schema.STATISTICS WHERE {} AND NON_UNIQUE = 0", about),
            .cascades = fmt::format("SELECT TABLE_NAME FROM information_schema.REFERENTIAL_CONSTRAINTS WHERE "
                                    "UNIQUE_CONSTRAINT_SCHEMA = {} AND REFERENCED_TABLE_NAME = {} AND "
                                    "DELETE_RULE NOT IN ('RESTRICT', 'NO ACTION')",
                                    schema, name)};
  }

  // The settings outlast the transaction, so they are put back.
  [[nodiscard]] Phrases phrases() const override {
    return {.opening =
                "SET NAMES utf8mb4;\nSET @driftd_mode = @@sql_mode, @driftd_zone = @@time_zone;\n"
                "SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES', time_zone = '+00:00';\n"
                "START TRANSACTION;\n",
            .closing = "COMMIT;\nSET sql_mode = @driftd_mode, time_zone = @driftd_zone;\n",
            .no_table = " FROM DUAL"};
  }

  // CAST knows few of the types that a column can have.
  [[nodiscard]] std::string as_stored(const Column& column, const std::string& detail,
                                      const std::string& constant) const override {
    const Declared type(column.type);
    if (constant == "NULL") return constant;
    if (column.bits || column.whole) return stored_integer(type, constant);
    switch (column.kind) {
      case Kind::boolean:
      case Kind::integer:
        return stored_integer(type, constant);
      case Kind::decimal:
      case Kind::float32:
      case Kind::float64:
        return stored_fraction(type, constant);
      case Kind::date:
      case Kind::timestamp:
      case Kind::time:
        return stored_time(type, constant);
      case Kind::json:
        return described_.mariadb ? only_if(fmt::format("JSON_VALID({})", constant), constant)
                                  : fmt::format("CAST({} AS JSON)", constant);
      default:
        return stored_string(type, detail, constant);
    }
  }

  // Each value is hashed by itself, since a long CONCAT is NULL.
  [[nodiscard]] std::vector<Column> witnesses() const override {
    std::vector<std::string> digests;
    for (const Column& column : table().info.columns)
      digests.push_back(fmt::format("IFNULL(SHA2({}, 256), '')", column.expression));
    return {{.expression = fmt::format("SHA2(CONCAT_WS(',', {}), 256)", fmt::join(digests, ", ")), .kind = Kind::text}};
  }

  [[nodiscard]] std::optional<std::string> some_of(const std::string& match, std::size_t count) const override {
    return fmt::format("{} LIMIT {}", match, count);
  }

 private:
  [[nodiscard]] std::optional<std::string> text(const Column& column, std::string_view text) const override {
    constexpr std::array kNumbers{Kind::boolean, Kind::integer, Kind::decimal, Kind::float32, Kind::float64};
    if (column.bits || std::ranges::count(kNumbers, column.kind) > 0) {
      std::string digits;
      if (const auto number = column.bits ? bits_as_number(text) : parse_decimal(text);
          number && number->kind == Decimal::Class::finite) {
        append_decimal(*number, digits);
      }
      return digits.empty() ? std::nullopt : std::optional(digits);
    }
    if (is_printable(text) && text.find('\\') == std::string_view::npos) return quoted_with('\'', text);
    return is_utf8(text) ? std::optional(fmt::format("_utf8mb4 x'{}'", to_hex(text))) : std::nullopt;
  }

  // A FLOAT equals only the double that it widens to.
  [[nodiscard]] std::optional<std::string> real(const Column& /*column*/, double number) const override {
    if (!std::isfinite(number)) return std::nullopt;
    const std::string spelt = fmt::to_string(number);
    return spelt.find('e') == std::string::npos ? spelt + "e0" : spelt;
  }

  static std::optional<Decimal> bits_as_number(std::string_view bits) {
    const auto number = parse_bits(bits);
    return number ? to_decimal(Scaled{*number, 0}) : std::nullopt;
  }

  const mysql::Table& described_;
};

}  // namespace

std::unique_ptr<Spelling> mysql_spelling(const SqlTable& table) {
  return std::make_unique<MysqlSpelling>(dynamic_cast<const mysql::Table&>(table));
}

}  // namespace driftd::repair
