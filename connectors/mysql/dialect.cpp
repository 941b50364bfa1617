#include "connectors/mysql/dialect.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <random>

#include "connectors/mysql/spelling.h"
#include "core/values/temporal.h"
#include "core/values/text.h"

namespace driftd::mysql {
namespace {

constexpr std::size_t kLongestNumber = 67;  // 65 digits, a sign and a point.
// Of a transcript. A server with too little room for so many fails the probe, and is not asked in vain.
constexpr int kUsualEntries = 10'000;

// Brought within the years that the server has.
std::string datetime_constant(std::string_view text) {
  constexpr Moment kFirst{-62'167'219'200, 0};
  constexpr Moment kLast{253'402'300'799, 999'999'000};
  const Moment moment = truncated(std::clamp(to_moment(Text{text}).value(), kFirst, kLast), 6);
  std::string spelt;
  append_timestamp(moment, false, spelt);
  if (spelt.ends_with(" BC")) spelt = "0000" + spelt.substr(4, spelt.size() - 7);
  return fmt::format("CAST('{}' AS DATETIME(6))", spelt);
}

class MysqlDialect final : public Dialect, public HashDialect, public TranscriptDialect {
 public:
  MysqlDialect(bool mariadb, KeyScale scale) : mariadb_(mariadb), scale_(std::move(scale)) {}

  // While a statement holds a character of four bytes, other users' reads of information_schema.PROCESSLIST fail.
  [[nodiscard]] std::optional<std::string> text_literal(std::string_view text) const override {
    if (!is_plain_text(text)) return std::nullopt;
    const bool is_basic = std::ranges::all_of(text, [](unsigned char byte) { return byte < 0xF0; });
    return is_basic ? literal(text) : "_utf8mb4 " + bytes_literal(to_hex(text));
  }
  [[nodiscard]] std::string bytes_literal(std::string_view hex) const override { return fmt::format("x'{}'", hex); }
  [[nodiscard]] std::string typed(const std::string& text, const std::string& type) const override {
    const std::string inside = text.substr(1, text.size() - 2);
    if (type == "text") return text;
    if (type == "date" || type.starts_with("timestamp")) return datetime_constant(inside);
    // Against a quoted number, both would be compared as doubles.
    if (type == "number") {
      const bool fits =
          inside.size() <= kLongestNumber && inside.find_first_not_of("-.0123456789") == std::string::npos;
      return fits ? inside : "NULL";
    }
    // In the column's own collation, so that its index serves, and a character that it lacks is no error.
    return fmt::format("CONVERT({} USING {}) COLLATE {}", text, type.substr(0, type.find('_')), type);
  }
  // utf8mb4_bin ignores trailing spaces.
  [[nodiscard]] std::string binary_collated(const std::string& text) const override {
    return fmt::format("({} COLLATE {})", as_text(text), mariadb_ ? "utf8mb4_nopad_bin" : "utf8mb4_0900_bin");
  }
  [[nodiscard]] std::string identifier(std::string_view name) const override { return backticked(name); }
  [[nodiscard]] std::string as_text(const std::string& value) const override {
    return fmt::format("CONVERT({} USING utf8mb4)", value);
  }
  [[nodiscard]] std::string without_trailing_zeros(const std::string& text) const override {
    return fmt::format("TRIM(TRAILING '0' FROM {})", text);
  }
  [[nodiscard]] std::string among_tuples(const std::string& expressions, const std::string& tuples) const override {
    return fmt::format("({}) IN ({})", expressions, tuples);
  }
  [[nodiscard]] std::string slice_condition(const Slice& slice) const override { return scale_.condition(slice); }
  [[nodiscard]] const HashDialect* hashes() const override { return this; }
  [[nodiscard]] const TranscriptDialect* transcripts() const override { return this; }

  [[nodiscard]] std::string text_of(const PlannedColumn& planned) const override { return hashed_text(planned); }
  [[nodiscard]] std::string concatenated(std::span<const std::string> texts) const override {
    return fmt::format("CONCAT({})", fmt::join(texts, ", "));
  }
  // CONV gives text, whose sum would be a double. A row that is too long for CONCAT gets a hash that no other has.
  [[nodiscard]] std::string digest(HashScheme scheme, const std::string& text) const override {
    const std::string hex =
        scheme == HashScheme::md5 ? fmt::format("MD5({})", text) : fmt::format("SHA2({}, 256)", text);
    return fmt::format("COALESCE(CAST(CONV(LEFT({}, 15), 16, 10) AS SIGNED), {})", hex, unmatched_);
  }
  // A zero date cannot be moved, and must not pass for NULL.
  [[nodiscard]] std::string plus_seconds(const std::string& timestamp, const std::string& seconds) const override {
    return fmt::format("COALESCE(TIMESTAMPADD(SECOND, {1}, {0}), {0})", timestamp, seconds);
  }
  // Shifts are unsigned.
  [[nodiscard]] std::string shifted_right(const std::string& integer, int bits) const override {
    return fmt::format("IF({0} < 0, -1 - CAST(~{0} >> {1} AS SIGNED), CAST(COALESCE({0}, 0) >> {1} AS SIGNED))",
                       integer, bits);
  }

  [[nodiscard]] std::string random() const override { return "RAND()"; }
  [[nodiscard]] bool reads_in_key_order() const override { return true; }
  [[nodiscard]] std::string entry(const PlannedColumn& planned) const override { return transcript_entry(planned); }
  // GROUP_CONCAT cuts its result short without an error.
  [[nodiscard]] std::string digest_of_columns(std::span<const std::string> columns) const override {
    std::vector<std::string> digests;
    for (const std::string& column : columns)
      digests.push_back(fmt::format("SHA2(GROUP_CONCAT({} SEPARATOR x'F8'), 256)", column));
    return fmt::format(
        "IF(GREATEST(count(*), {}) * {} < LEAST(@@group_concat_max_len, @@max_allowed_packet), SHA2({}, 256), NULL)",
        kUsualEntries, kLongestEntry, concatenated(digests));
  }

 private:
  bool mariadb_;
  KeyScale scale_;
  std::uint64_t unmatched_ = std::mt19937_64(std::random_device()())() >> 4U;
};

}  // namespace

std::shared_ptr<const Dialect> make_dialect(bool mariadb, KeyScale scale) {
  return std::make_shared<MysqlDialect>(mariadb, std::move(scale));
}

std::string literal(std::string_view text) {
  return boost::algorithm::replace_all_copy(quoted_with('\'', text), "\\", "\\\\");
}

}  // namespace driftd::mysql
