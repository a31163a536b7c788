#include "tuner/process/device_lock.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <pwd.h>
#include <sys/stat.h>

#include <cstdlib>
#include <cstring>
#include <fstream>

#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"
#include "tuner/process/subprocess.hpp"

namespace tuner {
namespace {

// Whoever wants the device holds the turnstile while waiting. Otherwise a busy command, which
// takes the device again the moment it has let go, would starve the others.
enum class Byte { device = 0, turnstile = 1 };

// A byte is locked by the open file, which keeps out the process's other jobs too. The kernel names
// no holder of such a lock, so the process also locks a second byte, further on.
constexpr off_t name_offset = 2;

struct flock range(Byte byte, short type, off_t offset = 0) {
  struct flock lock{};
  lock.l_type = type;
  lock.l_start = static_cast<off_t>(byte) + offset;
  lock.l_len = 1;
  return lock;
}

bool set(const Descriptor& file, Byte byte, short type) {
  auto lock = range(byte, type);
  if (fcntl(file.get(), F_OFD_SETLK, &lock) != 0) return false;
  lock = range(byte, type == F_UNLCK ? F_UNLCK : F_RDLCK, name_offset);
  fcntl(file.get(), F_SETLK, &lock);
  return true;
}

std::optional<pid_t> holder(const Descriptor& file, Byte byte) {
  auto lock = range(byte, F_WRLCK, name_offset);
  if (fcntl(file.get(), F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK) return std::nullopt;
  return lock.l_pid;
}

// All CPU devices share the same cores, and one card has the same UUID under every driver.
std::string lock_path(const Device& device) {
  const char* folder = std::getenv("TUNER_LOCK_DIR");
  const auto card =
      fingerprint(device.uuid.empty() ? device.host + device.hardware_id() : device.uuid);
  return fmt::format("{}/tuner-device-{}.lock", folder != nullptr ? folder : "/tmp",
                     device.is_cpu() ? "cpu" : card);
}

}  // namespace

DeviceLock::DeviceLock(const Device& device) {
  const auto path = lock_path(device);
  constexpr int flags = O_RDWR | O_CLOEXEC | O_NOFOLLOW;
  constexpr mode_t everyone = 0666;
  // In /tmp, Linux refuses O_CREAT without O_EXCL on another user's file.
  file_ = Descriptor(open(path.c_str(), flags | O_CREAT | O_EXCL, everyone));
  if (file_) fchmod(file_.get(), everyone);
  if (!file_ && errno == EEXIST) file_ = Descriptor(open(path.c_str(), flags));
  if (!file_) {
    throw JobError(
        fmt::format("cannot open the device lock {}: {}; set TUNER_LOCK_DIR to a folder "
                    "that all users of the device can write",
                    path, std::strerror(errno)));
  }
}

bool DeviceLock::try_acquire() {
  if (!set(file_, Byte::turnstile, F_WRLCK) || !set(file_, Byte::device, F_WRLCK)) return false;
  set(file_, Byte::turnstile, F_UNLCK);
  return true;
}

void DeviceLock::release() {
  set(file_, Byte::device, F_UNLCK);
  set(file_, Byte::turnstile, F_UNLCK);
}

bool DeviceLock::is_used_by_another() const {
  auto lock = range(Byte::device, F_WRLCK);
  return fcntl(file_.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

std::string DeviceLock::describe_holder() const {
  auto pid = holder(file_, Byte::device);
  if (!pid) pid = holder(file_, Byte::turnstile);
  if (!pid || *pid <= 0) return "another job";

  const auto folder = fmt::format("/proc/{}", *pid);
  std::string name;
  std::getline(std::ifstream(folder + "/comm"), name);
  auto text = fmt::format("process {} ({})", *pid, name);
  if (struct stat status{}; stat(folder.c_str(), &status) == 0) {
    const passwd* user = getpwuid(status.st_uid);
    text += " of user " + (user != nullptr ? user->pw_name : std::to_string(status.st_uid));
  }
  return process_state(*pid) == 'T' ? text + ", which is suspended" : text;
}

}  // namespace tuner
