#include "weft/models/io/path_lock.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "weft/graph/ir/error.hpp"

namespace weft {

// The file itself cannot carry the lock: it may not exist yet, and is replaced when it is written. A name among Linux's
// abstract sockets, which begin with a zero byte, has one owner at a time. Nothing listens on it.
PathLock::PathLock(const std::filesystem::path& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format_to(&address.sun_path[1], "weft-{:x}", hash_value(weakly_canonical(absolute(path))));
  socket_ = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (socket_ < 0) throw std::system_error(errno, std::generic_category(), "cannot lock " + path.string());
  if (bind(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 || errno != EADDRINUSE) return;
  close(socket_);
  throw Error(fmt::format("another run is writing '{}'", path.string()), {}, "wait for it, or choose another name");
}

PathLock::~PathLock() { close(socket_); }

}  // namespace weft
