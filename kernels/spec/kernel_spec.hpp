// All that describes a user's kernel, as a plain value. A producer such as the T1 reader makes it
// in the parent, and workers get it serialised. The arguments' data may be large, so it travels
// apart.
#pragma once

#include "kernels/spec/checks/expectation.hpp"
#include "kernels/spec/parameters.hpp"
#include "kernels/spec/sequence.hpp"

namespace tuner::kernels::spec {

struct Argument {
  enum class Memory { scalar, vector, local, scratch, sampler };

  [[nodiscard]] Layout layout() const { return fields.empty() ? Layout(type) : Layout(fields); }
  [[nodiscard]] bool has_data() const {
    return memory == Memory::scalar || memory == Memory::vector;
  }
  [[nodiscard]] bool has_only_size() const {
    return memory == Memory::local || memory == Memory::scratch;
  }
  [[nodiscard]] std::string description() const;  // "float4", "a buffer of float", "image2d_t"

  std::string name;
  ElementType type;
  std::vector<ElementType> fields;  // of a struct
  bool is_opaque = false;           // a struct whose fields are not known
  Memory memory = Memory::scalar;
  std::optional<std::size_t> count;     // of elements; its data may decide it
  std::optional<Expression> own_count;  // instead, where it depends on the configuration
  std::string count_text;               // either, as the user wrote it. Workers do not get it.
  std::optional<ImageFormat> image;     // that a vector's elements are the pixels of
  Sampler sampler;
  std::string symbol;     // of a CUDA source, to which a vector is copied before each run
  bool is_passed = true;  // else it is only copied

  // What depends on the configuration. `type` and the data are then those of the first.
  std::optional<std::size_t> type_parameter;  // whose values name types
  std::vector<Expression> own_values;         // of a scalar, one for each member

  bool is_written = false;
  bool is_output_only = false;  // nothing is promised of what it holds before a run
  bool states_access = false;   // the user has said how the kernel uses it
  bool is_constant = false;     // it is filled with one number
  bool is_structured = false;   // it is filled from a file or by a formula
  bool may_vary = true;         // the checks may fill it with other values

  bool is_compared = false;
  bool is_passed_over = false;     // the user has chosen that it is not. Workers do not get this.
  bool has_expected_data = false;  // the user gives what it must hold after a run
  Tolerance tolerance;
  Comparison comparison = Comparison::elements;
};

struct Program {
  [[nodiscard]] std::string name() const;  // the kernel's, as an identifier: "scale"

  std::string source;              // with its includes put in
  std::string source_fingerprint;  // of that text as the user wrote it
  std::string kernel_name;         // in CUDA also as "blas::scale<float, WIDTH>"
  std::string options;             // without -I; see KernelSpec::options
  LaunchRule launch;
  std::optional<Sequence> launches;  // in place of that one launch

  // Where the text depends on the configuration: each text, and which of them a configuration has.
  // `source` is then all of them together, for what must hold for each.
  std::vector<std::string> variants;
  std::optional<Expression> variant;
};

struct KernelSpec {
  // The macros and the launches of one of its programs. Both throw CandidateFailure.
  [[nodiscard]] NamedValues definitions(const Program& of, const Configuration& set) const;
  [[nodiscard]] std::vector<Dispatch> dispatches(const Program& of, const Configuration& set) const;

  // A parameter's name stands for its value, as a whole option or after an option's "=".
  [[nodiscard]] std::string options(const Program& of, const Configuration& set) const;
  [[nodiscard]] std::string source(const Program& of,
                                   const Configuration& set) const;  // to compile

  // `bytes` is of local or scratch memory, and `own_value` of a scalar with own_values.
  [[nodiscard]] ElementType type(const Argument& argument, const Configuration& set) const;
  [[nodiscard]] std::size_t bytes(const Argument& argument, const Configuration& set) const;
  [[nodiscard]] std::string own_value(const Argument& argument, const Configuration& set) const;
  [[nodiscard]] bool has_reference_data() const;
  [[nodiscard]] std::size_t shared_bytes(const Configuration& set) const;

  Parameters parameters;
  Program program;
  std::optional<Program> reference;
  std::vector<Argument> arguments;
  Language language = Language::opencl;

  // In bytes: CUDA's dynamic shared memory, or local memory after an OpenCL kernel's arguments.
  std::optional<Expression> shared_memory;

  bool has_judge = false;   // see Problem::judge, which takes the place of all comparisons
  bool is_private = false;  // no number of its data may reach a trial's cause, which is stored
  double operations = 0;    // of one run, if the user has counted them. Workers get neither.
  double moved_bytes = 0;
};

// With the parameters' values among a template's arguments.
std::string instantiated(const std::string& kernel_name, const Configuration& set);

// For workers, which are the same build as their parent. The bytes are not for storing.
std::string serialise(KernelSpec spec);
KernelSpec deserialise(std::string bytes);

// The files that a problem's workers are given; see Problem::attachments.
namespace attachment {
inline const std::string spec = "spec";
inline const std::string types = "types";        // see layouts_of
inline const std::string restored = "restored";  // see DeviceArguments::repeat
inline std::string data(std::size_t argument) { return "data " + std::to_string(argument); }
inline std::string expected(std::size_t argument) { return "expected " + std::to_string(argument); }
inline std::string output(std::size_t argument) { return "output " + std::to_string(argument); }
}  // namespace attachment

}  // namespace tuner::kernels::spec
