#include "connectors/postgres/heap.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <limits>

namespace driftd::postgres {
namespace {

constexpr std::int64_t kPastAllPages = kSlotsInAPage * std::numeric_limits<std::uint32_t>::max();

std::string ctid_of(std::int64_t position) {
  const std::int64_t valid = std::min(position, kPastAllPages);
  return fmt::format("({},{})", valid / kSlotsInAPage, valid % kSlotsInAPage);
}

std::string for_each_slice(const std::string& select, std::span<const Slice> slices) {
  std::vector<std::string> starts;
  std::vector<std::string> ends;
  for (const Slice& slice : slices) {
    starts.push_back(quoted_name(ctid_of(slice.from)));
    ends.push_back(quoted_name(ctid_of(slice.to.value_or(kPastAllPages))));
  }
  return fmt::format(
      R"(SELECT "driftd slice".number, "driftd found".* FROM ROWS FROM (unnest('{{{}}}'::tid[]), unnest('{{{}}}'::tid[])) )"
      R"(WITH ORDINALITY AS "driftd slice"(start, stop, number), LATERAL ({}) AS "driftd found")",
      fmt::join(starts, ","), fmt::join(ends, ","), select);
}

}  // namespace

std::string heap_condition(const Slice& slice) {
  return fmt::format("ctid >= '{}'::tid{}", ctid_of(slice.from),
                     slice.to ? fmt::format(" AND ctid < '{}'::tid", ctid_of(*slice.to)) : "");
}

Column heap_position() {
  return {.expression = fmt::format("(ctid::text::point)[0]::int8 * {} + (ctid::text::point)[1]::int8", kSlotsInAPage),
          .kind = Kind::integer};
}

SliceLoop heap_loop() { return {R"(ctid >= "driftd slice".start AND ctid < "driftd slice".stop)", for_each_slice}; }

}  // namespace driftd::postgres
