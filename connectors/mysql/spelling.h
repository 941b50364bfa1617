#pragma once

#include <string>

#include "core/plan/plan.h"

namespace driftd::mysql {

// HashDialect::text_of, as a binary string, which no collation can touch.
[[nodiscard]] std::string hashed_text(const PlannedColumn& planned);
// TranscriptDialect::entry.
[[nodiscard]] std::string transcript_entry(const PlannedColumn& planned);

}  // namespace driftd::mysql
