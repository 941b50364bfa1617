#include "core/scan/row_hash.h"

#include <fmt/format.h>

#include <boost/container/small_vector.hpp>
#include <boost/endian/conversion.hpp>
#include <cmath>
#include <cstring>
#include <limits>
#include <optional>

#include "core/scan/lookup3.h"
#include "core/scan/xxh3.h"
#include "core/values/number.h"
#include "core/values/text.h"

namespace driftd {
namespace {

constexpr std::int64_t kSecondsTo2000 = 946'684'800;  // PostgreSQL's epoch.

template <typename Hash, typename Plain>
std::uint64_t hash_bytes_of(Plain plain, std::uint64_t seed) {
  const auto bytes = std::bit_cast<std::array<char, sizeof plain>>(plain);
  return Hash::hash(std::string_view(bytes.data(), bytes.size()), seed);
}

// PostgreSQL hashes a number's digits in groups of four, without zero groups at either end, and XORs the weight of
// the first. Mixing that with the sign makes it safe.
template <typename Hash>
std::uint64_t signed_term(bool negative, std::uint64_t hash_of_groups, std::int64_t weight) {
  return Hash::hash(negative ? -1 : 1, hash_of_groups ^ static_cast<std::uint64_t>(weight));
}

template <typename Hash>
std::uint64_t term_of_zero(std::uint64_t seed) {
  return Hash::hash(0, seed - 1);
}

constexpr std::array<std::uint16_t, 4> kPlaceValues{1, 10, 100, 1000};

template <typename Hash>
std::uint64_t decimal_term(const Decimal& number, std::uint64_t seed) {
  if (number.kind == Decimal::Class::nan) return Hash::hash(1, seed);
  if (number.kind == Decimal::Class::infinite) return Hash::hash(number.negative ? -1 : 2, seed);
  std::int64_t place = std::ssize(number.digits) + number.exponent - 1;
  const std::int64_t weight = floor_divide(place, 4);
  boost::container::small_vector<std::uint16_t, 16> groups(1);
  for (const char digit : number.digits) {
    const auto within = static_cast<std::size_t>(place--) % 4;
    groups.back() += static_cast<std::uint16_t>((digit - '0') * kPlaceValues[within]);
    if (within == 0) groups.emplace_back(0);
  }
  while (!groups.empty() && groups.back() == 0) groups.pop_back();
  if (groups.empty()) return term_of_zero<Hash>(seed);
  const void* start = groups.data();
  const std::string_view bytes(static_cast<const char*>(start), groups.size() * sizeof groups.front());
  return signed_term<Hash>(number.negative, Hash::hash(bytes, seed), weight);
}

// Only of up to 16 characters that are a sign, digits and a point.
std::optional<Scaled> plain_amount(std::string_view text) {
  const bool negative = consume_minus(text);
  if (text.empty() || text.size() > 16 || text.front() == '.' || text.back() == '.') return std::nullopt;
  std::int64_t units = 0;
  int scale = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (is_digit(text[at])) {
      units = (units * 10) + (text[at] - '0');
    } else if (text[at] == '.' && scale == 0) {
      scale = static_cast<int>(text.size() - at - 1);
    } else {
      return std::nullopt;
    }
  }
  return Scaled{negative ? -units : units, scale};
}

// The same term for an ordinary amount, whose four groups fit one word.
template <typename Hash>
std::optional<std::uint64_t> small_decimal_term(const Scaled* number, std::uint64_t seed) {
  constexpr std::int64_t kLimit = 10'000'000'000'000'000;
  if (number == nullptr || number->units >= kLimit || number->units <= -kLimit) return std::nullopt;
  const auto units = static_cast<std::int64_t>(number->units);
  if (units == 0) return term_of_zero<Hash>(seed);
  const int fraction_groups = (number->scale + 3) / 4;
  const auto digits = static_cast<std::uint64_t>(std::abs(units)) *
                      kPlaceValues[static_cast<std::size_t>((4 * fraction_groups) - number->scale)];
  if (digits >= kLimit) return std::nullopt;
  const auto two_groups = [](std::uint64_t eight) { return (eight / 10'000) | ((eight % 10'000) << 16U); };
  std::uint64_t groups = two_groups(digits / 100'000'000) | (two_groups(digits % 100'000'000) << 32U);
  const int leading = std::countr_zero(groups) / 16;
  groups >>= static_cast<unsigned>(16 * leading);
  const auto size = static_cast<std::size_t>(std::bit_width(groups) + 15) / 16 * 2;
  return signed_term<Hash>(units < 0, Hash::hash(groups, size, seed), 3 - leading - fraction_groups);
}

// The bits of a value that is hashed as a float, with one zero and one NaN.
std::optional<std::uint64_t> float_bits(const Rule& rule, const Value& value) {
  if (rule.hashed_as != Form::float32 && rule.hashed_as != Form::float64) return std::nullopt;
  const auto number = rule.origin.bits ? std::nullopt : to_float(value, rule.form == Form::float32);
  if (!number) return std::nullopt;
  return std::bit_cast<std::uint64_t>(std::isnan(*number) ? std::numeric_limits<double>::quiet_NaN() : *number + 0.0);
}

