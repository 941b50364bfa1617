#pragma once

#include <string>
#include <string_view>

#include "core/result.h"

namespace driftd {

inline constexpr std::string_view kCsvHeader =
    "comparison,state,record,kind,key,column,rows,source,target,detail,key_json\n";

// A line for the verdict, so that no result is silent, and one for each finding.
[[nodiscard]] std::string result_csv(const CheckResult& result);

}  // namespace driftd
