#include "connectors/factory.h"

#include <future>

#include "connectors/duckdb/engine.h"
#include "connectors/duckdb/transport.h"
#include "connectors/files/engine.h"
#include "connectors/mysql/engine.h"
#include "connectors/mysql/fence.h"
#include "connectors/postgres/engine.h"
#include "connectors/postgres/fences.h"
#include "connectors/snowflake/engine.h"
#include "connectors/sql/heartbeat.h"
#include "connectors/sql/shaping.h"
#include "connectors/sqlite/engine.h"
#include "connectors/sqlite/transport.h"
#include "connectors/trino/engine.h"

namespace driftd {
namespace {

std::unique_ptr<Engine> make_engine(const ConnectionSpec& spec) {
  switch (spec.driver) {
    case Driver::postgres:
      return postgres::make_engine(spec);
    case Driver::duckdb:
      return duckdb::make_engine(spec);
    case Driver::files:
      return files::make_engine(spec);
    case Driver::mysql:
      return mysql::make_engine(spec);
    case Driver::sqlite:
      return sqlite::make_engine(spec);
    case Driver::snowflake:
      return snowflake::make_engine(spec);
    case Driver::trino:
      return trino::make_engine(spec);
  }
  throw Error(ErrorKind::internal, "unknown driver");
}

Fencing bind_fence(const FenceSpec& spec, const PerSide<BoundTable>& sides, const std::stop_token& stop) {
  if (spec.kind == FenceKind::none) return {};
  const bool from_mysql = sides[kSource].endpoint->spec().driver == Driver::mysql;
  if (spec.kind == FenceKind::gtid || (spec.kind == FenceKind::automatic && from_mysql))
    return mysql::bind_fence(spec, sides, stop);
  return spec.kind == FenceKind::heartbeat ? bind_heartbeat(spec, sides, stop)
                                           : postgres::bind_fence(spec, sides, stop);
}

}  // namespace

std::shared_ptr<Endpoint> make_endpoint(const ConnectionSpec& spec, const Clock& clock, EndpointEvents events) {
  return std::make_shared<Endpoint>(spec, make_engine(spec), clock, std::move(events));
}

Opener make_opener(std::shared_ptr<Endpoint> source, std::shared_ptr<Endpoint> target) {
  return [source = std::move(source), target = std::move(target)](const ComparisonSpec& spec,
                                                                  const std::stop_token& stop) {
    auto copy = std::async(std::launch::async, [&] { return shape_table(target, spec, kTarget, stop); });
    const PerSide<ShapedTable> sides{shape_table(source, spec, kSource, stop), copy.get()};
    TablePair pair{.fencing = bind_fence(spec.fence, {sides[kSource].stored, sides[kTarget].stored}, stop)};
    fit_to_shapes(spec, sides, pair.fencing);
    for (const std::size_t side : kSides)
      pair.readers[side] = std::make_unique<SqlReader>(sides[side].stored.endpoint, sides[side].read);
    return pair;
  };
}

void write_embedded(Driver driver, const std::string& path, const std::string& sql) {
  (driver == Driver::duckdb ? duckdb::write : sqlite::write)(path, sql);
}

}  // namespace driftd
