#include "connectors/mysql/decoder.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "core/values/number.h"

namespace driftd::mysql {
namespace {

constexpr unsigned kBinaryCharset = 63;
constexpr unsigned kMostFractionDigits = 6;
constexpr int kVectorType = 242;

// MariaDB sends JSON, UUID and INET6 as text, and says so beside it.
std::string extended_type(const MYSQL_FIELD& field) {
  for (const auto attribute : {MARIADB_FIELD_ATTR_FORMAT_NAME, MARIADB_FIELD_ATTR_DATA_TYPE_NAME}) {
    MARIADB_CONST_STRING name{};
    if (mariadb_field_attr(&name, &field, attribute) == 0 && name.length > 0) return {name.str, name.length};
  }
  return "";
}

std::string string_type(const MYSQL_FIELD& field) {
  if (std::string name = extended_type(field); !name.empty()) return name;
  if ((field.flags & (ENUM_FLAG | SET_FLAG)) != 0) return "enum";
  if (field.charsetnr == kBinaryCharset) return "blob";
  return field.type == MYSQL_TYPE_STRING ? "char" : "text";
}

// Its length counts the sign and the point.
std::string decimal_type(const MYSQL_FIELD& field) {
  const unsigned long marks = ((field.flags & UNSIGNED_FLAG) == 0 ? 1 : 0) + (field.decimals > 0 ? 1 : 0);
  return fmt::format("decimal({},{})", field.length - std::min(marks, field.length), field.decimals);
}

std::string type_of(const MYSQL_FIELD& field) {
  const unsigned digits = std::min(field.decimals, kMostFractionDigits);
  switch (static_cast<int>(field.type)) {
    case MYSQL_TYPE_TINY:
      return field.length == 1 ? "boolean" : "int";
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
      return "int";
    case MYSQL_TYPE_LONGLONG:
      return (field.flags & UNSIGNED_FLAG) != 0 ? "bigint unsigned" : "bigint";
    case MYSQL_TYPE_YEAR:
      return "year";
    case MYSQL_TYPE_NEWDECIMAL:
      return decimal_type(field);
    case MYSQL_TYPE_FLOAT:
      return "float";
    case MYSQL_TYPE_DOUBLE:
      return "double";
    case MYSQL_TYPE_BIT:
      return fmt::format("bit({})", field.length);
    case MYSQL_TYPE_DATE:
      return "date";
    case MYSQL_TYPE_DATETIME:
      return fmt::format("datetime({})", digits);
    case MYSQL_TYPE_TIMESTAMP:
      return fmt::format("timestamp({})", digits);
    case MYSQL_TYPE_TIME:
      return fmt::format("time({})", digits);
    case MYSQL_TYPE_JSON:
      return "json";
    case MYSQL_TYPE_GEOMETRY:
      return "geometry";
    case kVectorType:
      return "vector";
    case MYSQL_TYPE_NULL:
      return "null";
    default:
      return string_type(field);
  }
}

// A zero date, or a time beyond a day, is compared as its text. That must not depend on the column's precision.
std::string_view without_idle_fraction(std::string_view text) {
  if (text.find('.') == std::string_view::npos) return text;
  text = text.substr(0, text.find_last_not_of('0') + 1);
  return text.substr(0, text.find_last_not_of('.') + 1);
}

Value decode(std::string_view text, Kind kind) {
  switch (kind) {
    case Kind::integer:
    case Kind::boolean:
      if (const auto integer = parse_integer(text)) return *integer;
      break;
    case Kind::float32:
    case Kind::float64:
      if (const auto real = to_float(Text{text}, kind == Kind::float32)) return *real;
      break;
    case Kind::bytes:
      return Bytes{text};
    case Kind::timestamp:
    case Kind::time:
      return Text{without_idle_fraction(text)};
    default:
      return Text{text};
  }
  throw Error(ErrorKind::schema, "a column's type changed while it was being read");
}

}  // namespace

Decoder::Decoder(const Query& query, MYSQL_RES& result, const ValueSink& sink)
    : result_(result),
      sink_(sink),
      fields_(mysql_fetch_fields(&result), mysql_num_fields(&result)),
      kinds_(query.kinds),
      values_(fields_.size()) {
  kinds_.resize(fields_.size(), Kind::text);
  if (!query.on_column) return;
  for (const MYSQL_FIELD& field : fields_) query.on_column(field.name, type_of(field));
}

bool Decoder::deliver_row() {
  char* const* cells = mysql_fetch_row(&result_);
  if (cells == nullptr) return false;
  const unsigned long* lengths = mysql_fetch_lengths(&result_);
  for (std::size_t column = 0; column < values_.size(); ++column)
    values_[column] = cells[column] == nullptr ? Value() : decode({cells[column], lengths[column]}, kinds_[column]);
  sink_(values_);
  return true;
}

}  // namespace driftd::mysql
