#include "tools/app/export/host_code.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "configs/configs.hpp"
#include "tools/app/export/c_text.hpp"
#include "tuner/core/text.hpp"

namespace tuner::app {
namespace {

namespace native = kernels::native;
namespace spec = kernels::spec;
using native::Type;

// Writes the body of a recipe's functions. Recipes keep to what C and Python agree on: they divide
// no negative number, and chain no comparisons.
class HostCode {
 public:
  HostCode(const native::Recipe& recipe, std::string prefix, Constants constants)
      : recipe_(recipe), prefix_(std::move(prefix)), is_fixed_(constants == Constants::fixed) {
    gather_kernels(recipe.setup->steps);
    gather_kernels(recipe.launches->steps);
  }

  [[nodiscard]] const std::vector<std::string>& kernels() const { return kernels_; }

  [[nodiscard]] std::string function(bool is_setup) const {
    const auto* const run = takes_batches() ? "run_batched" : "run";
    auto text = signature(is_setup ? "set_up" : run, true) + "  cl_int status = CL_SUCCESS;\n ";
    for (const auto& slot : given_slots()) text += fmt::format(" (void){};", slot.name);
    text += "\n";
    if (recipe_.requirement && !recipe_.requirement->variables().empty())
      text += fmt::format("  if (!({})) return CL_INVALID_VALUE;\n", in_c(*recipe_.requirement));
    for (const auto& [buffer, elements] : recipe_.extents) {
      text += fmt::format("  if ({}_bytes_of({}) < ({}) * {}) return CL_INVALID_BUFFER_SIZE;\n",
                          prefix_, buffer, in_c(elements), word_in_c("STORED_BYTES"));
    }
    std::string closing = is_setup ? "  self->is_set_up = status == CL_SUCCESS;\n" : "";
    for (const auto& [argument, next] : recipe_.expectations) {
      if (!is_setup)
        text += fmt::format(
            "  if (!self->is_set_up || self->next_{0} != {0}) return CL_INVALID_OPERATION;\n",
            argument);
      closing += fmt::format("  if (status == CL_SUCCESS) self->next_{} = {};\n", argument,
                             is_setup ? argument : in_c(next));
    }
    for (const auto& [value, expression] : recipe_.values)
      text += fmt::format("  const cl_long {0} = {1};\n  (void){0};\n", value, in_c(expression));
    for (std::size_t i = 0; i < recipe_.scratch_bytes.size(); ++i) {
      const auto& [buffer, bytes] = recipe_.scratch_bytes[i];
      text +=
          fmt::format("  const cl_mem {0} = {1}_scratch(self, {2}, {3}, &status);\n  (void){0};\n",
                      buffer, prefix_, i, in_c(bytes));
    }
    return text + statements((is_setup ? recipe_.setup : recipe_.launches)->steps, "  ") + closing +
           "  return status;\n}\n";
  }

  // Empty unless the recipe takes batches.
  [[nodiscard]] std::string unbatched_function() const {
    if (!takes_batches()) return {};
    std::vector<std::string> arguments;
    for (const auto& slot : given_slots())
      arguments.push_back(slot.unbatched ? std::to_string(*slot.unbatched) : slot.name);
    return fmt::format("\n{}  return {}_run_batched(self, queue, {});\n}}\n",
                       signature("run", false), prefix_, join(arguments));
  }

 private:
  [[nodiscard]] std::vector<native::Slot> given_slots() const {
    auto slots = recipe_.slots;
    std::erase_if(slots, [](const native::Slot& slot) {
      return slot.type == Type::scratch || slot.type == Type::table;
    });
    return slots;
  }

  [[nodiscard]] bool takes_batches() const { return given_slots().back().unbatched.has_value(); }

  [[nodiscard]] std::string signature(const char* name, bool with_batches) const {
    std::string parameters;
    for (const auto& [type, slot, unbatched] : given_slots()) {
      if (unbatched && !with_batches) continue;
      parameters +=
          fmt::format(",\n    {} {}", type == Type::int32 ? "cl_long" : c_type(type), slot);
    }
    return fmt::format("static inline cl_int {0}_{1}({0}* self, cl_command_queue queue{2}) {{\n",
                       prefix_, name, parameters);
  }

  [[nodiscard]] std::string condition_of(const spec::Step& step) const {
    return step.condition ? in_c(*step.condition) : "1";
  }

  // The program has only those that its parameters can launch.
  void gather_kernels(const std::vector<spec::Step>& steps) {
    for (const auto& step : steps) {
      if (condition_of(step) == "0") continue;
      if (step.rule && std::ranges::count(kernels_, step.kernel_name) == 0)
        kernels_.push_back(step.kernel_name);
      gather_kernels(step.body);
    }
  }

  [[nodiscard]] std::string c_type(Type type) const {
    if (type == Type::real) return word_in_c("REAL_BYTES") == "4" ? "cl_float" : "cl_double";
    if (type == Type::int32) return "cl_int";
    if (type == Type::int64) return "cl_long";
    return type == Type::uint64 ? "cl_ulong" : "cl_mem";
  }

