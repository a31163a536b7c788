// The KernelSpecification of a T1 file. Reading it opens no other file, so a worker can too.
#pragma once

#include "kernels/spec/expectation.hpp"
#include "kernels/spec/parameters.hpp"
#include "kernels/spec/sequence.hpp"

namespace tuner::kernels::spec {

struct Argument {
  enum class Memory { scalar, vector, local, scratch };

  Entry entry;  // says how it is filled
  std::string name;
  ElementType type;
  Memory memory = Memory::scalar;
  std::optional<std::size_t> count;     // of elements; a file of data may decide it
  std::optional<Expression> own_count;  // instead, where it depends on the configuration
  bool is_written = false;
  bool is_compared = false;
  std::optional<Entry> expected;  // its ReferenceArgument
  Tolerance tolerance;
  Comparison comparison = Comparison::elements;
  std::vector<ElementType> fields;  // of a custom type, if the file names them
  bool may_vary = true;             // in the checks' further inputs

  // Filled from a file or by a formula.
  [[nodiscard]] bool is_structured() const;

  [[nodiscard]] bool is_constant() const;

  // Known only as bytes.
  [[nodiscard]] bool is_opaque() const;

  // The file promises nothing of what it holds before a run.
  [[nodiscard]] bool is_output_only() const;

  [[nodiscard]] Layout layout() const { return fields.empty() ? Layout(type) : Layout(fields); }

  [[nodiscard]] bool has_data() const {
    return memory == Memory::scalar || memory == Memory::vector;
  }
};

struct Program {
  Entry file;
  std::string kernel_name;
  std::string options;                       // without -I
  std::vector<std::string> include_folders;  // those of -I
  LaunchRule launch;
  std::optional<Sequence> launches;  // in place of that one launch
};

struct Specification {
  // Throws InputError, also for another language than OpenCL.
  Specification(const std::string& text, const std::string& path);

  // All that the candidate's source is given. Throws CandidateFailure.
  [[nodiscard]] NamedValues definitions(const Program& of, const Configuration& set) const;
  [[nodiscard]] std::vector<Dispatch> dispatches(const Program& of, const Configuration& set) const;

  // Of local or scratch memory.
  [[nodiscard]] std::size_t bytes(const Argument& argument, const Configuration& set) const;
  [[nodiscard]] bool has_reference_data() const;

  Entry file;
  Parameters parameters;
  Program program;
  std::optional<Program> reference;
  std::vector<Argument> arguments;
  std::size_t shared_bytes = 0;  // KTT passes this much local memory after the arguments
};

// Whether an argument, or its reference, is filled from a file.
bool is_from_file(const Entry& entry);

// The files that a problem's workers are given; see Problem::attachments.
namespace attachment {
inline const std::string problem = "problem";
inline const std::string program = "program";
inline const std::string reference = "reference";
inline const std::string types = "types";  // see layouts_of
inline std::string data(std::size_t argument) { return "data " + std::to_string(argument); }
inline std::string expected(std::size_t argument) { return "expected " + std::to_string(argument); }
}  // namespace attachment

}  // namespace tuner::kernels::spec
