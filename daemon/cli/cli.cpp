#include "daemon/cli/cli.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <sstream>
#include <string>
#include <vector>

#include "config/loader.h"
#include "daemon/cli/check_command.h"
#include "daemon/cli/history_command.h"
#include "daemon/cli/run_command.h"
#include "daemon/cli/starter.h"
#include "daemon/demo/demo.h"
#include "daemon/report/exit_code.h"
#include "daemon/report/output.h"
#include "daemon/service/serve.h"

namespace driftd {
namespace {

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "driftd " DRIFTD_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer("Start with `driftd demo`. `driftd COMMAND --help` lists a command's options.");
    add_run();
    add_serve();
    add_check();
    add_history();
    add_command("init", "Print a starter configuration", "")->callback([] { print_out(kStarterConfig); });
    add_demo();
  }

  ExitCode execute(int argc, const char* const* argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      std::ostringstream out;
      std::ostringstream err;
      const bool asked_for_help = app_.exit(error, out, err) == 0;
      print_out(out.str());
      print_err(err.str());
      return asked_for_help ? ExitCode::ok : ExitCode::bad_configuration;
    }
    if (!app_.get_subcommands().empty()) return code_;
    print_err(app_.help());
    return ExitCode::bad_configuration;
  }

 private:
  void add_run() {
    auto* command = add_command("run", "Check every comparison once",
                                "Exit code: 0 in sync, 1 drift, 2 no verdict, 3 bad configuration.");
    add_config(*command);
    add_only(*command);
    add_format(*command);
    command
        ->add_option("--metrics-file", metrics_file_, "Also write metrics for the node exporter's textfile collector")
        ->type_name("FILE");
    command->callback([this] {
      code_ = run_comparisons(selected_config(), {.json = format_ == "json", .metrics_file = metrics_file_});
    });
  }

  void add_serve() {
    auto* command = add_command("serve", "Check on a schedule, and serve metrics, health and the API",
                                "SIGHUP reloads the configuration. SIGTERM and SIGINT stop.");
    add_config(*command);
    command->callback([this] { serve([this] { return load_config(config_file_); }); });
  }

  void add_check() {
    auto* command = add_command("check", "Validate, connect and show each plan, without scanning",
                                "Exit code: 0 every comparison has a plan, 2 one has none, 3 bad configuration.");
    add_config(*command);
    add_only(*command);
    command->callback([this] { code_ = print_plans(selected_config()); });
  }

  void add_history() {
    auto* command = add_command("history", "List past runs and incidents", "");
    add_config(*command);
    add_only(*command);
    add_format(*command);
    command->add_option("--limit", history_.limit, "Most entries in each list")
        ->check(CLI::Range(1, 1'000'000).description(""))
        ->type_name("N")
        ->capture_default_str();
    command->add_option("--since", history_.since, "A duration such as 2h, a date, or a time with its offset")
        ->type_name("WHEN");
    command->add_flag("--keys", history_.keys, "Also list the drifted keys");
    command->callback([this] {
      history_.only = only_;
      history_.json = format_ == "json";
      std::ostringstream out;
      print_history(load_config(config_file_), history_, SystemClock(), out);
      print_out(out.str());
    });
  }

  void add_demo() {
    auto* command = add_command("demo", "Plant drift in a temporary copy and find it; needs no server", "");
    auto* live = command->add_flag("--serve", live_demo_, "Keep running, with live writes and occasional drift");
    command->add_option("--port", demo_port_, "The port on 127.0.0.1; 0 takes any free one")
        ->check(CLI::Range(0, 65535).description(""))
        ->needs(live)
        ->capture_default_str();
    command->callback([this] { live_demo_ ? serve_demo(demo_port_) : run_demo(); });
  }

  CLI::App* add_command(const char* name, const char* summary, const char* footer) {
    return app_.add_subcommand(name, summary)->footer(footer);
  }

  void add_config(CLI::App& command) {
    command.add_option("-c,--config", config_file_, "The configuration")->type_name("FILE")->required();
  }

  void add_only(CLI::App& command) {
    command.add_option("--only", only_, "Only this comparison; may be repeated")->type_name("NAME");
  }

  void add_format(CLI::App& command) {
    command.add_option("--format", format_, "The output's format")
        ->check(CLI::IsMember({"text", "json"}).description(""))
        ->type_name("text|json")
        ->capture_default_str();
  }

  [[nodiscard]] Config selected_config() const {
    Config config = load_config(config_file_);
    if (only_.empty()) return config;
    for (const std::string& name : only_) {
      if (std::ranges::none_of(config.comparisons, [&](const auto& each) { return each.spec.name == name; })) {
        throw Error(ErrorKind::config, "--only: " + config_file_ + " has no comparison named \"" + name + "\"");
      }
    }
    std::erase_if(config.comparisons, [&](const auto& each) { return std::ranges::count(only_, each.spec.name) == 0; });
    return config;
  }

  CLI::App app_{"driftd keeps proving that copies of tables match their source.", "driftd"};
  std::string config_file_;
  std::vector<std::string> only_;
  std::string format_ = "text";
  std::string metrics_file_;
  HistoryArguments history_;
  bool live_demo_ = false;
  int demo_port_ = ServerConfig{}.port;
  ExitCode code_ = ExitCode::ok;
};

}  // namespace

int run_cli(int argc, const char* const* argv) {
  guard_standard_streams();
  try {
    return static_cast<int>(CommandLine().execute(argc, argv));
  } catch (const Error& error) {
    complain(error.what());
    return static_cast<int>(exit_code_of(error.kind()));
  } catch (const std::exception& error) {
    complain(error.what());
    return static_cast<int>(ExitCode::no_verdict);
  }
}

}  // namespace driftd