// The wire form of a count since 2000, whose extremes are the infinite dates.
template <typename Hash, typename Count>
std::optional<std::uint64_t> moment_term(Moment moment, Int128 count, std::uint64_t seed) {
  using Limits = std::numeric_limits<Count>;
  if (!moment.finite()) {
    count = moment.seconds > 0 ? Limits::max() : Limits::min();
  } else if (count >= Limits::max() || count <= Limits::min()) {
    return std::nullopt;
  }
  return hash_bytes_of<Hash>(boost::endian::native_to_big(static_cast<Count>(count)), seed);
}

template <typename Hash>
std::optional<std::uint64_t> temporal_term(const Rule& rule, const Value& value, std::uint64_t seed) {
  const auto* direct = std::get_if<Moment>(&value);
  const auto exact = direct != nullptr ? std::optional(*direct) : to_moment(value);
  if (!exact) return std::nullopt;
  const Moment moment = rule.fraction_digits < kMaxFractionDigits ? cut_to_precision(rule, *exact) : *exact;
  const std::int64_t seconds = moment.finite() ? moment.seconds - kSecondsTo2000 : 0;
  if (rule.form == Form::date) {
    if (moment.nanos != 0 || seconds % kSecondsPerDay != 0) return std::nullopt;
    return moment_term<Hash, std::int32_t>(moment, seconds / kSecondsPerDay, seed);
  }
  if (moment.nanos % 1000 != 0) return std::nullopt;
  return moment_term<Hash, std::int64_t>(moment, (Int128{seconds} * 1'000'000) + (moment.nanos / 1000), seed);
}

}  // namespace

ColumnSeeds Hashing::seeds_of(std::size_t column) const {
  const auto index = static_cast<std::int32_t>(column);
  // Salts are positive, and differ for each column.
  const auto first_salt = static_cast<std::int32_t>(Lookup3::hash(-1, seed) >> 34U) + 2;
  return {Lookup3::hash(2 * index, seed), Lookup3::hash((2 * index) + 1, seed), first_salt + index};
}

RowHasher::RowHasher(const SidePlan& plan, Hashing hashing)
    : plan_(plan), hashing_(hashing), row_salt_(hashing.row_salt()) {
  for (std::size_t column = 0; column < plan.columns.size(); ++column) seeds_.push_back(hashing.seeds_of(column));
}

std::uint64_t RowHasher::key_hash(std::span<const Value> values) {
  if (hashing_.scheme != HashScheme::native) return portable_hash(values.first(plan_.key_size));
  RowHashes terms;
  add_terms(values, 0, plan_.key_size, {&terms, 1});
  return terms.row;
}

std::uint64_t RowHasher::row_hash(std::span<const Value> values, std::uint64_t key_hash) {
  if (hashing_.scheme != HashScheme::native) return portable_hash(values);
  RowHashes terms{.row = key_hash};
  add_terms(values, plan_.key_size, values.size(), {&terms, 1});
  return mixed(terms.row);
}

std::span<const RowHashes> RowHasher::hash_rows(std::span<const Value> rows, std::size_t width) {
  hashes_.assign(rows.size() / width, {});
  if (hashing_.scheme != HashScheme::native) {
    for (RowHashes& hashes : hashes_) {
      hashes = {key_hash(rows), portable_hash(rows.first(plan_.columns.size()))};
      rows = rows.subspan(width);
    }
    return hashes_;
  }
  add_terms(rows, 0, plan_.key_size, hashes_);
  for (RowHashes& hashes : hashes_) hashes.key = hashes.row;
  add_terms(rows, plan_.key_size, plan_.columns.size(), hashes_);
  for (RowHashes& hashes : hashes_) hashes.row = mixed(hashes.row);
  return hashes_;
}

std::string_view RowHasher::hashed_text(const Rule& rule, const Value& value) {
  const auto* text = std::get_if<Text>(&value);
  const bool plain = rule.form == Form::text && !rule.array;
  if (text != nullptr && (plain || rule.hashed_raw)) return rule.padded ? without_padding(text->data) : text->data;
  scratch_.clear();
  append_hashed(rule, value, scratch_);
  return scratch_;
}

