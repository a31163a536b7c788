#include "kernels/spec/rewrite.hpp"

#include <algorithm>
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

}  // namespace

std::string promoted_to_double(const std::string& source) {
  return "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
         "#define tuner_divide(a, b) ((a) / (b))\n"
         "#define tuner_recip(a) (1 / (a))\n" +
         with_words_replaced(source, [&](const std::string& word, std::size_t at) {
           const bool follows_point = at >= 2 && source[at - 1] == '.' &&
                                      std::isdigit(static_cast<unsigned char>(source[at - 2])) != 0;
           return promoted_word(word, follows_point);
         });
}

bool may_be_promoted(const std::string& source) {
  return !reinterprets_bits(source) && !has_name_like(source, "asm|__asm__|atomic_float");
}

bool reinterprets_bits(const std::string& source) {
  return has_name_like(source, "union|as_(float|double|half|u?int|u?long|u?short)[0-9]*");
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
  return has_name_like(source, "__local|local|barrier") &&
         !has_name_like(source, ".*sub_group.*|work_group_.*|get_.*_linear_id");
}

}  // namespace tuner::kernels::spec
