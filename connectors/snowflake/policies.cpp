#include "connectors/snowflake/policies.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/snowflake/account.h"
#include "connectors/snowflake/show.h"

namespace driftd::snowflake {
namespace {

// Nothing tells whether a policy lets a role see everything, so only the user can vouch for that.
bool is_exempt(const Endpoint& endpoint) { return setting(endpoint.spec(), "exempt_from_policies") == "true"; }

[[noreturn]] void refuse_policy(const Endpoint& endpoint, const std::string& danger) {
  throw Error(ErrorKind::permission,
              fmt::format("connection '{}': {}. Once the policy lets this role see everything, set "
                          "exempt_from_policies: true",
                          endpoint.spec().name, danger));
}

}  // namespace

// A plan shows such a policy to any role that may read the table, and through views that are not secure.
void require_all_rows(Endpoint& endpoint, const std::string& select, const std::stop_token& stop) {
  if (is_exempt(endpoint)) return;
  for (Record& step : ask(endpoint, "EXPLAIN USING TABULAR " + select, stop)) {
    if (step["objects"].find("RowAccessPolicy)") != std::string::npos)
      refuse_policy(endpoint, "a row access policy may hide rows of " + step["objects"]);
  }
}

decltype(SqlTable::require_fit) refusal_of_masks(Endpoint& endpoint, const std::string& relation,
                                                 const std::stop_token& stop) {
  if (is_exempt(endpoint)) return nullptr;
  std::vector<std::string> masked;
  for (Record& column : ask(endpoint, "DESCRIBE TABLE " + relation, stop)) {
    if (!column["policy name"].empty()) masked.push_back(column["name"]);
  }
  return [masked](const SidePlan& plan, Endpoint& through, const std::stop_token& /*stop*/) {
    for (const PlannedColumn& planned : plan.columns) {
      if (std::ranges::count(masked, planned.column.name) == 0) continue;
      refuse_policy(through, fmt::format("a masking policy may hide the values of '{}', which exclude_columns can "
                                         "leave out",
                                         planned.column.name));
    }
  };
}

}  // namespace driftd::snowflake
