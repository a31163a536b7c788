#include "kernels/spec/checks/rewrite.hpp"

#include <algorithm>
#include <cstdlib>
#include <regex>

#include "kernels/spec/program_text.hpp"

namespace tuner::kernels::spec {
namespace {

bool has_name_like(const std::string& source, const char* pattern) {
  const std::regex wanted(pattern);
  return std::ranges::any_of(identifiers_in(source), [&](const std::string& name) {
    return std::regex_match(name, wanted);
  });
}

bool reinterprets_bits(const std::string& source) {
  return has_name_like(
      source, "union|as_(float|double|half|u?int|u?long|u?short)[0-9]*|__[a-z]+_as_[a-z]+");
}

// A word is also a piece of a number: "1.5e-3f" is "1", "5e" and "3f".
std::string promoted_word(const std::string& word, bool follows_point) {
  static const std::regex type("(convert_)?float([0-9]*(_rt.)?)");
  static const std::regex approximation(
      "(?:native|half|fast)_(cos|exp|exp2|exp10|log|log2|log10|powr|rsqrt|sin|sqrt|tan|"
      "length|distance|normalize)");
  static const std::regex constant("(M_[A-Z0-9_]+)_F");
  static const std::regex number_with_suffix("([0-9]*(?:[eE][0-9]+)?)[fF]");
  std::smatch parts;
  if (std::regex_match(word, parts, type)) return parts.format("$1double$2");
  if (std::regex_match(word, parts, approximation) || std::regex_match(word, parts, constant))
    return parts[1];
  const bool is_number =
      std::isdigit(static_cast<unsigned char>(word.front())) != 0 || follows_point;
  if (is_number && std::regex_match(word, parts, number_with_suffix)) return parts[1];
  if (word == "native_divide" || word == "half_divide") return "tuner_divide";
  if (word == "native_recip" || word == "half_recip") return "tuner_recip";
  return word;
}

// CUDA names its functions for floats as C does, and has quicker ones besides.
std::string promoted_cuda_word(const std::string& word) {
  static const std::regex function(
      "(?:__)?(a?(?:cos|sin|tan)h?|atan2|sincos(?:pi)?|(?:cos|sin)pi|exp(?:2|10|m1)?|log(?:2|10|1p)"
      "?|pow|"
      "r?sqrt|r?cbrt|hypot|erfc?|fabs|fma|fmax|fmin|fmod|floor|ceil|round|rint|trunc|copysign)f");
  static const std::regex rounded("__f(add|sub|mul|div|rcp|sqrt)(_r[nzud])");
  std::smatch parts;
  if (std::regex_match(word, parts, function)) return parts[1];
  if (std::regex_match(word, parts, rounded)) return parts.format("__d$1$2");
  if (word.starts_with("make_float")) return "make_double" + word.substr(word.find('t') + 1);
  if (word.starts_with("__fmaf_")) return "__fma" + word.substr(word.rfind('_'));
  if (word == "__frsqrt_rn") return "rsqrt";
  return word == "__fdividef" || word == "fdividef" ? "tuner_divide" : word;
}

}  // namespace

std::string promoted_to_double(const std::string& source, Language language) {
  const bool is_cuda = language == Language::cuda;
  return std::string(is_cuda ? "" : "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n") +
         "#define tuner_divide(a, b) ((a) / (b))\n"
         "#define tuner_recip(a) (1 / (a))\n" +
         with_words_replaced(source, [&](const std::string& word, std::size_t at) {
           const bool follows_point = at >= 2 && source[at - 1] == '.' &&
                                      std::isdigit(static_cast<unsigned char>(source[at - 2])) != 0;
           return promoted_word(is_cuda ? promoted_cuda_word(word) : word, follows_point);
         });
}

std::string promoted_instance(const std::string& kernel_name) {
  return with_words_replaced(kernel_name, [&](const std::string& word, std::size_t at) {
    return at > kernel_name.find('<') ? promoted_word(word, false) : word;
  });
}

bool may_be_promoted(const std::string& source) {
  return !reinterprets_bits(source) && !has_name_like(source, "asm|__asm__|atomic_float");
}

bool mentions_float(const std::string& source) {
  return has_name_like(source, "(convert_)?float[0-9]*(_rt.)?");
}

bool has_rounded_literal(const std::string& source) {
  constexpr std::size_t fewest_digits = 5;
  static const std::regex literal(
      R"(0[xX][\da-fA-F.]+[pP]|(\d*\.\d+|\d+\.?(?=[eE]))([eE][-+]?\d+)?)");
  const auto is_rounded = [](const std::smatch& match) {
    if (!match[1].matched) return true;  // hexadecimal
    auto digits = match.str(1);
    std::erase(digits, '.');
    digits.erase(0, digits.find_first_not_of('0'));
    digits.erase(digits.find_last_not_of('0') + 1);
    const auto text = match.str();
    return digits.size() >= fewest_digits &&
           std::strtod(text.c_str(), nullptr) != std::strtof(text.c_str(), nullptr);
  };
  return std::any_of(std::sregex_iterator(source.begin(), source.end(), literal),
                     std::sregex_iterator(), is_rounded);
}

bool exchanges_reals_atomically(const std::string& source) {
  return reinterprets_bits(source) &&
         has_name_like(source,
                       "atom(ic)?_(cmp)?xchg|atomic_(compare_)?exchange.*|atomic(CAS|Exch)");
}

std::string with_work_items_reversed(const std::string& source) {
  return "#define tuner_get_local_id(d) (get_local_size(d) - 1 - get_local_id(d))\n"
         "#define tuner_get_global_id(d) (get_group_id(d) * get_local_size(d) + "
         "tuner_get_local_id(d))\n" +
         with_words_replaced(source, [](const std::string& word, std::size_t /*at*/) {
           return word == "get_local_id" || word == "get_global_id" ? "tuner_" + word : word;
         });
}

bool is_worth_reversing(const std::string& source) {
  return has_name_like(source, "__local|local|barrier|work_group_barrier");
}

bool may_be_reversed(const std::string& source) {
  return !has_name_like(
      source,
      "get_(local|global)_linear_id|get_sub_group_(id|local_id|.._mask)|"
      "work_group_(broadcast|scan_(in|ex)clusive_.*)|"
      "(intel_)?sub_group_(all|any|elect|barrier|rotate|(inverse_)?ballot.*|broadcast(_first)?|"
      "shuffle(_up|_down|_xor)?|block_(read|write).*|(non_uniform|clustered|reduce|scan)_.*)");
}

}  // namespace tuner::kernels::spec
