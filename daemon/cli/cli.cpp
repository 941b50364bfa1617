#include "daemon/cli/cli.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <sstream>
#include <string>
#include <vector>

#include "config/loader.h"
#include "daemon/cli/ack_command.h"
#include "daemon/cli/check_command.h"
#include "daemon/cli/history_command.h"
#include "daemon/cli/repair_command.h"
#include "daemon/cli/run_command.h"
#include "daemon/demo/demo.h"
#include "daemon/explore/commands.h"
#include "daemon/report/exit_code.h"
#include "daemon/report/output.h"
#include "daemon/scheduler/expansion.h"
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
    add_ack();
    add_repair();
    add_explore_commands(app_, code_);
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
    add_format(*command, {kFormatNames.begin(), kFormatNames.end()});
    command->add_flag("--show-values", show_values_, "Print the values of drifted rows");
    command
        ->add_option("--metrics-file", metrics_file_, "Also write metrics for the node exporter's textfile collector")
        ->type_name("FILE");
    command->callback([this] {
      code_ = run_comparisons(
          selected_config(),
          {.format = format_named(format_).value(), .show_values = show_values_, .metrics_file = metrics_file_});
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

  void add_repair() {
    auto* command = add_command("repair", "Check, and print SQL that mends the copy; never applies it",
                                "Exit code: 0 the script is complete or none is needed, 1 it leaves some drift, "
                                "2 refused, 3 bad configuration.");
    add_config(*command);
    add_only(*command);
    command->add_flag("--show-keys", repair_.show_keys, "Print keys although show_keys is false");
    command->callback([this] { code_ = print_repair(selected_config(), repair_); });
  }

  void add_history() {
    auto* command =
        add_command("history", "List past runs and incidents",
                    "Exit code of --require-clean: 0 ready, 1 not ready, 2 no history, 3 bad configuration.");
    add_config(*command);
    add_only(*command);
    add_format(*command);
    command->add_option("--limit", history_.limit, "Most entries in each list")
        ->check(CLI::Range(1, 1'000'000).description(""))
        ->type_name("N")
        ->capture_default_str();
    command->add_option("--since", history_.since, "A duration such as 2h, a date, or a time with its offset")
        ->type_name("WHEN");
    auto* keys = command->add_flag("--keys", history_.keys, "Also list the drifted keys");
    auto* gate =
        command->add_option("--require-clean", history_.require_clean, "Exit 0 only after N clean full sweeps in a row")
            ->check(CLI::Range(1, 1'000'000).description(""))
            ->type_name("N")
            ->excludes(keys);
    command
        ->add_flag("--allow-tolerated", history_.allow_tolerated, "Count a sweep whose drift is all tolerated as clean")
        ->needs(gate);
    command->callback([this] {
      history_.only = only_;
      history_.json = format_ == "json";
      std::ostringstream out;
      if (history_.require_clean > 0) {
        code_ = require_clean(selected_config(), history_, SystemClock(), out);
      } else {
        print_history(load_config(config_file_), history_, SystemClock(), out);
      }
      print_out(out.str());
    });
  }

  void add_ack() {
    auto* command = add_command("ack", "Accept drifted keys for a time; a new change to such a row alerts again",
                                "Example: driftd ack -c driftd.yaml orders --key 7 --reason 'legacy row' --for 7d");
    add_config(*command);
    command->add_option("NAME", ack_.comparison, "The comparison")->type_name("");
    // Not as a list, which CLI11 would split at the commas of a key in brackets.
    const auto add_key = [this](const std::string& typed) { ack_.keys.push_back(typed); };
    auto* key = command->add_option_function<std::string>("--key", add_key)
                    ->description(R"(A drifted key, such as 7 or '[1,"a"]'; may be repeated)")
                    ->trigger_on_parse()
                    ->type_name("KEY");
    auto* all = command->add_flag("--all", ack_.all, "Every drifted key of the latest result")->excludes(key);
    auto* reason = command->add_option("--reason", ack_.reason, "Why it is accepted")->type_name("TEXT");
    auto* duration = command->add_option("--for", ack_.duration, "How long, such as 12h or 7d")->type_name("DURATION");
    auto* revoke =
        command->add_flag("--revoke", ack_.revoke, "Take back those of --key or --all")->excludes(reason, duration);
    command->add_flag("--list", ack_.list, "List the acknowledgements")->excludes(key, all, reason, duration, revoke);
    add_format(*command);
    command->callback([this] {
      ack_.json = format_ == "json";
      print_out(run_ack(load_config(config_file_), ack_, SystemClock()));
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
    command.add_option("-c,--config", config_file_, "The configuration: a file, or a folder of them")
        ->type_name("FILE")
        ->required();
  }

  void add_only(CLI::App& command) {
    command.add_option("--only", only_, "Only this comparison, or those expanded from it; may be repeated")
        ->type_name("NAME");
  }

  void add_format(CLI::App& command, const std::vector<std::string>& names = {"text", "json"}) {
    command.add_option("--format", format_, "The output's format")
        ->check(CLI::IsMember(names).description(""))
        ->type_name(fmt::to_string(fmt::join(names, "|")))
        ->capture_default_str();
  }

  [[nodiscard]] Config selected_config() const { return select_comparisons(load_config(config_file_), only_); }

  CLI::App app_{"driftd keeps proving that copies of tables match their source.", "driftd"};
  std::string config_file_;
  std::vector<std::string> only_;
  std::string format_ = "text";
  std::string metrics_file_;
  bool show_values_ = false;
  HistoryArguments history_;
  AckArguments ack_;
  RepairArguments repair_;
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
