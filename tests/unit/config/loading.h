#pragma once

#include <gtest/gtest.h>

#include <fstream>
#include <string>

#include "config/loader.h"
#include "core/error.h"
#include "tests/support/temp_dir.h"

namespace driftd {

// Lines 1 to 3.
inline const std::string two_connections =
    "connections:\n"
    "  source: {driver: sqlite, path: a.db}\n"
    "  target: {driver: sqlite, path: b.db}\n";
inline const std::string one_comparison = "comparisons: [{name: t, source_table: s, target_table: t}]\n";

// `keys` stands on line 5.
inline std::string with_comparison_keys(const std::string& keys) {
  return two_connections + "comparisons:\n  - {name: t, source_table: s, target_table: t, " + keys + "}\n";
}

// `keys` starts on line 5.
inline std::string with_top_keys(const std::string& keys) { return two_connections + one_comparison + keys + "\n"; }

// `source` stands on line 2.
inline std::string with_source(const std::string& source) {
  return "connections:\n  source: " + source + "\n  target: {driver: sqlite, path: b.db}\n" + one_comparison;
}

inline Config load_text(const std::string& yaml) {
  const TempDir folder;
  std::ofstream(folder.path() / "driftd.yaml") << yaml;
  return load_config(folder.path() / "driftd.yaml");
}

inline std::string refusal_of(const std::string& yaml) {
  try {
    load_text(yaml);
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::config);
    return error.what();
  }
  return "accepted";
}

}  // namespace driftd
