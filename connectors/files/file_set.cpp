#include "connectors/files/file_set.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "connectors/files/compression.h"
#include "connectors/sql/no_such_table.h"

namespace driftd::files {
namespace {

using namespace std::chrono_literals;

// Also bounds the wait for a file that is dated in the future.
constexpr Duration kLongestSettling = 1100ms;

bool still_has(const Files& now, const Files& before) { return std::ranges::includes(now, before, std::less{}); }

[[noreturn]] void throw_replaced(const Access& access, const std::string& table) {
  throw Replaced(fmt::format("connection '{}': the files of {} were rewritten while they were being read",
                             access.endpoint.spec().name, table));
}

// A file's time is coarse. Once it lies in the past, any replacement has another.
void await_settling(const Files& files) {
  const Instant settled = std::ranges::max(files, {}, &File::settled_at).settled_at;
  std::this_thread::sleep_for(std::min(settled - SystemClock().now(), kLongestSettling));
}

// From DuckDB's parse of the query: its tables' names, and the texts in the first argument of its functions.
std::string names_query(const std::string& select) {
  return fmt::format(
      R"(WITH nodes AS (FROM json_tree(json_serialize_sql({}))) )"
      R"(SELECT concat_ws('.', nullif(value ->> 'catalog_name', ''), nullif(value ->> 'schema_name', ''), )"
      R"(value ->> 'table_name') FROM nodes WHERE type = 'OBJECT' AND (value ->> 'type') = 'BASE_TABLE' )"
      R"(UNION SELECT value ->> '$' FROM nodes WHERE type = 'VARCHAR' AND )"
      R"(regexp_matches(fullkey, '\.function\.children\[0\](\.children\[\d+\])?\.value\.value$'))",
      quoted_with('\'', select));
}

}  // namespace

std::shared_ptr<const Survey> Surveyor::survey(const Access& access, const std::string& table) {
  Files files = list_files(access, table);
  if (files.empty()) {
    throw NoSuchTable(fmt::format("connection '{}': no file matches '{}' under {}", access.endpoint.spec().name, table,
                                  access.storage.root()));
  }
  std::unique_lock lock(mutex_);
  if (const auto& last = last_[table]; last && last->files == files) return last;
  lock.unlock();
  await_settling(files);
  auto survey = std::make_shared<Survey>();
  try {
    survey->layout = lay_out(access, files);
  } catch (const Error& error) {
    if (!is_transient(error.kind()) && !still_has(list_files(access, table), files)) throw_replaced(access, table);
    throw;
  }
  survey->files = std::move(files);
  lock.lock();
  return last_[table] = survey;
}

FileSet::FileSet(std::shared_ptr<Storage> storage, std::shared_ptr<Surveyor> surveyor, std::string table,
                 Endpoint& endpoint, const std::stop_token& stop)
    : storage_(std::move(storage)), surveyor_(std::move(surveyor)), table_(std::move(table)) {
  static std::atomic<std::uint64_t> count = 0;
  view_ = fmt::format("files_{}", ++count);
  advance(endpoint, stop);
}

std::shared_ptr<const Survey> FileSet::survey() {
  const std::scoped_lock lock(mutex_);
  return survey_;
}

void FileSet::advance(Endpoint& endpoint, const std::stop_token& stop) {
  const Access access{*storage_, endpoint, stop};
  auto latest = surveyor_->survey(access, table_);
  const std::scoped_lock lock(mutex_);
  if (survey_ && latest->files == survey_->files) return;
  const auto same = [](const Column& a, const Column& b) { return a.name == b.name && a.type == b.type; };
  if (survey_ && !std::ranges::equal(latest->layout.columns, survey_->layout.columns, same))
    throw_replaced(access, table_);
  std::ignore = access.fetch(fmt::format("CREATE OR REPLACE VIEW {} AS {}", view_, latest->layout.select));
  advanced_ = survey_ != nullptr;
  altered_ = altered_ || (survey_ && !still_has(latest->files, survey_->files));
  survey_ = std::move(latest);
}

void FileSet::require_intact(Endpoint& endpoint, const std::stop_token& stop) {
  const Access access{*storage_, endpoint, stop};
  const Files now = list_files(access, table_);
  const std::scoped_lock lock(mutex_);
  if (altered_ || !still_has(now, survey_->files)) throw_replaced(access, table_);
}

bool FileSet::is_unchanged(Endpoint& endpoint, const std::stop_token& stop) {
  const Files now = list_files({*storage_, endpoint, stop}, table_);
  const std::scoped_lock lock(mutex_);
  return !advanced_ && now == survey_->files;
}

QueriedFiles::QueriedFiles(std::shared_ptr<Storage> storage, const std::string& select, Endpoint& endpoint,
                           const std::stop_token& stop)
    : storage_(std::move(storage)) {
  const Access access{*storage_, endpoint, stop};
  for (auto& row : access.fetch(names_query(select))) {
    // Without either, it names a view or a part of the query.
    if (row[0].find_first_of("./") != std::string::npos) names_.push_back(std::move(row[0]));
  }
  seen_ = list(access);
  if (!seen_.empty()) await_settling(seen_);
}

Files QueriedFiles::list(const Access& access) const {
  Files files;
  for (const std::string& name : names_) std::ranges::move(list_as_duckdb(access, name), std::back_inserter(files));
  std::ranges::sort(files, std::less{});
  return files;
}

void QueriedFiles::require_intact(Endpoint& endpoint, const std::stop_token& stop) {
  const Access access{*storage_, endpoint, stop};
  const std::scoped_lock lock(mutex_);
  const Files now = list(access);
  if (!still_has(now, seen_)) throw_replaced(access, "its query");
  seen_ = now;
  for (const File& file : now) {
    if (file.bytes > 0 && !std::ranges::binary_search(whole_, file, std::less{}))
      require_whole(access, file, extension_of(file) == ".json" ? "json" : "");
  }
  whole_ = now;
}

}  // namespace driftd::files
