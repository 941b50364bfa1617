#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>

#include "tests/unit/config/loading.h"

namespace driftd {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::Pair;

const std::filesystem::path examples = std::filesystem::path(__FILE__).parent_path() / "../../../config/examples";

ComparisonSpec spec_with(const std::string& keys) { return load_text(with_comparison_keys(keys)).comparisons[0].spec; }

TEST(Loader, AbsentAndNullKeysTakeTheDefaults) {
  const ComparisonSpec expected{.name = "t", .source_table = "s", .target_table = "t"};
  const Config config = load_text(with_top_keys("server:\nhistory: ~\ndefaults: null"));
  EXPECT_THAT(config.comparisons, ElementsAre(ComparisonConfig{.spec = expected}));
  EXPECT_EQ(config.server, ServerConfig());
  EXPECT_FALSE(config.history);
  EXPECT_EQ(spec_with("watermark_column: null, compare_columns: ~, exclude_columns: , recheck: null"), expected);
  EXPECT_EQ(spec_with("watermark_column: '', compare_columns: '*', exclude_columns: '', recheck: false"), expected);
  EXPECT_EQ(spec_with("grace: 0s, fence: auto, hash: auto, exclude_columns: []"), expected);
}

TEST(Loader, AKeywordMayHaveAnyLetterCase) { EXPECT_EQ(spec_with("hash: SHA256"), spec_with("hash: sha256")); }

TEST(Loader, ACodeFenceIsNamed) {
  EXPECT_THAT(refusal_of("```yaml\n" + with_top_keys("```")), testing::HasSubstr("remove the code fence"));
}

TEST(Loader, OneNameStandsForAList) {
  const ComparisonSpec spec = spec_with("primary_key: id, compare_columns: a, exclude_columns: b");
  EXPECT_THAT(spec.primary_key, ElementsAre("id"));
  EXPECT_THAT(spec.compare_columns.value(), ElementsAre("a"));
  EXPECT_THAT(spec.exclude_columns, ElementsAre("b"));
}

TEST(Loader, AnEmptyColumnListComparesKeysOnly) {
  EXPECT_EQ(spec_with("compare_columns: []").compare_columns, std::vector<std::string>());
}

TEST(Loader, ReadsEverySpellingOfADuration) {
  for (const std::string text : {"90", "90.0", "90s", "1.5m", "' 1.5 m '", "90000ms", "0.025h", "'90'", "1:30"}) {
    EXPECT_EQ(spec_with("max_lag: " + text).max_lag, 90s) << text;
  }
  EXPECT_EQ(spec_with("max_lag: 2d").max_lag, 48h);
}

TEST(Loader, ReadsNumbersAsYaml11Does) {
  for (const std::string text : {"4096", "4_096", "+4096", "4096.0", "0x1000", "010000", "'04096'"}) {
    EXPECT_EQ(spec_with("leaf_size: " + text).leaf_size, 4096) << text;
  }
}

TEST(Loader, FloatPrecisionStaysWithinWhatADoubleHas) {
  EXPECT_EQ(spec_with("float_precision: 0").float_precision, 1);
  EXPECT_EQ(spec_with("float_precision: 30").float_precision, 17);
}

TEST(Loader, ExpandsVariablesOnceInAnyValue) {
  setenv("DRIFTD_N", "7", 1);
  setenv("DRIFTD_TEXT", "a: ${DRIFTD_N} # b", 1);
  const ComparisonSpec spec = spec_with(
      "leaf_size: '${DRIFTD_N}', max_lag: '${DRIFTD_N}m', "
      "primary_key: ['k${DRIFTD_N}${DRIFTD_N}', '${DRIFTD_TEXT}', '$DRIFTD_N', '${7}', '${']");
  EXPECT_EQ(spec.leaf_size, 7);
  EXPECT_EQ(spec.max_lag, 7min);
  EXPECT_THAT(spec.primary_key, ElementsAre("k77", "a: ${DRIFTD_N} # b", "$DRIFTD_N", "${7}", "${"));
}

TEST(Loader, OwnKeysWinOverMergedOnesAndEarlierMergesOverLater) {
  const Config config = load_text(two_connections + R"(
common: &common {source_table: s, target_table: t, leaf_size: 1, segment_fanout: 3}
x-fast: &fast {leaf_size: 2, float_precision: 9}
x-unused: {}
comparisons:
  - {float_precision: 5, name: a, <<: [*fast, *common]}
  - {<<: *common, name: b, target_table: u}
)");
  const ComparisonSpec& a = config.comparisons.at(0).spec;
  EXPECT_EQ(std::tuple(a.leaf_size, a.segment_fanout, a.float_precision), std::tuple(2U, 3U, 5));
  EXPECT_EQ(config.comparisons.at(1).spec.target_table, "u");
}

TEST(Loader, AComparisonOverridesOrClearsDefaults) {
  const Config config = load_text(two_connections + R"(
defaults: {source_table: s, target_table: t, watermark_column: at, grace: 1m, schedule: '@daily'}
comparisons:
  - {name: inherits}
  - {name: overrides, grace: 2m, timezone: Asia/Tokyo}
  - {name: clears, watermark_column: null, schedule: null}
)");
  EXPECT_EQ(config.comparisons.at(0).spec.watermark_column, "at");
  EXPECT_EQ(config.comparisons.at(1).spec.grace, 2min);
  EXPECT_EQ(config.comparisons.at(1).schedule, Schedule(Cron("0 0 * * *", "Asia/Tokyo")));
  EXPECT_EQ(config.comparisons.at(2).spec.watermark_column, "");
  EXPECT_EQ(config.comparisons.at(2).spec.grace, 1min);
  EXPECT_EQ(config.comparisons.at(2).schedule, Schedule());
}

TEST(Loader, KeepsOnlyTheDriversOwnKeysAsSettings) {
  const auto settings_of = [](const std::string& source) {
    return load_text(with_source(source)).connections[0].settings;
  };
  EXPECT_THAT(settings_of("{driver: postgres, dsn: '', port: 5433, password: 007, user: null, autocommit: true}"),
              ElementsAre(Pair("password", "007"), Pair("port", "5433")));
  EXPECT_THAT(settings_of("{driver: duckdb, path: w.duckdb, read_only: true, config: {threads: 2}}"),
              ElementsAre(Pair("path", "w.duckdb")));
}

TEST(Loader, ReadsEveryFormOfListenAddress) {
  const auto address_of = [](const std::string& text) {
    const ServerConfig server = load_text(with_top_keys("server: {listen: '" + text + "'}")).server;
    return std::pair(server.host, server.port);
  };
  EXPECT_THAT(address_of("localhost:0"), Pair("localhost", 0));
  EXPECT_THAT(address_of("[::1]:80"), Pair("::1", 80));
  EXPECT_THAT(address_of(":80"), Pair("0.0.0.0", 80));
  EXPECT_THAT(address_of("80"), Pair("127.0.0.1", 80));
}

TEST(Loader, AnEmptyHistorySectionIsTheDefaultStore) {
  EXPECT_EQ(load_text(with_top_keys("history: {}")).history, HistoryConfig());
}

TEST(Loader, AcceptsAByteOrderMarkOtherLineEndsAndDocumentMarks) {
  for (const char* line_end : {"\r\n", "\r"}) {
    std::string text = "\xEF\xBB\xBF";
    for (const char c : "---\n" + with_top_keys("workers: 3\n---")) text += c == '\n' ? line_end : std::string(1, c);
    EXPECT_EQ(load_text(text).workers, 3);
  }
}

TEST(Examples, EachLoads) {
  setenv("PG_DSN", "postgresql://driftd@localhost/shop", 1);
  for (const auto& file : std::filesystem::directory_iterator(examples)) {
    EXPECT_FALSE(load_config(file).comparisons.empty()) << file;
  }
}

TEST(Examples, CompleteSetsTheDaemonsKeys) {
  const Config config = load_config(examples / "complete.yaml");
  const ConnectionSpec& shop = config.connections.at(0);
  EXPECT_EQ(shop.settings.at("sslmode"), "verify-full");
  EXPECT_EQ(shop.max_connections, 2);
  EXPECT_EQ(shop.max_duty, 0.05);
  EXPECT_THAT(shop.sweep_windows, ElementsAre(DailyWindow{22h, 6h, "Europe/Berlin"}));
  EXPECT_EQ(shop.timeouts, (Timeouts{5s, 500ms, 5min}));
  EXPECT_EQ(config.server, (ServerConfig{"0.0.0.0", 9748, "", "secrets/api-token", "tls/cert.pem", "tls/key.pem"}));
  EXPECT_EQ(config.history,
            (HistoryConfig{{"history", Driver::postgres, {{"dsn_file", "secrets/history-dsn"}}}, 720h}));
  EXPECT_EQ(config.webhook, (WebhookConfig{"", "secrets/webhook-url", WebhookConfig::Format::slack}));
  EXPECT_EQ(config.log, (LogConfig{LogConfig::Format::json, LogConfig::Level::warn}));
  EXPECT_EQ(config.workers, 8);
}

TEST(Examples, CompleteSetsTheComparisonsKeys) {
  const ComparisonSpec orders{.name = "orders",
                              .source = "shop",
                              .target = "warehouse",
                              .source_table = "public.orders",
                              .target_table = "orders",
                              .primary_key = {"region", "id"},
                              .exclude_columns = {"notes"},
                              .watermark_column = "updated_at",
                              .grace = 10min,
                              .overlap = 20min,
                              .fence = {.kind = FenceKind::slot, .name = "warehouse_cdc"},
                              .max_lag = 30min,
                              .full_sweep = 24h,
                              .segment_fanout = 32,
                              .leaf_size = 1000,
                              .float_precision = 12,
                              .hash = HashScheme::sha256};
  const ComparisonSpec prices{.name = "prices",
                              .source = "shop",
                              .target = "cache",
                              .source_table = "public.prices",
                              .target_table = "prices",
                              .compare_columns = std::vector<std::string>{"amount", "currency"},
                              .recheck = RecheckSpec{30s, 2},
                              .fence = {FenceKind::heartbeat, "", "public.heartbeat", "heartbeat", "beat_at", true},
                              .max_lag = 30min,
                              .max_drift_keys = 100,
                              .show_keys = false};
  EXPECT_THAT(load_config(examples / "complete.yaml").comparisons,
              ElementsAre(ComparisonConfig{orders, Duration(1min)},
                          ComparisonConfig{prices, Cron("30 2 * * 1-5", "America/New_York"), 1h, 5}));
}

}  // namespace
}  // namespace driftd
