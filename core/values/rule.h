#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/values/temporal.h"
#include "core/values/tolerance.h"
#include "core/values/value.h"

namespace driftd {

class ZoneShift;

// What the values of a pair of columns mean.
enum class Form : std::uint8_t {
  integer,  // Any exact number, but expected to fit 64 bits.
  decimal,
  float32,
  float64,
  text,
  uuid,
  bytes,
  date,
  timestamp,
  time,
  interval,
  json,
};

// How a key or a hash brings a time to the coarser precision.
enum class Cut : std::uint8_t { truncated, rounded, none };

// The part of a rule that depends on which of the two columns a value comes from.
struct Origin {
  bool array = false;        // An array type, as opposed to text that spells an array.
  bool document = false;     // A JSON type that stands for an array, so JSON's own types count.
  bool bits = false;         // A bit string that stands for a number.
  Form floats = Form::text;  // The type of an array's elements, when they are floats.
  Cut cut = Cut::truncated;
  const ZoneShift* shift = nullptr;         // Brings a timestamp to the zone in which the pair is compared.
  const ZoneShift* offset_shift = nullptr;  // The same for a text that states its offset.

  bool operator==(const Origin&) const = default;
};

// How the values of a pair of columns are compared and hashed.
struct Rule {
  Form form = Form::text;
  bool array = false;                        // Of elements in `form`.
  bool padded = false;                       // Trailing spaces are ignored.
  bool booleans = false;                     // Words such as "true" are numbers.
  bool stray_floats = false;                 // A float in a column of decimals is compared as a float.
  bool stray_numbers = false;                // A number in a column of text is compared as a number.
  bool stray_bytes = false;                  // A blob among other values is not the text or number that it spells.
  bool key = false;                          // Equal values share one canonical text.
  int fraction_digits = kMaxFractionDigits;  // The coarser precision of two times or timestamps.
  int float_digits = 17;

  Form hashed_as = Form::text;       // `form`, or `text` for the canonical text.
  bool hashed_raw = false;           // Hash JSON as it is spelt.
  bool hashed_like_numeric = false;  // Hash numbers as PostgreSQL's numeric and jsonb spell them.
  Origin origin;

  Tolerance tolerance;
  bool hashed_tidied = false;        // The tolerance's rules for texts apply to checksums too.
  const ZoneShift* shift = nullptr;  // The Origin::shift of the one column that has it.

  bool operator==(const Rule&) const = default;
};

// Starts the canonical text of a value that is not of the rule's form. No UTF-8 text has this byte.
inline constexpr char kUnparsed = '\xff';

// Appends the canonical text of a value that is not NULL. Values with the same text are equal.
void append_canonical(const Rule& rule, const Value& value, std::string& out);

// Appends the text that is hashed. Values with the same text are equal. For a key it is the canonical text.
void append_hashed(const Rule& rule, const Value& value, std::string& out);
[[nodiscard]] Moment cut_to_precision(const Rule& rule, Moment moment);

// The one definition of "equal", over canonical texts. `a` comes from the column that the rule belongs to.
[[nodiscard]] bool same_value(const Rule& rule, std::string_view a, std::string_view b);
// Whether values with different canonical texts can be equal.
[[nodiscard]] bool is_tolerant(const Rule& rule);

using Uuid = std::array<char, 16>;
// From its usual text, or from its bytes.
[[nodiscard]] std::optional<Uuid> to_uuid(const Value& value);

}  // namespace driftd
