// All that describes a user's kernel, as a plain value. A producer such as the T1 reader makes it
// in the parent, and workers get it serialised. The arguments' data may be large, so it travels
// apart.
#pragma once

#include "kernels/spec/expectation.hpp"
#include "kernels/spec/parameters.hpp"
#include "kernels/spec/sequence.hpp"

namespace tuner::kernels::spec {

struct Argument {
  enum class Memory { scalar, vector, local, scratch };

  [[nodiscard]] Layout layout() const { return fields.empty() ? Layout(type) : Layout(fields); }
  [[nodiscard]] bool has_data() const {
    return memory == Memory::scalar || memory == Memory::vector;
  }

  std::string name;
  ElementType type;
  std::vector<ElementType> fields;  // of a struct
  bool is_opaque = false;           // a struct whose fields are not known
  Memory memory = Memory::scalar;
  std::optional<std::size_t> count;     // of elements; its data may decide it
  std::optional<Expression> own_count;  // instead, where it depends on the configuration

  bool is_written = false;
  bool is_output_only = false;  // nothing is promised of what it holds before a run
  bool states_access = false;   // the user has said how the kernel uses it
  bool is_constant = false;     // it is filled with one number
  bool is_structured = false;   // it is filled from a file or by a formula
  bool may_vary = true;         // the checks may fill it with other values

  bool is_compared = false;
  bool has_expected_data = false;  // the user gives what it must hold after a run
  Tolerance tolerance;
  Comparison comparison = Comparison::elements;
};

struct Program {
  std::string source;              // with its includes put in
  std::string source_fingerprint;  // of that text as the user wrote it
  std::string kernel_name;
  std::string options;  // without -I
  LaunchRule launch;
  std::optional<Sequence> launches;  // in place of that one launch
};

struct KernelSpec {
  // The macros and the launches of one of its programs. Both throw CandidateFailure.
  [[nodiscard]] NamedValues definitions(const Program& of, const Configuration& set) const;
  [[nodiscard]] std::vector<Dispatch> dispatches(const Program& of, const Configuration& set) const;

  // Of local or scratch memory.
  [[nodiscard]] std::size_t bytes(const Argument& argument, const Configuration& set) const;
  [[nodiscard]] bool has_reference_data() const;

  Parameters parameters;
  Program program;
  std::optional<Program> reference;
  std::vector<Argument> arguments;
  std::size_t shared_bytes = 0;  // KTT passes this much local memory after the arguments
};

// For workers, which are the same build as their parent. The bytes are not for storing.
std::string serialise(KernelSpec spec);
KernelSpec deserialise(std::string bytes);

// The files that a problem's workers are given; see Problem::attachments.
namespace attachment {
inline const std::string spec = "spec";
inline const std::string types = "types";  // see layouts_of
inline std::string data(std::size_t argument) { return "data " + std::to_string(argument); }
inline std::string expected(std::size_t argument) { return "expected " + std::to_string(argument); }
}  // namespace attachment

}  // namespace tuner::kernels::spec
