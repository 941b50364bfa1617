#pragma once

#include "connectors/sql/endpoint.h"
#include "core/table_reader.h"

// A column's transcript is its entries in the order of the rows, with the byte F8 between them. An entry is the value's
// hashed text, or F9 for NULL, or FA and the hex SHA-256 of the text of a long value. No text holds those bytes.
// Transcript::digest is the hex SHA-256 of the hex SHA-256s of the columns' transcripts.
namespace driftd {

// For a table whose dialect has a TranscriptDialect. Both arguments must outlast it.
class Transcriber final : public KeyOrderReader {
 public:
  Transcriber(Endpoint& endpoint, const SqlTable& table) : endpoint_(endpoint), table_(table) {}

  [[nodiscard]] std::vector<KeyRange> ranges_at(const SidePlan& plan, const std::optional<std::string>& from,
                                                std::uint64_t rows, std::uint64_t ranges,
                                                const std::stop_token& stop) override;
  [[nodiscard]] bool holds_more(const SidePlan& plan, const KeyRange& range, std::uint64_t rows,
                                const std::stop_token& stop) override;
  [[nodiscard]] std::vector<Transcript> transcripts(const Read& read, std::span<const KeyRange> ranges) override;

 private:
  [[nodiscard]] TextRows seek(std::string sql, const std::stop_token& stop);

  Endpoint& endpoint_;
  const SqlTable& table_;
};

[[nodiscard]] bool can_be_transcribed(const SidePlan& plan);

// What a server must give for rows of short hashed texts.
[[nodiscard]] Transcript transcript_of(std::span<const std::vector<std::optional<std::string>>> rows);

}  // namespace driftd
