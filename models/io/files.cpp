#include "weft/models/io/files.hpp"

#include <cstdio>
#include <random>
#include <system_error>
#include <utility>

#include <boost/algorithm/string/replace.hpp>
#include <boost/crc.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>

#include "weft/graph/ir/limits.hpp"

namespace weft {
namespace {

namespace fs = std::filesystem;

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

File open(const fs::path& path, const char* mode) { return {std::fopen(path.c_str(), mode), std::fclose}; }

std::string cannot(const char* verb, const fs::path& path) {
  return fmt::format("cannot {} '{}': {}", verb, path.string(), std::generic_category().message(errno));
}

/// `read` fills a buffer, unless the file ends first, and says how much it has put there.
template <class Read>
std::string read_all(const fs::path& path, Read read) {
  std::error_code no_size;  // as for a pipe
  const std::size_t expected = fs::file_size(path, no_size);
  std::string bytes;
  for (std::size_t room = no_size ? 1 << 16 : expected + 1;; room = std::min(2 * room, limits::file_bytes + 1)) {
    const std::size_t known = bytes.size();
    if (known > limits::file_bytes || room > limits::file_bytes + 1) {
      throw Error(fmt::format("'{}' is larger than {} GiB", path.string(), limits::file_bytes >> 30));
    }
    bytes.resize(room);
    bytes.resize(known + read(&bytes[known], room - known));
    if (bytes.size() < room) return bytes;
  }
}

bool write_all(const File& file, std::string_view bytes) {
  return file && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
         std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0;
}

/// Renaming heeds only the folder's permissions, and root heeds none.
bool is_read_only(const fs::path& path) {
  constexpr fs::perms write = fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
  return (fs::status(path).permissions() & write) == fs::perms::none || access(path.c_str(), W_OK) != 0;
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
    if (fs::exists(destination_) && is_read_only(destination_)) {
      throw Error(fmt::format("cannot write '{}': it is read-only", destination.string()));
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
    if (!write_all(file_, bytes)) throw Failure(cannot("write", destination_));
    if (std::rename(path_.c_str(), destination_.c_str()) == 0 || write_all(open(destination_, "wb"), bytes)) return;
    const std::string trouble = cannot("write", destination_);
    throw Failure(fmt::format("{}; what it should hold is in '{}'", trouble, std::exchange(path_, {}).string()));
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
  return read_all(path, [&](char* buffer, std::size_t size) {
    const std::size_t count = std::fread(buffer, 1, size, file.get());
    if (std::ferror(file.get()) != 0) throw Error(cannot("read", path));
    return count;
  });
}

std::string read_gzip(const fs::path& path) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) throw Error(cannot("read", path));
  return read_all(path, [&](char* buffer, std::size_t size) {
    const std::size_t count = gzfread(buffer, 1, size, file.get());
    int status = Z_OK;
    gzerror(file.get(), &status);
    if (status != Z_OK) throw Error(fmt::format("cannot read '{}': it is damaged or cut short", path.string()));
    return count;
  });
}

Source as_text(Source utf8) {
  std::string& text = utf8.text;
  // Files that were joined have one each.
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) boost::replace_all(text, byte_order_mark, "");

  std::size_t kept = std::min(text.find('\r'), text.size());
  for (std::size_t at = kept; at < text.size(); ++at) {
    if (text[at] != '\r' || text[at + 1] != '\n') text[kept++] = text[at] == '\r' ? '\n' : text[at];
  }
  text.resize(kept);
  return utf8;
}

Source read_text(const fs::path& path) {
  Source source = as_text({path.string(), read_bytes(path)});
  if (source.text.find('\0') != std::string::npos) {
    throw Error(fmt::format("'{}' is not UTF-8 text", path.string()), {}, "save it as UTF-8");
  }
  return source;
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

void require_own_or_new(const std::filesystem::path& path, std::string_view banner) {
  if (!is_regular_file(path) || is_empty(path) || read_bytes(path).starts_with(banner)) return;
  throw Error(fmt::format("'{}' would be replaced, and Weft did not write it", path.string()), {},
              "choose another name");
}

void write_atomically(const fs::path& path, std::string_view bytes) { Draft(path).publish(bytes); }

}  // namespace weft
