#include "connectors/duckdb/adbc.h"

#include <memory>
#include <vector>

#include "connectors/duckdb/arrow.h"
#include "connectors/duckdb/digest.h"
#include "connectors/duckdb/file_fault.h"
#include "connectors/duckdb/members.h"
#include "connectors/duckdb/tap.h"
#include "core/error.h"

extern "C" AdbcStatusCode duckdb_adbc_init(int version, void* driver, AdbcError* error);

namespace driftd::duckdb {
namespace {

[[noreturn]] void fail(const char* reported) {
  std::string message = reported != nullptr ? reported : "DuckDB failed without a message";
  if (const auto fault = file_fault(message)) throw Error(fault->kind(), fault->what());
  message.resize(std::min(message.find('\n'), message.size()));  // Later lines quote the query.
  const auto says = [&](std::string_view words) { return message.find(words) != std::string::npos; };
  if (says("Could not set lock"))
    throw Error(ErrorKind::locked, "the file is locked by a process that writes to it: " + message);
  if (says("Out of Memory Error")) throw OutOfMemory(message);
  if (says("Catalog Error")) throw Error(ErrorKind::schema, message);
  if (says("Conversion Error") || says("Out of Range Error") || says("Invalid Input Error") ||
      says("Unknown TimeZone") || says("not recognized") || says("JSON path error")) {
    throw Error(ErrorKind::query,
                "DuckDB could not compute or convert a value; its message is left out, as it may quote a row");
  }
  throw Error(ErrorKind::query, message);
}

template <typename Function, typename... Arguments>
void call(Function function, Arguments... arguments) {
  Owned<AdbcError> error;
  if (function(arguments..., &error) != ADBC_STATUS_OK) fail(error.message);
}

const AdbcDriver& driver() {
  static const AdbcDriver table = [] {
    AdbcDriver filled{};
    call(duckdb_adbc_init, ADBC_VERSION_1_1_0, &filled);
    return filled;
  }();
  return table;
}

Buffers buffers_of(const ArrowArray& array, std::int64_t first_row) {
  const auto buffer = [&](std::int64_t index) { return index < array.n_buffers ? array.buffers[index] : nullptr; };
  return {array.null_count != 0 ? buffer(0) : nullptr, buffer(1), buffer(2), array.offset + first_row};
}

void deliver(ArrowArrayStream& stream, const ValueSink& sink) {
  Owned<ArrowSchema> schema;
  if (stream.get_schema(&stream, &schema) != 0) fail(stream.get_last_error(&stream));
  std::vector<ArrowColumn> columns;
  for (const ArrowSchema* child : std::span(schema.children, static_cast<std::size_t>(schema.n_children)))
    columns.emplace_back(child->dictionary == nullptr ? child->format : "of a dictionary");
  while (true) {
    Owned<ArrowArray> batch;
    if (stream.get_next(&stream, &batch) != 0) fail(stream.get_last_error(&stream));
    if (batch.release == nullptr) return;
    for (std::size_t column = 0; column < columns.size(); ++column)
      columns[column].point_at(buffers_of(*batch.children[column], batch.offset));
    deliver_rows(columns, batch.length, {}, sink);
  }
}

}  // namespace

Database::Database(const std::map<std::string, std::string>& options) {
  call(driver().DatabaseNew, &handle_);
  try {
    for (const auto& [name, value] : options) call(driver().DatabaseSetOption, &handle_, name.c_str(), value.c_str());
    call(driver().DatabaseInit, &handle_);
  } catch (const Error&) {
    driver().DatabaseRelease(&handle_, nullptr);
    throw;
  }
}

Database::~Database() { driver().DatabaseRelease(&handle_, nullptr); }

Connection::Connection(Database& database) {
  call(driver().ConnectionNew, &handle_);
  call(driver().ConnectionInit, &handle_, &database.handle_);
}

Connection::~Connection() { driver().ConnectionRelease(&handle_, nullptr); }

// The driver's state of a connection starts with its handle in the C API.
void Connection::install_functions() const {
  void* connection = *static_cast<void**>(handle_.private_data);
  Tap::install(connection);
  install_digest(connection);
  install_members(connection);
}

void Connection::run(const Query& query, const ValueSink& sink) {
  if (!query.in_batches && !query.wanted) {
    run(query.sql, sink);
    return;
  }
  Tap tap(query, sink);
  try {
    run(tap.statement(), [&](std::span<const Value> totals) { tap.require_rows(totals.front()); });
  } catch (const Error&) {
    tap.rethrow();
    throw;
  }
}

void Connection::run(const std::string& sql, const ValueSink& sink) {
  AdbcStatement statement{};
  call(driver().StatementNew, &handle_, &statement);
  const auto release = [](AdbcStatement* finished) { driver().StatementRelease(finished, nullptr); };
  const std::unique_ptr<AdbcStatement, decltype(release)> releaser(&statement, release);
  call(driver().StatementSetSqlQuery, &statement, sql.c_str());
  Owned<ArrowArrayStream> stream;
  call(driver().StatementExecuteQuery, &statement, sink ? &stream : nullptr, nullptr);
  if (sink) deliver(stream, sink);
}

void Connection::cancel() { driver().ConnectionCancel(&handle_, nullptr); }

}  // namespace driftd::duckdb
