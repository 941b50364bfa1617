#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "connectors/files/layout.h"

namespace driftd::files {

// Certain versions of certain files, and how they are read.
struct Survey {
  Files files;
  Layout layout;
};

// Remembers each table's last survey, which serves for as long as its files stay as they are. Safe to use from several
// threads.
class Surveyor {
 public:
  // Throws Error when no file matches.
  [[nodiscard]] std::shared_ptr<const Survey> survey(const Access& access, const std::string& table);

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Survey>> last_;
};

// The files that one check reads as a table, through a view that lasts as long as this does.
class FileSet final : public Snapshot {
 public:
  FileSet(std::shared_ptr<Storage> storage, std::shared_ptr<Surveyor> surveyor, std::string table, Endpoint& endpoint,
          const std::stop_token& stop);
  ~FileSet() override { storage_->drop_view(view_); }
  FileSet(const FileSet&) = delete;
  FileSet& operator=(const FileSet&) = delete;

  [[nodiscard]] const std::string& table() const { return table_; }
  [[nodiscard]] const std::string& view() const { return view_; }
  [[nodiscard]] std::shared_ptr<const Survey> survey();

  void advance(Endpoint& endpoint, const std::stop_token& stop) override;
  void require_intact(Endpoint& endpoint, const std::stop_token& stop) override;
  // Whether its files are, and always were, those that it began with.
  [[nodiscard]] bool is_unchanged(Endpoint& endpoint, const std::stop_token& stop);

 private:
  std::shared_ptr<Storage> storage_;
  std::shared_ptr<Surveyor> surveyor_;
  std::string table_;
  std::string view_;
  std::mutex mutex_;
  std::shared_ptr<const Survey> survey_;
  bool advanced_ = false;
  bool altered_ = false;  // An advance did more than add rows.
};

// The files that the user's own query names. DuckDB lists them anew for each read, so additions count at once.
class QueriedFiles final : public Snapshot {
 public:
  QueriedFiles(std::shared_ptr<Storage> storage, const std::string& select, Endpoint& endpoint,
               const std::stop_token& stop);

  void advance(Endpoint& /*endpoint*/, const std::stop_token& /*stop*/) override {}
  // Also throws Error for a file that is cut off.
  void require_intact(Endpoint& endpoint, const std::stop_token& stop) override;

 private:
  [[nodiscard]] Files list(const Access& access) const;

  std::shared_ptr<Storage> storage_;
  std::vector<std::string> names_;
  std::mutex mutex_;
  Files seen_;
  Files whole_;
};

}  // namespace driftd::files
