#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/clock.h"

namespace driftd {

enum class Kind : std::uint8_t {
  boolean,
  integer,  // Fits 64 signed bits.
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
  untyped,  // Each value has its own type.
  unknown,  // Read as text.
};

struct Column {
  std::string name;
  std::string type;  // As the engine names it.
  // How the engine reads it, and the type that this gives. Core never looks inside.
  std::string expression;
  std::string expression_type;
  std::string json_expression;  // Reads a record as a document, for a counterpart that is one.
  // Set where NULL may stand for empty text too, as an empty CSV cell does. It reads NULL as that.
  std::string filled_expression;
  Kind kind = Kind::unknown;
  bool array = false;                  // Of elements of that kind.
  bool padded = false;                 // CHAR(n).
  bool zoned = false;                  // A time or timestamp with a zone.
  bool loose = false;                  // It may hold values of other kinds.
  bool unconverted = false;            // Loose, and it does not even convert the values that would fit its kind.
  bool normalised = false;             // JSON that the engine respells.
  bool bounded = false;                // A decimal that cannot be infinite.
  bool whole = false;                  // A decimal that is an integer type too wide for Kind::integer.
  bool json_field = false;             // Of JSON records. Two such are compared by `json_expression`.
  bool bits = false;                   // A bit string.
  bool rounds = false;                 // It rounds a finer timestamp that is stored in it.
  bool indexed = false;                // A range of its values is found without a scan.
  bool irregular = false;              // A date or timestamp that may be no day of the calendar, such as 0000-00-00.
  bool hides_bits = false;             // A float whose bits the server cannot spell, so both sides hash its text.
  bool own_spelling = false;           // JSON whose text in the server matches only that of its like.
  std::optional<int> fraction_digits;  // The declared precision of a time or timestamp.
  std::optional<bool> nullable;        // Unset where the engine does not say, as for a view or a file.

  bool operator==(const Column&) const = default;
};

// How a table's storage can be read in slices. A row that is not written keeps its position within a generation.
struct Extent {
  std::int64_t positions = 0;    // They count from zero. None: the table is read by one statement.
  std::int64_t first_slice = 0;  // Positions that are certainly quick to read.
  std::string generation;
  bool fragile = false;                  // Any write ends the generation, so it suits only a check that never pauses.
  std::vector<std::int64_t> block_ends;  // Optional, rising. A block that two slices share is decoded twice.
  std::optional<Column> position;        // Optional. It reads a row's position, which no other row has.
  std::size_t most_scattered = 0;        // Of a fragile extent: the small slices that cost less than one scan.
};

struct TableInfo {
  std::string name;
  std::string identity;  // The same for one table, by whatever route it is reached.
  std::string location;  // The database. Unlike `identity` it outlasts a restart, a failover and a replaced file.
  std::vector<Column> columns;
  std::optional<Column> absent_column;  // Stands for any name that it lacks, where records may leave out their NULLs.
  std::vector<std::string> primary_key;
  std::vector<std::vector<std::string>> unique_keys;  // Enforced for every row, so on columns that are never NULL.
  std::optional<std::uint64_t> estimated_rows;
  std::uint64_t estimated_bytes = 0;  // Zero where the engine does not say.
  Extent extent;
  std::size_t parallelism = 1;     // Slices that may be read at once.
  bool is_server = false;          // Its rows are better hashed where they are.
  bool bills_queries = false;      // Another scan costs more than reading many rows.
  bool lacks_native_hash = false;  // So the other side need not be probed for it.
  bool absent = false;             // It stands in for a table that does not exist.
  Duration clock_offset{};         // The engine's clock less ours.
  std::string timezone;            // Of its timestamps without a zone. Empty: UTC.
  std::string filter;              // The engine's condition for the rows that count. Core never looks inside.
};

// The one item whose name matches exactly or, failing that, ignoring case. Throws Error when several match.
[[nodiscard]] std::optional<std::size_t> find_name(const std::vector<std::string>& names, const std::string& wanted);

}  // namespace driftd
