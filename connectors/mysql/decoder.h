#pragma once

#include <mysql.h>

#include <vector>

#include "connectors/sql/transport.h"

namespace driftd::mysql {

// Turns the text of one result into values.
class Decoder {
 public:
  // Tells Query::on_column of the columns.
  Decoder(const Query& query, MYSQL_RES& result, const ValueSink& sink);

  // False after the last row, and after a failure, which the connection then reports.
  bool deliver_row();

 private:
  MYSQL_RES& result_;
  const ValueSink& sink_;
  std::span<const MYSQL_FIELD> fields_;
  std::vector<Kind> kinds_;
  std::vector<Value> values_;
};

}  // namespace driftd::mysql
