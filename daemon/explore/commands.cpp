#include "daemon/explore/commands.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <memory>

#include "daemon/explore/diff.h"
#include "daemon/explore/init.h"
#include "daemon/explore/query.h"
#include "daemon/explore/show.h"
#include "daemon/explore/tables.h"
#include "daemon/explore/validate.h"

namespace driftd {
namespace {

constexpr const char* kSpellings = R"(Files: orders.csv, a folder, 'parts/*.parquet', s3://bucket/orders
Database files: shop.duckdb:orders, shop.sqlite:orders
Servers: postgres://user@host/db/orders, mysql://user@host/db/orders
Warehouses: trino:// or snowflake://user@host/database/schema/orders
With -c: CONNECTION:orders)";

constexpr std::size_t kMostRows = 10'000'000;

// A command that names data. Its options write to this, which lives as long as its callback.
template <typename Arguments>
struct Command {
  Command(CLI::App& parent, const char* name, const char* summary, const char* operands, std::string_view exit_codes)
      : app(*parent.add_subcommand(name, summary)) {
    app.footer(fmt::format("{}\n\nExit code: {}, 3 bad arguments.", kSpellings, exit_codes));
    app.usage(fmt::format("driftd {} [OPTIONS] {}", name, operands));
    // Any number is taken, since CLI11's complaint about a spare one would show its password.
    app.add_option("operands", words)->group("");
    app.add_option("-c,--config", options.config_file, "A configuration whose connections may be named")
        ->type_name("FILE");
  }

  void add_table() {
    app.add_option("-t,--table", options.table, "The table of a database that is named without one")->type_name("NAME");
  }

  void add_where() {
    app.add_option("-w,--where", arguments.where, "Only the rows that meet this condition")->type_name("SQL");
  }

  void add_format(std::initializer_list<Format> formats) {
    std::vector<std::string> names;
    for (const Format format : formats) names.emplace_back(name_of(format));
    const auto set = [this](const std::string& name) { arguments.format = format_named(name).value(); };
    app.add_option_function<std::string>("-f,--format", set, "The output's format; text by default")
        ->check(CLI::IsMember(names).description(""))
        ->type_name(fmt::to_string(fmt::join(names, "|")));
  }

  // Each use takes one value, so that it cannot swallow an operand.
  CLI::Option* add_list(const char* names, std::vector<std::string>& list, const char* type, const char* meaning) {
    return app.add_option(names, list, meaning)->type_name(type)->allow_extra_args(false);
  }

  template <typename Number>
  CLI::Option* add_count(const char* names, Number& count, std::size_t least, const char* meaning) {
    return app.add_option(names, count, meaning)->check(CLI::Range(least, kMostRows).description(""))->type_name("N");
  }

  [[nodiscard]] Location one_location() const {
    return parse_locations(words, std::vector<std::string>{"data"}, options).front();
  }

  [[nodiscard]] Location one_table() const {
    Location location = one_location();
    require_table(location);
    return location;
  }

