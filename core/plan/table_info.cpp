#include "core/plan/table_info.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "core/values/text.h"

namespace driftd {

std::optional<std::size_t> find_name(const std::vector<std::string>& names, const std::string& wanted) {
  if (const auto exact = std::ranges::find(names, wanted); exact != names.end()) return exact - names.begin();
  std::optional<std::size_t> found;
  for (std::size_t index = 0; index < names.size(); ++index) {
    const std::string& name = names[index];
    if (is_ascii(name) || is_ascii(wanted) ? !same_ignoring_case(name, wanted)
                                           : case_folded(name) != case_folded(wanted))
      continue;
    if (found) {
      throw Error(ErrorKind::schema,
                  fmt::format("the name '{}' is ambiguous: it could mean '{}' or '{}'", wanted, names[*found], name));
    }
    found = index;
  }
  return found;
}

}  // namespace driftd
