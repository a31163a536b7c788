// The part of the exported header that carries the native gemm and gemv.
#pragma once

#include "tools/app/export/export_bundle.hpp"

namespace tuner::app {

class HeaderNative {
 public:
  void add(const ExportBundle& bundle, std::size_t model);
  [[nodiscard]] std::string text() const;

 private:
  std::size_t add_set(const std::string& kernel, Precision precision,
                      const preload::Parameters& parameters);

  std::string routes_;
  std::string rules_;
  std::vector<std::string> sets_;
  std::map<std::string, std::map<std::string, std::size_t>> programs_;  // by kernel and definitions
};

}  // namespace tuner::app