template <typename Hash, Form kForm>
std::uint64_t RowHasher::native_term(const Rule& rule, const Value& value, const ColumnSeeds& seeds) {
  if constexpr (kForm == Form::integer) {
    const auto* direct = std::get_if<std::int64_t>(&value);
    const auto number = direct != nullptr ? *direct : parse_integer(hashed_text(rule, value));
    if (number) return Hash::hash(seeds.salt, static_cast<std::uint64_t>(*number));
  } else if constexpr (kForm == Form::decimal) {
    const auto* text = rule.key || rule.origin.bits ? nullptr : std::get_if<Text>(&value);
    const auto spelt = text != nullptr ? plain_amount(text->data) : std::nullopt;
    if (const auto term = small_decimal_term<Hash>(spelt ? &*spelt : std::get_if<Scaled>(&value), seeds.seed))
      return *term;
    auto number = rule.key || rule.origin.bits ? std::nullopt : to_decimal(value);
    if (!number) number = parse_decimal(hashed_text(rule, value));  // The rule has a say in what it means.
    if (number) return decimal_term<Hash>(*number, seeds.seed);
  } else if constexpr (kForm == Form::float64) {
    if (const auto bits = float_bits(rule, value))
      return *bits == 0 ? seeds.seed : hash_bytes_of<Hash>(*bits, seeds.seed);
  } else if constexpr (kForm == Form::uuid) {
    const auto uuid = rule.padded ? to_uuid(Text{hashed_text(rule, value)}) : to_uuid(value);
    if (uuid) return hash_bytes_of<Hash>(*uuid, seeds.seed);
  } else if constexpr (kForm == Form::bytes) {
    if (const auto* bytes = std::get_if<Bytes>(&value)) return Hash::hash(bytes->data, seeds.seed);
    // A number is not the blob that spells it.
    if (!rule.stray_bytes || std::holds_alternative<Text>(value))
      return Hash::hash(hashed_text({.form = Form::text, .padded = rule.padded}, value), seeds.seed);
  } else if constexpr (kForm == Form::timestamp) {
    if (const auto term = temporal_term<Hash>(rule, value, seeds.seed)) return *term;
  }
  // No server can hold a value that is not of the hashed type, so that takes a seed that none uses.
  return Hash::hash(hashed_text(rule, value), kForm == Form::text ? seeds.seed : ~seeds.seed);
}

// A loop for each form lets the processor work on several rows at once.
template <typename Hash, Form kForm>
[[gnu::flatten]] void RowHasher::add_column(std::span<const Value> rows, std::size_t column,
                                            std::span<RowHashes> hashes) {
  const Rule& rule = plan_.columns[column].rule;
  const ColumnSeeds seeds = seeds_[column];
  const std::size_t width = hashes.size() > 1 ? rows.size() / hashes.size() : 0;
  for (std::size_t row = 0; row < hashes.size(); ++row) {
    const Value& value = rows[(row * width) + column];
    hashes[row].row ^= is_null(value) ? seeds.null : native_term<Hash, kForm>(rule, value, seeds);
  }
}

template <typename Hash>
void RowHasher::add_terms_by(std::span<const Value> rows, std::size_t first, std::size_t end,
                             std::span<RowHashes> hashes) {
  for (std::size_t column = first; column < end; ++column) {
    const Form form = plan_.columns[column].rule.hashed_as;
    if (form == Form::integer) {
      add_column<Hash, Form::integer>(rows, column, hashes);
    } else if (form == Form::decimal) {
      add_column<Hash, Form::decimal>(rows, column, hashes);
    } else if (form == Form::float32 || form == Form::float64) {
      add_column<Hash, Form::float64>(rows, column, hashes);
    } else if (form == Form::uuid) {
      add_column<Hash, Form::uuid>(rows, column, hashes);
    } else if (form == Form::bytes) {
      add_column<Hash, Form::bytes>(rows, column, hashes);
    } else if (form == Form::date || form == Form::timestamp) {
      add_column<Hash, Form::timestamp>(rows, column, hashes);
    } else {
      add_column<Hash, Form::text>(rows, column, hashes);
    }
  }
}

void RowHasher::add_terms(std::span<const Value> rows, std::size_t first, std::size_t end,
                          std::span<RowHashes> hashes) {
  hashing_.only_here ? add_terms_by<Xxh3>(rows, first, end, hashes) : add_terms_by<Lookup3>(rows, first, end, hashes);
}

inline std::uint64_t RowHasher::mixed(std::uint64_t terms) const {
  return hashing_.only_here ? Xxh3::hash(row_salt_, terms) : Lookup3::hash(row_salt_, terms);
}

std::uint64_t RowHasher::portable_hash(std::span<const Value> values) {
  row_text_ = std::to_string(hashing_.seed);
  for (std::size_t column = 0; column < values.size(); ++column) {
    row_text_ += '|';
    if (is_null(values[column])) {
      row_text_ += "\\N";
      continue;
    }
    if (const auto bits = float_bits(plan_.columns[column].rule, values[column])) {
      row_text_ += fmt::format("{:016x}", *bits);
      continue;
    }
    for (const char c : hashed_text(plan_.columns[column].rule, values[column])) {
      if (c == '\\' || c == '|') row_text_ += '\\';
      row_text_ += c;
    }
  }
  const std::string digest = hashing_.scheme == HashScheme::md5 ? md5(row_text_) : sha256(row_text_);
  std::uint64_t leading = 0;
  std::memcpy(&leading, digest.data(), sizeof leading);
  return boost::endian::big_to_native(leading) >> 4U;
}

}  // namespace driftd