  [[nodiscard]] std::string word_in_c(const std::string& word) const {
    static const std::map<std::string, std::string> operators{
        {"and", "&&"}, {"or", "||"}, {"not", "!"}};
    if (operators.contains(word)) return operators.at(word);
    if (word == "min" || word == "max") return prefix_ + "_" + word;
    const auto constant = recipe_.constants.find(word);
    if (constant == recipe_.constants.end()) return word;
    if (is_fixed_) return to_text(constant->second);
    return fmt::format("self->constants[{}]", std::distance(recipe_.constants.begin(), constant));
  }

  [[nodiscard]] std::string in_c(const Expression& expression) const {
    if (is_fixed_ && expression.variables().empty())
      return fmt::format("{}", as_real(expression.evaluate({})));
    std::string text;
    std::string word;
    for (const char c : expression.text() + " ") {
      if (std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_') {
        word += c;
        continue;
      }
      text += word_in_c(std::exchange(word, ""));
      if (c != '/' || !text.ends_with('/')) text += c;
    }
    return trimmed(text);
  }

  [[nodiscard]] std::string launch(const spec::Step& step, const std::string& indent) const {
    auto text = fmt::format("{}const cl_kernel kernel = self->kernels[{}]; /* {} */\n", indent,
                            std::ranges::find(kernels_, step.kernel_name) - kernels_.begin(),
                            step.kernel_name);
    for (std::size_t i = 0; i < step.arguments.size(); ++i) {
      native::Slot given{Type::int32};
      if (const auto* index = std::get_if<spec::ArgumentIndex>(&step.arguments[i])) {
        given = recipe_.slots[index->value];
      } else {
        given.name = in_c(std::get<Expression>(step.arguments[i]));
      }
      text += indent;
      if (given.type == Type::real && !is_fixed_) {
        text += fmt::format("if ({} == 4) TUNED_ARGUMENT({}, cl_float, {}); else ",
                            word_in_c("REAL_BYTES"), i, given.name);
      }
      text += fmt::format("TUNED_ARGUMENT({}, {}, {});\n", i, c_type(given.type),
                          given.type == Type::table ? "self->table" : given.name);
    }
    std::vector<std::string> sizes;
    for (std::size_t axis = 0; axis < 3; ++axis) sizes.push_back(in_c(step.rule->extent(axis)));
    for (std::size_t axis = 0; axis < 3; ++axis) sizes.push_back(in_c(step.rule->local(axis)));
    return text + fmt::format("{}{}_launch(self, queue, kernel, {}, &status);\n", indent, prefix_,
                              join(sizes));
  }

  [[nodiscard]] std::string statements(const std::vector<spec::Step>& steps,
                                       const std::string& indent) const {
    std::string text;
    for (const auto& step : steps) {
      const auto condition = condition_of(step);
      if (condition == "0") continue;
      text += indent + (condition == "1" ? "" : "if (" + condition + ") ");
      if (!step.range.empty()) {
        const auto by = in_c(step.range[2]);
        text += fmt::format("for (cl_long {0} = {1}; {0} {2} {3}; {0} += {4}) ", step.counter,
                            in_c(step.range[0]), by.starts_with('-') ? '>' : '<',
                            in_c(step.range[1]), by);
      }
      text += fmt::format(
          "{{\n{}{}}}\n",
          step.rule ? launch(step, indent + "  ") : statements(step.body, indent + "  "), indent);
    }
    return text;
  }

  const native::Recipe& recipe_;
  std::string prefix_;
  bool is_fixed_;
  std::vector<std::string> kernels_;
};

std::string table_in_c(const std::vector<std::uint32_t>& table) {
  std::string text;
  for (std::size_t i = 0; i < table.size(); ++i)
    text += fmt::format("{}{}U,", i % 8 == 0 ? "\n    " : " ", table[i]);
  return table.empty() ? "0" : text;
}

}  // namespace

std::string host_code(const native::Variant& variant, const native::Recipe& recipe,
                      const std::string& prefix, Constants constants) {
  const HostCode code(recipe, prefix, constants);
  auto functions = code.function(false) + code.unbatched_function();
  if (!recipe.setup->steps.empty()) functions = code.function(true) + "\n" + functions;
  std::string state = recipe.expectations.empty() ? "" : "\n  int is_set_up;";
  for (const auto& each : recipe.expectations) state += "\n  cl_ulong next_" + each.name + ";";
  if (constants == Constants::variable) state += "\n  const cl_long* constants;";
  std::vector<std::string> names;
  for (const auto& kernel : code.kernels()) names.push_back(c_literal(kernel));
  return fill_in(
      embedded_config("native_host.h.in"),
      {{"NAME", prefix},
       {"KERNELS", join(names)},
       {"KERNEL_COUNT", std::to_string(names.size())},
       {"SCRATCH_COUNT", std::to_string(std::max<std::size_t>(recipe.scratch_bytes.size(), 1))},
       {"TABLE", table_in_c(variant.table)},
       {"STATE", state},
       {"FUNCTIONS", functions}});
}

}  // namespace tuner::app
