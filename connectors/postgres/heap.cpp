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

// A stretch is named by its ctids for the scan, and by its positions for the caller. A seek stays within one range, as
// it may have to pass dead entries, or sort for an index with the other order of NULLs.
std::string along_key(const std::string& select, const KeyWalk& walk) {
  const std::int64_t end = walk.slice.to.value_or(kPastAllPages);
  return fmt::format(
      R"(WITH RECURSIVE "driftd slice"(number, start, stop, first, next, key) AS ()"
      R"(SELECT 0, '{from_ctid}'::tid, '{from_ctid}'::tid, {from}::int8, {from}::int8, )"
      R"((SELECT {key}::int8 FROM {relation} WHERE {slice} LIMIT 1) UNION ALL )"
      R"(SELECT number + 1, stop, least(cut.tid, '{end_ctid}'::tid), next, least(cut.place, {end}), cut.value )"
      R"(FROM "driftd slice", LATERAL (SELECT ctid, {position}, {key}::int8 FROM {relation} AS "driftd row" )"
      R"(WHERE {key} > ("driftd slice".key | {mask}) AND {key} <= least("driftd slice".key | {mask}, {highest}) + {width} )"
      R"(ORDER BY "driftd row".{key} LIMIT 1) AS cut(tid, place, value) )"
      R"(WHERE number < {most} AND next < {end} AND cut.place - next BETWEEN 1 AND {longest}) )"
      R"(SELECT "driftd slice".first, "driftd slice".next, "driftd found".* FROM "driftd slice", )"
      R"(LATERAL ({select}) AS "driftd found" WHERE "driftd slice".number > 0)",
      fmt::arg("from", walk.slice.from), fmt::arg("from_ctid", ctid_of(walk.slice.from)), fmt::arg("end", end),
      fmt::arg("end_ctid", ctid_of(end)), fmt::arg("slice", heap_condition(walk.slice)), fmt::arg("key", walk.key),
      fmt::arg("relation", walk.relation), fmt::arg("position", heap_position().expression),
      fmt::arg("mask", walk.mask), fmt::arg("most", walk.most), fmt::arg("longest", walk.longest),
      fmt::arg("select", select), fmt::arg("width", walk.mask + 1),
      fmt::arg("highest", std::numeric_limits<std::int64_t>::max() - walk.mask - 1));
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

SliceLoop heap_loop() {
  return {R"(ctid >= "driftd slice".start AND ctid < "driftd slice".stop)", for_each_slice, along_key};
}

}  // namespace driftd::postgres
