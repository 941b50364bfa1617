#include "tests/conformance/random_tables.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

namespace driftd {

std::string RandomValues::digits(std::uint64_t count, std::string_view alphabet) {
  std::string text;
  while (text.size() < count) text += one_of(alphabet);
  return text;
}

std::string RandomValues::number(std::uint64_t most_digits, std::uint64_t most_decimals) {
  if (below(12) == 0) return "0";
  std::string text = below(3) == 0 ? "-" : "";
  const bool fraction = most_decimals > 0 && below(3) > 0;
  text += fraction && below(4) == 0 ? "0" : digits(1, "123456789") + digits(below(most_digits), "00123456789");
  return fraction ? text + "." + digits(below(most_decimals)) + digits(1, "123456789") : text;
}

std::string RandomValues::text() {
  constexpr std::array kPieces{"a",  "A", "b", " ",  "|", "\\", "\\N",  "'", "\"", "\t",
                               "\n", "é", "É", "😀", "%", "0",  "null", "?", "$1"};
  std::string text;
  for (auto count = below(9); count > 0; --count) text += one_of(kPieces);
  return text;
}

std::string RandomValues::date() {
  const auto year = below(4) == 0 ? 1 + below(9998) : 1960 + below(80);
  const auto month = 1 + below(12);
  return fmt::format("{:04}-{:02}-{:02}", year, month, 1 + below(28));
}

std::string RandomValues::time() {
  const auto seconds = below(86'400);
  return fmt::format("{:02}:{:02}:{:02}{}", seconds / 3600, seconds / 60 % 60, seconds % 60,
                     below(2) == 0 ? "" : "." + digits(5) + digits(1, "123456789"));
}

std::string RandomValues::value(Type type) {
  constexpr std::string_view kHex = "0123456789abcdef";
  switch (type) {
    case Type::integer:
      return below(20) == 0 ? one_of(std::array{"9223372036854775807", "-9223372036854775808", "4294967297"})
                            : number(18, 0);
    case Type::big_decimal:
      return number(38, 0);
    case Type::money:
      return number(11, 3);
    case Type::real: {
      const auto mantissa = static_cast<double>(below(1U << 20U)) - 99'999.5;
      return fmt::to_string(std::ldexp(mantissa, static_cast<int>(below(60)) - 20));
    }
    case Type::boolean:
      return digits(1, "01");
    case Type::text:
    case Type::collated_text:
      return text();
    case Type::uuid: {
      std::string uuid = digits(36, kHex);
      for (const std::size_t hyphen : {8U, 13U, 18U, 23U}) uuid[hyphen] = '-';
      return uuid;
    }
    case Type::bytes:
      return digits(2 * below(15), kHex);
    case Type::date:
      return date();
    case Type::timestamp:
    case Type::instant: {
      const std::string day = date();
      return day + "T" + time() + (type == Type::instant ? "+00:00" : "");
    }
    case Type::time:
      return time();
    case Type::interval: {
      const auto months = static_cast<int>(below(60)) - 30;
      const auto days = static_cast<int>(below(9)) - 4;
      return fmt::format("{} months {} days {}", months, days, time());
    }
    case Type::json: {
      const std::string amount = number(9, 3);
      return fmt::format(R"({{"b": [{}, null], "aa": {{"x": "{}é\n"}}}})", amount, digits(3, kHex));
    }
  }
  return {};
}

}  // namespace driftd
