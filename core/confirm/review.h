#pragma once

#include <vector>

#include "core/check.h"

// The verdict that follows from a ledger, without a query.
namespace driftd {

[[nodiscard]] State state_of(const CheckResult& result, const Ledger& ledger, bool unattended);

// The result of an unattended check under other gates or acks, or at a later time. `ledger` is as that check left it.
[[nodiscard]] CheckResult reviewed(CheckResult last, const ComparisonSpec& spec, const Ledger& ledger,
                                   const std::vector<Ack>& acks, Instant now);

}  // namespace driftd
