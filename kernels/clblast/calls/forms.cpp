#include "kernels/clblast/calls/forms.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "kernels/catalogue.hpp"
#include "kernels/clblast/gemm_checks.hpp"
#include "tuner/core/error.hpp"

namespace tuner::kernels::calls {
namespace {

using Texts = std::vector<std::string>;

bool is_real(Precision precision) { return !is_complex(precision); }

std::vector<Form> level3_forms() {
  const std::vector<Operand> product{{'a', "mk", "trans_a"}, {'b', "kn", "trans_b"}, {'c', "mn"}};
  const Texts batches{"m=70 n=33 k=129 batch=2 beta=-0.5 layout=col",
                      "m=33 n=70 k=24 batch=3 layout=row trans_b=T offset=3 pad=5"};
  const Texts sided{"m=70 n=33 offset=3 pad=5 beta=-1 layout=col",
                    "m=33 n=70 layout=row side=right triangle=upper"};
  const Texts ranks{"n=50 k=17 beta=-1", "n=530 k=40 offset=3 pad=5 layout=row triangle=upper"};
  const Texts symm{"layout", "side", "triangle", "beta_zero"};
  const Texts syrk{"layout", "triangle", "trans_a", "beta_zero"};
  const Texts trmm{"layout", "side", "triangle", "trans_a", "diagonal"};
  const std::vector<Operand> square{{'a', "ss"}, {'b', "mn"}, {'c', "mn"}};
  const std::vector<Operand> one{{'a', "nk", "trans_a"}, {'c', "nn"}};
  const std::vector<Operand> two{one[0], {'b', "nk", "trans_a"}, one[1]};
  return {
      {"gemm",
       "gemm",
       "mnk",
       {"layout", "trans_a", "trans_b", "beta_zero"},
       product,
       clblast::awkward_gemm_shapes()},
      {"gemmbatched", "gemm", "mnk", {"layout", "trans_a", "trans_b", "batch"}, product, batches},
      {"gemmstridedbatched",
       "gemm",
       "mnk",
       {"layout", "trans_a", "trans_b", "batch", "beta_zero"},
       product,
       batches},
      {"symm", "gemm", "mn", symm, square, sided},
      {"hemm", "gemm", "mn", symm, square, sided, is_complex},
      {"syrk", "gemm", "nk", syrk, one, ranks},
      {"herk", "gemm", "nk", syrk, one, ranks, is_complex},
      {"syr2k", "gemm", "nk", syrk, two, ranks},
      {"her2k", "gemm", "nk", syrk, two, ranks, is_complex},
      {"trmm", "gemm", "mn", trmm, {square[0], square[1]}, sided},
      {"trsm", "gemm", "mn", trmm, {square[0], square[1]}, sided, clblast::is_not_half}};
}

std::vector<Form> all_forms() {
  auto all = level3_forms();
  all.push_back({"gemv",
                 "gemv",
                 "mn",
                 {"layout", "trans_a", "beta_zero"},
                 {{'a', "mn"}, {'x', "i"}, {'y', "o"}},
                 {"m=1 n=1", "m=130 n=1293 offset=3 pad=5 inc=2 beta=-1", "m=259 n=67 layout=row",
                  "m=2048 n=256 pad=16 beta=-1", "m=2048 n=256 layout=row"}});
  const std::vector<Operand> outer{{'a', "mn"}, {'x', "m"}, {'y', "n"}};
  const Texts updates{"m=1 n=1", "m=130 n=293 offset=3 pad=5 inc=2", "m=259 n=67 layout=row"};
  for (const std::string name : {"ger", "geru", "gerc"})
    all.push_back(
        {name, "ger", "mn", {"layout"}, outer, updates, name == "ger" ? is_real : is_complex});

  const std::vector<Operand> x{{'x', "n"}};
  const std::vector<Operand> both{x[0], {'y', "n"}};
  const Texts lengths{"n=1", "n=131072", "n=4099 offset=3 inc=2"};
  for (const std::string name : {"axpy", "copy", "swap", "scal"})
    all.push_back({name, "axpy", "n", {}, name == "scal" ? x : both, lengths});
  for (const std::string name : {"dot", "dotu", "dotc"})
    all.push_back({name, "dot", "n", {}, both, lengths, name == "dot" ? is_real : is_complex});
  for (const char* name : {"nrm2", "asum", "sum"})
    all.push_back({name, "dot", "n", {}, x, lengths});
  for (const char* name : {"amax", "amin", "max", "min"})
    all.push_back({name, "dot", "n", {}, x, {"n=70001 at=70000", "n=70001", "n=5 at=0"}});
  return all;
}

const Shape& usual_options() {
  static const auto usual = parse_assignments(
      "layout=col trans_a=N trans_b=N side=left triangle=lower diagonal=non-unit batch=1 "
      "beta_zero=1");
  return usual;
}

std::string word(const Shape& shape, const std::string& name) {
  return value_or<std::string>(shape, name, "");
}

// Besides m, n and k: s is the order of the square on one side; i and o are the lengths of the
// vectors that go into and come out of a matrix.
std::int64_t size_of(const Shape& shape, char letter) {
  const bool is_turned = word(shape, "trans_a") != "N";
  if (letter == 's') letter = word(shape, "side") == "right" ? 'n' : 'm';
  if (letter == 'i' || letter == 'o') letter = is_turned == (letter == 'i') ? 'm' : 'n';
  return integer(shape, std::string(1, letter));
}

// An operand in memory. A vector has lines of one element, and its increment leads.
struct Lines {
  std::string leading_key;
  std::int64_t length = 1;
  std::int64_t count = 1;
};

Lines lines_of(const Shape& shape, const Operand& operand) {
  const auto rows = size_of(shape, operand.sizes.front());
  const auto columns = size_of(shape, operand.sizes.back());
  if (operand.sizes.size() == 1) return {fmt::format("inc_{}", operand.name), 1, rows};
  const bool is_turned = !operand.turned_by.empty() && word(shape, operand.turned_by) != "N";
  const bool by_rows = (word(shape, "layout") == "row") != is_turned;
  return {fmt::format("ld{}", operand.name), by_rows ? columns : rows, by_rows ? rows : columns};
}

}  // namespace

std::vector<std::string> Family::tables() const {
  Texts all;
  for (const auto& names : {kernels, helpers}) {
    for (const auto& kernel : names) all.push_back(find_kernel(kernel).info().table);
  }
  return all;
}

std::vector<std::string> Family::routines() const {
  Texts all;
  for (const auto& form : all_forms()) {
    if (form.family == name) all.push_back(form.routine);
  }
  all.insert(all.end(), untuned.begin(), untuned.end());
  return all;
}

// Those with small spaces come first, so that what they leave of a budget goes to the others.
const std::vector<Family>& families() {
  static const std::vector<Family> all{
      {"dot", {"xdot"}},
      {"axpy", {"xaxpy"}, {}, {"had", "axpybatched"}},
      {"ger", {"xger"}, {}, {"her", "hpr", "her2", "hpr2", "syr", "spr", "syr2", "spr2"}},
      {"gemv",
       {"xgemv_fast", "xgemv_fast_rot", "xgemv"},
       {},
       {"gbmv", "hemv", "hbmv", "hpmv", "symv", "sbmv", "spmv", "trmv", "tbmv", "tpmv", "trsv"}},
      {"gemm",
       {"xgemm", "xgemm_direct"},
       {"pad", "padtranspose", "transpose", "copy", "gemm_routine"},
       {"omatcopy", "im2col", "col2im", "convgemm"}}};
  return all;
}

const Family& family_of(const Problem& problem) {
  const auto found =
      std::ranges::find(families(), word(problem.arguments, "family"), &Family::name);
  if (found == families().end())
    throw InputError(to_text(problem) + " names no family of routines");
  return *found;
}

const Family* family_led_by(const std::string& kernel) {
  const auto found = std::ranges::find_if(families(), [&](const Family& family) {
    return std::ranges::count(family.kernels, kernel) > 0 ||
           (family.has_paths() && kernel == "gemm_routine");
  });
  return found == families().end() ? nullptr : &*found;
}

bool is_spread(const Problem& problem) {
  return problem.kernel == problem_name && problem.arguments.contains("calls") &&
         problem.arguments.at("calls") == Value(spread_name);
}

const Form* find_form(const std::string& routine) {
  static const auto all = all_forms();
  const auto found = std::ranges::find(all, routine, &Form::routine);
  return found == all.end() ? nullptr : &*found;
}

const Form& form_of(const Shape& shape) {
  if (const auto* form = find_form(word(shape, "routine"))) return *form;
  throw InputError("no workload can have the call " + to_text(shape));
}

Shape completed(const Shape& shape) {
  const auto& form = form_of(shape);
  Shape whole{{"routine", form.routine}};
  const auto take = [&](const std::string& key, const Value& usual) {
    whole[key] = shape.contains(key) ? shape.at(key) : usual;
  };
  for (const char size : form.sizes) whole[{size}] = size_of(shape, size);
  for (const auto& option : form.options) take(option, usual_options().at(option));
  for (const auto& operand : form.operands) {
    const auto lines = lines_of(whole, operand);
    take(lines.leading_key, lines.length);
    if (form.routine == "gemmstridedbatched")
      take(fmt::format("stride_{}", operand.name), lines.count * integer(whole, lines.leading_key));
    if (form.routine != "gemmbatched")
      take(fmt::format("offset_{}", operand.name), std::int64_t{0});
  }
  return whole;
}

std::string obstacle(const Shape& shape, Precision precision) {
  const auto& form = form_of(shape);
  if (!form.exists(precision))
    return fmt::format("CLBlast has no {} in precision {}", form.routine, number(precision));
  for (const auto& operand : form.operands) {
    const auto [key, length, count] = lines_of(shape, operand);
    if (integer(shape, key) < length) return fmt::format("{} must be at least {}", key, length);
  }
  const auto extent = extent_of(shape);
  if (extent.operations == 0) return "a size is 0";
  if (extent.largest > std::numeric_limits<int>::max()) return "the kernels cannot address it";
  const bool is_search = form.routine.ends_with("max") || form.routine.ends_with("min");
  if (is_search && (integer(shape, "offset_x") > 0 || integer(shape, "inc_x") > 1))
    return "with an offset or an increment, releases of CLBlast differ in its result";
  return {};
}

std::string describe_call(const Shape& shape) {
  auto bare = shape;
  std::erase_if(bare, [](const auto& item) {
    return item.first.starts_with("ld") || item.first.starts_with("offset_") ||
           item.first.starts_with("inc_") || item.first.starts_with("stride_");
  });
  const auto usual = overlay(completed(bare), usual_options());
  auto rest = shape;
  std::erase_if(rest, [&](const auto& item) {
    return item.first.size() > 1 && usual.contains(item.first) &&
           usual.at(item.first) == item.second;
  });
  return word(shape, "routine") + " " + describe_shape(rest);
}

Extent extent_of(const Shape& shape) {
  const auto& form = form_of(shape);
  const auto batch = static_cast<double>(value_or<std::int64_t>(shape, "batch", 1));
  Extent extent{.operations = 2 * batch};
  for (const auto& operand : form.operands) {
    const auto lines = lines_of(shape, operand);
    const double elements = batch * static_cast<double>(lines.count) *
                            static_cast<double>(integer(shape, lines.leading_key));
    extent.elements += elements;
    extent.largest = std::max(extent.largest, elements);
  }
  if (form.family == "gemm") {
    extent.operations *= product_of(shape).volume();
  } else {
    for (const char size : form.sizes)
      extent.operations *= static_cast<double>(size_of(shape, size));
  }
  return extent;
}

clblast::Product product_of(const Shape& shape) {
  const auto size = [&](char letter) { return static_cast<double>(size_of(shape, letter)); };
  return {size(shape.contains("m") ? 'm' : 'n'), size('n'), size(shape.contains("k") ? 'k' : 's')};
}

bool is_always_indirect(const Shape& shape) { return form_of(shape).sizes == "nk"; }

bool must_be_direct(const Shape& shape) {
  if (!shape.contains("stride_a")) return false;
  const auto size = [&](const char* name) { return static_cast<double>(integer(shape, name)); };
  return !clblast::Strides{size("stride_a"), size("stride_b"), size("stride_c"),
                           size("offset_a") + size("offset_b") + size("offset_c") > 0}
              .are_dense(product_of(shape));
}

bool may_launch(const Shape& shape, const std::string& kernel) {
  if (kernel == "xgemm_direct") return !is_always_indirect(shape);
  if (!kernel.starts_with("xgemv_fast")) return true;
  constexpr std::int64_t least_tile = 8;
  const bool is_rotated = (word(shape, "layout") == "row") == (word(shape, "trans_a") == "N");
  return is_rotated == kernel.ends_with("rot") && word(shape, "trans_a") != "C" &&
         integer(shape, "offset_a") == 0 && integer(shape, "m") % least_tile == 0 &&
         integer(shape, "n") % least_tile == 0;
}

}  // namespace tuner::kernels::calls
