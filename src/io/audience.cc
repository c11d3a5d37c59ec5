#include "io/audience.h"

#include <mercer/files.h>

#include <unistd.h>

namespace mercer::io {
namespace {

Audience process_audience;

/// Only root may give a file away, but any member of a group may give a file to that group.
void copy_owner(const FileStatus& from, int descriptor) {
  constexpr auto unchanged = static_cast<uid_t>(-1);
  for (const uid_t owner : {from.st_uid, unchanged}) {
    if (::fchown(descriptor, owner, from.st_gid) == 0) return;
  }
}

}  // namespace

Audience Audience::of_process() { return process_audience; }
void Audience::set_for_process(const Audience& audience) { process_audience = audience; }

Audience Audience::within(const std::filesystem::path& source) const {
  FileStatus status{};
  const bool is_regular = ::stat(source.c_str(), &status) == 0 && S_ISREG(status.st_mode);
  return is_regular ? within_readers(status) : *this;
}

Audience Audience::within_readers(const FileStatus& source) const {
  const bool group_reads = (source.st_mode & S_IRGRP) != 0;
  if (group_reads && (source.st_mode & S_IROTH) != 0) return *this;
  Audience narrower;
  narrower.allowed_ = allowed_in(source.st_gid) & (group_reads ? 0770 : 0700);
  narrower.group_ = source.st_gid;
  return narrower;
}

mode_t Audience::allowed_in(gid_t group) const {
  return allowed_ == 0770 && group != group_ ? 0700 : allowed_;
}

void Audience::restrict(const PosixFile& file, const std::optional<FileStatus>& replaced) const {
  if (replaced) copy_owner(*replaced, file.descriptor());
  const std::optional<FileStatus> own = file.status();
  if (!own) return;
  // The permissions of the old file's group must not pass to another group.
  const bool has_other_group = replaced && replaced->st_gid != own->st_gid;
  const Audience audience = has_other_group ? within_readers(*replaced) : *this;
  const mode_t mode = replaced.value_or(*own).st_mode & audience.allowed_in(own->st_gid);
  if (mode != (own->st_mode & 0777)) ::fchmod(file.descriptor(), mode);
}

void keep_files_as_private_as(const std::filesystem::path& source) {
  Audience::set_for_process(Audience::of_process().within(source));
}

}  // namespace mercer::io
