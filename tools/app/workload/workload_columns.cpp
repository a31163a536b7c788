#include "tools/app/workload/workload_columns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "tools/app/values.hpp"
#include "tools/app/workload/data_types.hpp"
#include "tools/preload/call.hpp"
#include "tuner/core/error.hpp"
#include "tuner/core/text.hpp"

namespace tuner::app {
namespace {

using Names = std::vector<std::string>;

// Headings are compared in lower case and without punctuation.
const Cells other_headings{
    {"routine", "function func rocblasfunction"},
    {"count", "calls callcount numcalls"},
    {"batch", "batchcount batchnum batches numbatches"},
    {"trans_a", "at ta opa atrans atranspose atransposed transposea transposeda"},
    {"trans_b", "bt tb opb btrans btranspose btransposed transposeb transposedb"},
    {"trans", "transpose transposes transab"},
    {"triangle", "uplo fill fillmode"},
    {"diagonal", "diag"},
    {"lda", "ald"},
    {"ldb", "bld"},
    {"ldc", "cld"},
    {"stride_a", "astride batchstridea"},
    {"stride_b", "bstride batchstrideb"},
    {"stride_c", "cstride batchstridec"},
    {"offset_a", "offa aoffset"},
    {"offset_b", "offb boffset"},
    {"offset_c", "offc coffset"},
    {"offset_x", "offx xoffset"},
    {"offset_y", "offy yoffset"}};

const Names storage_types = split_list(
    "precision dtype data_type a_type b_type c_type x_type y_type type_a type_b type_c "
    "type_d a_dtype b_dtype c_dtype dtype_a dtype_b dtype_c in_dtype out_dtype input_dtype "
    "output_dtype input_type output_type");

// For complex numbers, these may name the type of one part.
const Names compute_types =
    split_list("compute_type compute_dtype execution_type scale_type acc_type acc_dtype");

// What other libraries add to a Gemm.
const Names extensions = split_list(
    "bias bias_vector activation activation_type epilogue grouped_gemm scale_a scale_b scale_c "
    "scale_d scale_alpha_vector amax_d swizzle_a swizzle_b use_e gradient");

// These matter only with an extension, or with a batch that CLBlast does not have.
const Names details = split_list("bias_type aux_type lde stride_e stride_x stride_y");

[[noreturn]] void refuse_column(const std::string& heading, const std::string& reason) {
  throw InputError(fmt::format(
      "the column '{}' {}, but is not one that is read. Rename it to routine, precision, layout, "
      "trans_a, trans_b, batch, beta or another column of a trace, or else remove it",
      heading, reason));
}

std::optional<std::string> take_cell(Cells& cells, const std::string& column) {
  const auto cell = cells.extract(column);
  return cell ? std::optional(cell.mapped()) : std::nullopt;
}

void give_cell(Cells& cells, const std::string& column, const std::string& text,
               const std::string& from) {
  if (!cells.emplace(column, text).second)
    throw InputError(fmt::format("both {} and {} are given; remove one", from, column));
}

Precision read_type(const std::string& column, const std::string& text) {
  if (const auto type = data_type(text)) return *type;
  try {
    return parse_precision(whole_number(text));
  } catch (const InputError&) {
    throw InputError(fmt::format(
        "{} must be a precision (16, 32, 64, 3232 or 6464) or a type such as float32, not '{}'",
        column, text));
  }
}

RowFacts read_types(Cells& cells) {
  RowFacts facts;
  std::string first;
  const auto read = [&](const std::string& column, bool may_name_a_part) {
    const auto text = take_cell(cells, column);
    if (!text || letters_and_digits(*text) == "none") return;
    const auto type = read_type(column, *text);
    const auto stated = fmt::format("{} {}", column, *text);
    if (type == Precision::unstated) {
      facts.obstacle = "CLBlast has no routines for " + *text;
    } else if (!facts.precision) {
      facts.precision = type;
      first = stated;
    } else if (may_name_a_part ? scalar_bytes(type) != scalar_bytes(*facts.precision)
                               : type != facts.precision) {
      facts.obstacle = fmt::format("CLBlast cannot mix types: {} and {}", first, stated);
    }
  };
  for (const auto& column : storage_types) read(column, false);
  // A column "type" may as well tell training from inference.
  if (cells.contains("type") && data_type(cells.at("type"))) read("type", false);
  cells.erase("type");
  for (const auto& column : compute_types) read(column, true);
  return facts;
}

// Of a real or a complex number, such as "2,00" or "(0+0.5i)".
bool is_zero_scalar(const std::string& column, const std::string& text) {
  if (text.find_first_not_of("0123456789.,+-eEij() ") != std::string::npos ||
      text.find_first_of("0123456789") == std::string::npos)
    throw InputError(fmt::format("{} must be a number, not '{}'", column, text));
  return text.find_first_of("123456789") == std::string::npos;
}

void read_beta(Cells& cells) {
  std::optional<bool> is_zero;
  for (const char* part : {"beta", "beta_i"}) {
    if (const auto text = take_cell(cells, part))
      is_zero = is_zero_scalar(part, *text) && is_zero.value_or(true);
  }
  if (is_zero) give_cell(cells, "beta_zero", *is_zero ? "1" : "0", "beta");
}

// "NT" is both transposes. One alone is A's, for the routines that have no other.
void read_transposes(Cells& cells) {
  const auto text = take_cell(cells, "trans");
  if (!text) return;
  const auto letters = letters_and_digits(*text);
  if (letters.size() == 2 && letters.find_first_not_of("ntc") == std::string::npos) {
    give_cell(cells, "trans_a", letters.substr(0, 1), "trans");
    give_cell(cells, "trans_b", letters.substr(1), "trans");
  } else if (cells.contains("m") && cells.contains("k") && !cells.contains("trans_b")) {
    throw InputError(fmt::format("trans must give both transposes, such as NT, not '{}'", *text));
  } else {
    give_cell(cells, "trans_a", *text, "trans");
  }
}

// Empty if the row uses none.
std::string read_extensions(Cells& cells) {
  static const std::set<std::string> unused{"", "0", "false", "n", "no", "none", "default"};
  std::string obstacle;
  for (const auto& column : extensions) {
    const auto text = take_cell(cells, column);
    if (text && !unused.contains(letters_and_digits(whole_number(*text))))
      obstacle = fmt::format("CLBlast has no routine with {}={}", column, *text);
  }
  for (const auto& [of_d, of_c] : {std::pair{"ldd", "ldc"}, {"stride_d", "stride_c"}}) {
    const auto text = take_cell(cells, of_d);
    if (text && cells.emplace(of_c, *text).first->second != *text)
      obstacle = fmt::format("CLBlast writes its result into C, but {} is not {}", of_d, of_c);
  }
  for (const auto& column : details) cells.erase(column);
  return obstacle;
}

}  // namespace

std::string whole_number(const std::string& text) {
  if (text.ends_with('K') || text.ends_with('M')) {
    const auto number = parse_number<std::int32_t>(text.substr(0, text.size() - 1));
    return number ? std::to_string(std::int64_t{*number} << (text.ends_with('K') ? 10 : 20)) : text;
  }
  const auto mark = text.find_first_of(".,");
  if (mark == std::string::npos) return text;
  if (const auto power = text.find_first_of("eE", mark); power != std::string::npos) {
    const auto number = parse_number<double>(text).value_or(-1);
    const auto digits = fmt::format("{:.0f}", number);
    const bool is_exact = number >= 0 && std::trunc(number) == number && digits.size() < power;
    return is_exact ? digits : text;
  }
  const bool is_zero =
      text.size() - mark != 4 && text.find_first_not_of('0', mark + 1) == std::string::npos;
  return is_zero ? text.substr(0, mark) : text;
}

std::optional<std::string> find_column(const std::string& heading) {
  static const auto columns = [] {
    Cells all;
    const Names fields(preload::field_names.begin(), preload::field_names.end());
    const auto others =
        split_list("routine count device library trans beta beta_i type ldd stride_d");
    for (const auto& names : {fields, others, storage_types, compute_types, extensions, details}) {
      for (const auto& name : names) all[letters_and_digits(name)] = name;
    }
    for (const auto& [column, headings] : other_headings) {
      for (const auto& other : split_list(headings)) all[other] = column;
    }
    return all;
  }();
  // hipblaslt-bench numbers its header: "[0]:transA".
  const auto mark = heading.starts_with('[') ? heading.find("]:") : std::string::npos;
  const auto found =
      columns.find(letters_and_digits(mark == std::string::npos ? heading : heading.substr(mark)));
  return found == columns.end() ? std::nullopt : std::optional(found->second);
}

void require_harmless_heading(const std::string& heading) {
  static const auto parts =
      split_list("transp layout major batch stride beta dtype datatype offset conj leading");
  static const auto wholes = split_list("b order ordera orderb orderc orderd ld inc prec");
  // Such as "ms_per_batch".
  static const auto results = split_list("time flop perbatch usec msec");
  const auto name = letters_and_digits(heading);
  const auto has = [&](const std::string& part) { return name.find(part) != std::string::npos; };
  const bool is_transpose = has("trans") && !has("transf") && !has("transl") && !has("transac");
  if ((is_transpose || std::ranges::any_of(parts, has) || std::ranges::count(wholes, name) > 0) &&
      std::ranges::none_of(results, has))
    refuse_column(heading, "seems to bear on the call");
}

void require_harmless_cell(const std::string& heading, const std::string& text) {
  static const auto options = split_list(
      "t nt tn tt rowmajor cublasopt cublasopc hipblasopt hipblasopc hgemm dgemm cgemm zgemm");
  if (text.find_first_not_of("0123456789.,+-eE") == std::string::npos) return;
  const auto word = letters_and_digits(text);
  if (data_type(text) || std::ranges::count(options, word) > 0 ||
      word.find("tunableop") != std::string::npos)
    refuse_column(heading, fmt::format("holds '{}', which seems to bear on the call", text));
}

RowFacts translate_row(Cells& cells) {
  auto facts = read_types(cells);
  read_beta(cells);
  read_transposes(cells);
  if (auto obstacle = read_extensions(cells); facts.obstacle.empty())
    facts.obstacle = std::move(obstacle);
  return facts;
}

}  // namespace tuner::app
