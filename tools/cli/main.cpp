// Runs the command that was given, and turns what goes wrong into an exit status.

#include <csignal>
#include <cstdio>
#include <tuple>

#include "command.hpp"
#include "weft/graph/ir/error.hpp"

namespace {

enum Status : std::uint8_t { done = 0, work_failed = 1, bad_input = 2 };

Status report(Status status, const char* prefix, const char* message) {
  std::fprintf(stderr, "%s%s\n", prefix, message);  // NOLINT(cert-err33-c): there is nowhere left to report to
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  // A limit on the size of files is then an error like a full disk, after which the temporary file is removed.
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
  try {
    return weft::cli::dispatch(argc, argv) ? done : bad_input;
  } catch (const weft::Error& error) {
    return report(bad_input, "", weft::cli::with_flags(error.what()).c_str());
  } catch (const weft::Failure& error) {
    return report(work_failed, "", weft::cli::with_flags(error.what()).c_str());
  } catch (const std::bad_alloc&) {
    return report(work_failed, "error: ", "out of memory");
  } catch (const std::exception& error) {
    return report(work_failed, "error: ", error.what());
  }
}
