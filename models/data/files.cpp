#include "weft/models/data/files.hpp"

#include <cstdio>
#include <random>
#include <system_error>

#include <boost/crc.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <fmt/core.h>
#include <unistd.h>

#include "weft/graph/limits.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

File open(const fs::path& path, const char* mode) { return {std::fopen(path.c_str(), mode), std::fclose}; }

std::string cannot(const char* verb, const fs::path& path) {
  return fmt::format("cannot {} '{}': {}", verb, path.string(), std::generic_category().message(errno));
}

/// A new file beside its destination, removed again unless it takes the destination's place.
class Draft {
 public:
  explicit Draft(const fs::path& destination)
      : destination_(fs::is_symlink(destination) ? fs::weakly_canonical(destination) : destination),
        path_(fmt::format("{}.{:08x}.tmp", destination_.string(), std::random_device()())) {
    // Renaming would replace a device such as /dev/null.
    if (destination.empty() || (fs::exists(destination_) && !fs::is_regular_file(destination_))) {
      throw Error(fmt::format("cannot write '{}': it is not a file", destination.string()));
    }
    file_ = open(path_, "wbx");
    if (!file_) throw Error(cannot("write", destination));
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    std::error_code already_renamed;
    fs::remove(path_, already_renamed);
  }

  void publish(std::string_view bytes) {
    if (fs::exists(destination_)) fs::permissions(path_, fs::status(destination_).permissions());
    if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size() || std::fflush(file_.get()) != 0 ||
        fsync(fileno(file_.get())) != 0 || std::rename(path_.c_str(), destination_.c_str()) != 0) {
      throw Failure(cannot("write", destination_));
    }
  }

 private:
  fs::path destination_;
  fs::path path_;
  File file_{nullptr, std::fclose};
};

}  // namespace

std::string read_bytes(const fs::path& path) {
  const File file = open(path, "rb");
  if (!file) throw Error(cannot("read", path));
  std::error_code no_size;  // as for a pipe
  const std::size_t expected = fs::file_size(path, no_size);
  std::string bytes;
  for (std::size_t chunk = no_size ? 1 << 16 : expected + 1; std::feof(file.get()) == 0; chunk = bytes.size() + 1) {
    const std::size_t known = bytes.size();
    if (known + chunk > limits::file_bytes) {
      throw Error(fmt::format("'{}' is larger than {} GiB", path.string(), limits::file_bytes >> 30));
    }
    bytes.resize(known + chunk);
    bytes.resize(known + std::fread(&bytes[known], 1, chunk, file.get()));
    if (std::ferror(file.get()) != 0) throw Error(cannot("read", path));
  }
  return bytes;
}

Source read_text(const fs::path& path) {
  std::string text = read_bytes(path);
  if (text.find('\0') != std::string::npos) {
    throw Error(fmt::format("'{}' is not UTF-8 text", path.string()), {}, "save it as UTF-8, or a sheet as CSV UTF-8");
  }
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());

  std::size_t kept = std::min(text.find('\r'), text.size());
  for (std::size_t at = kept; at < text.size(); ++at) {
    if (text[at] != '\r' || text[at + 1] != '\n') text[kept++] = text[at] == '\r' ? '\n' : text[at];
  }
  text.resize(kept);
  return {path.string(), std::move(text)};
}

void require_utf8(const std::string& text, const std::string& what, const Place& place) {
  if (boost::locale::conv::utf_to_utf<char>(text) != text) {
    throw Error(what + " is not UTF-8 text", place, "save the file as UTF-8");
  }
}

std::string fingerprint_of(const std::string& settings, const std::set<std::filesystem::path>& files) {
  boost::crc_32_type crc;
  const auto add = [&](const std::string& bytes) { crc.process_bytes(bytes.data(), bytes.size()); };
  add(settings);
  for (const std::filesystem::path& file : files) add(read_bytes(file));
  return fmt::format("{:08x}", crc.checksum());
}

void require_writable(const fs::path& path) { const Draft trial(path); }

void write_atomically(const fs::path& path, std::string_view bytes) { Draft(path).publish(bytes); }

}  // namespace weft
