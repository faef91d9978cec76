#pragma once

#include "commands.hpp"
#include "weft/models/data/readers/read.hpp"
#include "weft/models/spec/model_file.hpp"
#include "weft/models/workflows/search/jobs.hpp"

// From arguments to what the library takes.
namespace weft::cli {

/// Cuts "NAME=VALUE" at its first equals sign. `form` shows what `option` takes.
std::pair<std::string, std::string> assignment(const std::string& text, const char* option, const char* form);

/// DATA, with a note of whatever was passed over in it.
Table read_data(const Arguments& arguments, TableFormat format = {});
/// How a model file that is written to `--model-file` names DATA.
DataFile data_file_of(const Arguments& arguments);
/// Its results are logged beside the output, if there is one.
Simulator simulator_of(const Arguments& arguments, const std::string& command);
ExecutorOptions executor_of(const Arguments& arguments);
/// The simulators of jobs, which are those of a search or a study, have no log unless one is named.
Overrides overrides_of(const Arguments& arguments, bool is_for_jobs = false);
JobOptions job_options_of(const Arguments& arguments);

}  // namespace weft::cli
