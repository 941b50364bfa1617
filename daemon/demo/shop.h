#pragma once

#include <filesystem>
#include <string>

#include "config/config.h"

namespace driftd {

// A table of orders in a SQLite source and its copy, in a temporary folder that goes with this object.
// Failures throw.
class Shop {
 public:
  Shop(Driver copy_driver, int orders);

  void write_source(const std::string& sql) const;
  void write_copy(const std::string& sql) const;

  // The watermark of the first orders.
  [[nodiscard]] Instant opened_at() const { return opened_at_; }
  // Compares the two, with a history in the same folder.
  [[nodiscard]] Config config(Duration grace) const;

 private:
  struct Folder {
    Folder();
    ~Folder();
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;

    std::filesystem::path path;
  };

  [[nodiscard]] ConnectionSpec file(const std::string& name, Driver driver) const;

  Instant opened_at_ = SystemClock().now() - std::chrono::days(1);
  Folder folder_;
  ConnectionSpec source_;
  ConnectionSpec copy_;
};

// Statements that run on both engines.
[[nodiscard]] std::string insert_order(int id, Instant at);
[[nodiscard]] std::string delete_order(int id);
// Leaves the watermark as it is.
[[nodiscard]] std::string add_to_total(int id, int cents);
[[nodiscard]] std::string ship_order(int id, Instant at);

}  // namespace driftd
