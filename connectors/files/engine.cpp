#include "connectors/files/engine.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "connectors/duckdb/dialect.h"
#include "connectors/files/file_set.h"
#include "connectors/files/fit.h"
#include "connectors/files/row_groups.h"
#include "core/values/text.h"

namespace driftd::files {
namespace {

// A row's position counts through all the files.
class FilesDialect final : public duckdb::DuckdbDialect {
 public:
  explicit FilesDialect(const std::vector<std::int64_t>& file_rows) {
    std::exclusive_scan(file_rows.begin(), file_rows.end(), std::back_inserter(starts_), std::int64_t{0});
  }

  // The plain ranges are what lets DuckDB pass over files and row groups.
  [[nodiscard]] std::string slice_condition(const Slice& slice) const override {
    const auto [first_file, first_row] = locate(slice.from);
    const auto [last_file, last_row] = locate(slice.to ? *slice.to - 1 : std::numeric_limits<std::int64_t>::max());
    if (first_file == last_file)
      return fmt::format("{} = {} AND {} BETWEEN {} AND {}", kFileColumn, first_file, kRowColumn, first_row, last_row);
    return fmt::format("{0} BETWEEN {2} AND {4} AND ({0} > {2} OR {1} >= {3}) AND ({0} < {4} OR {1} <= {5})",
                       kFileColumn, kRowColumn, first_file, first_row, last_file, last_row);
  }

  [[nodiscard]] Column position() const {
    const std::string start = starts_.size() > 1 ? fmt::format(" + CAST([{}] AS BIGINT[])[CAST({} AS BIGINT) + 1]",
                                                               fmt::join(starts_, ","), kFileColumn)
                                                 : "";
    return {.expression = std::string(kRowColumn) + start, .kind = Kind::integer};
  }

 private:
  [[nodiscard]] std::pair<std::ptrdiff_t, std::int64_t> locate(std::int64_t position) const {
    const auto start = std::prev(std::ranges::upper_bound(starts_, position));
    return {start - starts_.begin(), position - *start};
  }

  std::vector<std::int64_t> starts_;
};

std::string hash_of(const Files& files, std::initializer_list<std::string File::*> parts) {
  std::string text;
  for (const File& file : files) {
    for (const auto part : parts) pack_cell(file.*part, text);
  }
  return to_hex(sha256(text));
}

std::string generation_of(const Survey& survey) { return hash_of(survey.files, {&File::path, &File::version}); }

class FilesEngine final : public Engine {
 public:
  explicit FilesEngine(ConnectionSpec spec) : spec_(std::move(spec)) {}

  std::unique_ptr<Transport> connect(const std::stop_token& /*stop*/) override { return storage()->open_transport(); }

  std::shared_ptr<const SqlTable> describe(Endpoint& endpoint, const std::string& name,
                                           const std::stop_token& stop) override {
    const auto files = std::make_shared<FileSet>(storage(), surveyor_, name, endpoint, stop);
    const auto survey = files->survey();
    auto table = std::make_shared<SqlTable>();
    const auto dialect = std::make_shared<FilesDialect>(survey->layout.file_rows);
    table->dialect = dialect;
    table->relation = files->view();
    table->snapshot = files;
    table->generation = [files](Endpoint&, const std::stop_token&) { return generation_of(*files->survey()); };
    table->is_unchanged = std::bind_front(&FileSet::is_unchanged, files);
    table->require_fit = [files, storage = storage_, check = std::make_shared<FitCheck>()](
                             const SidePlan& plan, Endpoint& through, const std::stop_token& token) {
      check->require(*files, plan, {*storage, through, token});
    };
    TableInfo& info = table->info;
    info.name = name;
    info.identity = hash_of(survey->files, {&File::identity});
    info.location = storage_->location();
    info.columns = survey->layout.columns;
    if (survey->layout.omits_nulls) {
      info.absent_column = text_column("");
      info.absent_column->expression = "CAST(NULL AS VARCHAR)";
    }
    add_extent(*survey, *dialect, info);
    if (info.extent.position) {
      table->blocks = [survey, storage = storage_](Endpoint& through, const std::stop_token& token) {
        return row_groups_of({*storage, through, token}, survey->files, survey->layout);
      };
    }
    return table;
  }

  std::shared_ptr<SqlTable> describe_query(Endpoint& endpoint, const std::string& select,
                                           const std::stop_token& stop) override {
    auto table = std::make_shared<SqlTable>();
    table->dialect = std::make_shared<duckdb::DuckdbDialect>();
    table->info.location = storage()->location();
    for (const auto& row : endpoint.fetch("DESCRIBE " + select, stop))
      table->info.columns.push_back(duckdb::column_of(row[0], row[1]));
    table->snapshot = std::make_shared<QueriedFiles>(storage(), select, endpoint, stop);
    return table;
  }

  [[nodiscard]] Lexis lexis() const override { return {.postgres = true}; }

 private:
  // Slices let several threads hash the rows. They are few, because each one opens the files again.
  void add_extent(const Survey& survey, const FilesDialect& dialect, TableInfo& info) const {
    constexpr std::int64_t kFewestRows = 250'000;
    const auto& file_rows = survey.layout.file_rows;
    if (file_rows.empty()) return;
    const std::int64_t rows = std::reduce(file_rows.begin(), file_rows.end());
    info.estimated_rows = rows;
    if (storage_->scheme() != Storage::Scheme::local) return;
    info.parallelism = storage_->threads();
    const auto stride = std::max(kFewestRows, rows / (4 * static_cast<std::int64_t>(info.parallelism)));
    info.extent = {rows, stride, generation_of(survey), true};
    // A slice opens every file, and decodes a whole row group to give any of its rows.
    constexpr std::int64_t kFewestScattered = 8;
    constexpr std::int64_t kRowsWorthOpeningAFile = 2000;
    constexpr std::int64_t kRowsInAGroup = 100'000;
    const std::int64_t scattered =
        std::min(kFewestScattered + (rows / kRowsInAGroup), rows / std::ssize(file_rows) / kRowsWorthOpeningAFile);
    info.extent.most_scattered = static_cast<std::size_t>(scattered);
    if (scattered >= kFewestScattered) info.extent.position = dialect.position();
    const auto& group_rows = survey.layout.group_rows;
    std::inclusive_scan(group_rows.begin(), group_rows.end(), std::back_inserter(info.extent.block_ends));
  }

  // DuckDB starts at the first use, so that a failure is one of a check.
  std::shared_ptr<Storage> storage() {
    const std::scoped_lock lock(mutex_);
    try {
      if (!storage_) storage_ = std::make_shared<Storage>(spec_);
      storage_->sign_in();
    } catch (const Error& error) {
      throw Error(error.kind(), fmt::format("connection '{}': {}", spec_.name, error.what()));
    }
    return storage_;
  }

  ConnectionSpec spec_;
  std::mutex mutex_;
  std::shared_ptr<Storage> storage_;
  std::shared_ptr<Surveyor> surveyor_ = std::make_shared<Surveyor>();
};

}  // namespace

std::unique_ptr<Engine> make_engine(const ConnectionSpec& spec) { return std::make_unique<FilesEngine>(spec); }

}  // namespace driftd::files