  CLI::App& app;
  std::vector<std::string> words;
  LocationOptions options;
  Arguments arguments;
};

void add_diff(CLI::App& app, ExitCode& code) {
  const auto command = std::make_shared<Command<DiffArguments>>(
      app, "diff", "Show how two tables or files differ; needs no configuration", "SOURCE TARGET",
      "0 equal, 1 different, 2 no verdict");
  DiffArguments& arguments = command->arguments;
  command->add_table();
  command->add_list("-k,--key", arguments.key, "A,B", "The columns that identify a row; found by default")
      ->delimiter(',');
  command->add_list("--columns", arguments.columns, "A,B", "Compare only these columns")->delimiter(',');
  command->add_list("-x,--exclude", arguments.exclude, "A,B", "Leave out these columns")->delimiter(',');
  command->add_list("--map", arguments.map, "A=B", "The source's column A is the target's B")->delimiter(',');
  command->add_list("--source-expressions", arguments.source_expressions, "A=SQL", "Read the source's A as this");
  command->add_list("--target-expressions", arguments.target_expressions, "A=SQL", "Read the target's A as this");
  command->add_where();
  auto* sample = command->add_count("--sample", arguments.sample.rows, 1, "Estimate from about this many rows");
  command->app.add_option("--confidence", arguments.sample.confidence, "Of the estimate, in per cent; 95 by default")
      ->check(CLI::IsMember({90, 95, 99}).description(""))
      ->type_name("90|95|99")
      ->needs(sample);
  command->app.add_flag("--stats", arguments.statistics, "Also compare each column's statistics");
  command->add_count("-n,--limit", arguments.limit, 0, "Show the values of at most this many rows");
  command->app.add_option("--wait", arguments.wait, "How long the copy may take to catch up")->type_name("DURATION");
  command->add_format({Format::text, Format::json, Format::markdown, Format::html, Format::csv});
  command->app.callback([command, &code] {
    const auto sides = parse_locations(command->words, std::vector<std::string>{"source", "target"}, command->options);
    code = diff_tables(sides.front(), sides.back(), command->arguments);
  });
}

void add_show(CLI::App& app, ExitCode& code) {
  const auto command = std::make_shared<Command<ShowArguments>>(
      app, "show", "Show a table's columns, statistics and first rows", "DATA", "0 shown, 2 failed");
  command->add_table();
  command->add_count("-n,--rows", command->arguments.rows, 0, "The rows to show")->capture_default_str();
  command->app.add_flag("--stats,!--no-stats", command->arguments.statistics, "Scan for statistics; on by default");
  command->add_where();
  command->add_format({Format::text, Format::json, Format::markdown});
  command->app.callback([command, &code] { code = show_table(command->one_table(), command->arguments); });
}

void add_query(CLI::App& app, ExitCode& code) {
  const auto command = std::make_shared<Command<QueryArguments>>(app, "query", "Run one SELECT, read-only", "DATA SQL",
                                                                 "0 done, 2 failed");
  command->add_format({Format::text, Format::json, Format::markdown, Format::csv});
  command->app.callback([command, &code] {
    if (command->words.size() != 2) throw Error(ErrorKind::config, "expected the data, and then one query in quotes");
    command->arguments.sql = command->words.back();
    command->words.pop_back();
    code = run_query(command->one_location(), command->arguments);
  });
}

void add_validate(CLI::App& app, ExitCode& code) {
  const auto command = std::make_shared<Command<ValidateArguments>>(
      app, "validate", "Test a table against rules", "DATA", "0 all rules hold, 1 one is broken, 2 no verdict");
  ValidateArguments& arguments = command->arguments;
  command->add_table();
  // A shell variable that is not set must not take a rule away.
  const auto add_rule = [&](const char* name, auto& value, const char* type, const char* meaning) {
    const auto refuse_empty = [](const std::string& text) { return text.empty() ? "must not be empty" : ""; };
    command->app.add_option(name, value, meaning)->type_name(type)->check(refuse_empty);
  };
  add_rule("--rules", arguments.rules_file, "FILE", "Rules in YAML, as in a comparison's checks");
  add_rule("--min-rows", arguments.min_rows, "N", "There are at least this many rows");
  add_rule("--max-rows", arguments.max_rows, "N", "There are at most this many rows");
  command->add_list("--not-null", arguments.not_null, "A,B", "These columns hold no NULL");
  command->add_list("--unique", arguments.unique, "A,B", "No two rows agree in all of these columns");
  command->add_list("--column-exists", arguments.column_exists, "A,B", "The table has these columns");
  command->add_list("--min", arguments.min, "A=VALUE", "No value of the column is lower");
  command->add_list("--max", arguments.max, "A=VALUE", "No value of the column is higher");
  command->add_list("--count-where", arguments.count_where, "SQL", "No row may meet this condition");
  command->add_where();
  command->add_format({Format::text, Format::json, Format::markdown, Format::csv});
  command->app.callback([command, &code] { code = validate_table(command->one_table(), command->arguments); });
}

}  // namespace

void add_explore_commands(CLI::App& app, ExitCode& code) {
  add_diff(app, code);
  add_show(app, code);
  add_query(app, code);
  add_validate(app, code);
  app.add_subcommand("init", "Write a configuration by answering questions")
      ->footer("Without a terminal, as in `driftd init > driftd.yaml`, it prints a starter to edit.")
      ->callback(run_init);
}

}  // namespace driftd
