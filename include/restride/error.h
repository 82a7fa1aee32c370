#pragma once

#include <stdexcept>
#include <string>

#include "restride/export.h"

namespace restride {

/// What was wrong. Each kind is named after the exception that NumPy raises for it.
enum class ErrorKind { value, type, index, axis, overflow };

/// Bad input. It is thrown before anything is written, and names the operation, argument and values.
class RESTRIDE_API Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

/// A GPU cannot do the work: the back end or the driver is missing, the card is too old, or CUDA failed.
class RESTRIDE_API DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace restride
