#pragma once

#include <string>

#include "connectors/sql/dialect.h"

namespace driftd::mysql {

// HashDialect::text_of, as a binary string, which no collation can touch.
[[nodiscard]] std::string hashed_text(const PlannedColumn& planned);
// With its separator. A stored byte can take three in UTF-8, and each of those two hex digits.
inline constexpr int kLongestEntry = (6 * TranscriptDialect::kLongestShortValue) + 8;

// TranscriptDialect::entry.
[[nodiscard]] std::string transcript_entry(const PlannedColumn& planned);

}  // namespace driftd::mysql
