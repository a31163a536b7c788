// An outside view of result files, for the benchmarks and the tests. It shares no code with the
// tuner: it applies a file as a user's program would, through OverrideParameters.
//
//   side-by-side check DEVICE SIZE FILE...   applies all files together; exits 1 if Sgemm is wrong
//   side-by-side time DEVICE SIZE ENTRY...   times the entries in turns and prints JSON
//
// An entry is a file, "default" for CLBlast's default parameters, or "cublas".
#include <algorithm>
#include <chrono>
#include <cmath>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tools/dev/bench/cublas.hpp"
#include "tools/dev/bench/outside.hpp"

namespace {

using namespace bench;
using clblast::Layout;
using clblast::Transpose;

constexpr int rounds = 15;
constexpr double turn_ms = 40;

// The library's name for a file's kernel, and the file's winner.
std::pair<std::string, Parameters> read_winner(const std::string& path) {
  const auto file = nlohmann::json::parse(std::ifstream(path));
  Parameters parameters;
  std::istringstream words(file.at("best_parameters").get<std::string>());
  for (std::string word; words >> word;) {
    parameters[word.substr(0, word.find('='))] = std::stoul(word.substr(word.find('=') + 1));
  }
  return {file.at("kernel_family") == "gemm_routine" ? "GemmRoutine" : "Xgemm", parameters};
}

class Product {
 public:
  Product(const cl::Device& device, std::size_t size)
      : device_(device),
        context_(device),
        queue_(context_, device, CL_QUEUE_PROFILING_ENABLE),
        size_(size),
        host_a_(random_matrix(size * size)),
        host_b_(random_matrix(size * size)),
        a_(queue_, host_a_.begin(), host_a_.end(), true),
        b_(queue_, host_b_.begin(), host_b_.end(), true),
        c_(context_, CL_MEM_READ_WRITE, 4 * size * size * sizeof(float)) {  // room for a bad set
    apply("GemmRoutine", {{"XGEMM_MIN_INDIRECT_SIZE", 0}});
    require(clblast::RetrieveParameters(device(), "Xgemm", clblast::Precision::kSingle, default_));
  }

  [[nodiscard]] const Parameters& defaults() const { return default_; }
  [[nodiscard]] const std::vector<float>& host_a() const { return host_a_; }

  void apply(const std::string& kernel, const Parameters& parameters) {
    require(
        clblast::OverrideParameters(device_(), kernel, clblast::Precision::kSingle, parameters));
  }

  // Compares every 17th element of A B, or of A Bᵀ, with the host's.
  bool is_right(bool row_major) {
    queue_.enqueueFillBuffer(c_, std::nanf(""), 0, size_ * size_ * sizeof(float));
    run(row_major);
    std::vector<float> c(size_ * size_);
    cl::copy(queue_, c_, c.begin(), c.end());
    const std::size_t step = 17 * (1 + size_ * size_ * size_ / (std::size_t{1} << 31U)) | 1U;
    for (std::size_t at = 0; at < c.size(); at += step) {
      const auto [row, column] =
          row_major ? std::pair(at / size_, at % size_) : std::pair(at % size_, at / size_);
      double sum = 0;
      for (std::size_t i = 0; i < size_; ++i) {
        sum += host_a_[row_major ? row * size_ + i : i * size_ + row] * host_b_[i * size_ + column];
      }
      if (!(std::abs(c[at] - sum) < 1e-5 * static_cast<double>(size_))) return false;
    }
    return std::ranges::none_of(c, [](float value) { return std::isnan(value); });
  }

  // In ms: the kernel's event if the call is that one kernel, else the whole call.
  double run(bool row_major) {
    const auto layout = row_major ? Layout::kRowMajor : Layout::kColMajor;
    const auto transpose = row_major ? Transpose::kNo : Transpose::kYes;
    const auto n = size_;
    std::size_t scratch = 0;
    require(clblast::GemmTempBufferSize<float>(layout, Transpose::kNo, transpose, n, n, n, 0, n, 0,
                                               n, 0, n, &queue_(), scratch));
    cl::Event event;
    const auto began = std::chrono::steady_clock::now();
    require(clblast::Gemm(layout, Transpose::kNo, transpose, n, n, n, 1.0F, a_(), 0, n, b_(), 0, n,
                          0.0F, c_(), 0, n, &queue_(), &event()));
    queue_.finish();
    const std::chrono::duration<double, std::milli> call = std::chrono::steady_clock::now() - began;
    const auto ns = event.getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                    event.getProfilingInfo<CL_PROFILING_COMMAND_START>();
    return scratch > 0 ? call.count() : static_cast<double>(ns) / 1e6;
  }

 private:
  cl::Device device_;
  cl::Context context_;
  cl::CommandQueue queue_;
  std::size_t size_;
  std::vector<float> host_a_;
  std::vector<float> host_b_;
  cl::Buffer a_;
  cl::Buffer b_;
  cl::Buffer c_;
  Parameters default_;
};

int check(Product& product, const std::vector<std::string>& files) {
  for (const auto& file : files) {
    const auto [kernel, parameters] = read_winner(file);
    product.apply(kernel, parameters);
  }
  const bool is_right = product.is_right(false) && product.is_right(true);
  std::cout << (is_right ? "right" : "wrong") << '\n';
  return is_right ? 0 : 1;
}

// Each variant of the kernel is timed in the layout that it reads without a copy.
int time(Product& product, std::size_t size, const std::vector<std::string>& entries) {
  std::optional<bench::Cublas> cublas;
  std::array<bench::Cublas::Buffer, 3> matrices;
  std::map<std::string, std::vector<double>> turns;
  for (int round = 0; round <= rounds; ++round) {
    for (const auto& entry : entries) {
      std::function<double()> run = [&, n = static_cast<int>(size)] {
        return cublas->device_ms(
            [&] { cublas->gemm(false, true, n, n, n, matrices[0], matrices[1], matrices[2]); });
      };
      if (entry != "cublas") {
        const auto parameters = entry == "default" ? product.defaults() : read_winner(entry).second;
        product.apply("Xgemm", parameters);
        run = [&, row_major = parameters.at("GEMMK") == 1] { return product.run(row_major); };
      } else if (!cublas) {
        cublas.emplace();
        for (auto& matrix : matrices) matrix = cublas->upload(product.host_a());
      }
      std::vector<double> times;
      for (double spent = 0; spent < turn_ms; spent += times.back()) times.push_back(run());
      if (round > 0) turns[entry].push_back(median(times));  // round 0 compiles
    }
  }
  nlohmann::json result;
  for (const auto& [entry, times] : turns) result[entry] = median(times);
  std::cout << result << '\n';
  return 0;
}

}  // namespace

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words + 1, words + count);
  if (arguments.size() < 4)
    throw std::runtime_error("usage: side-by-side check|time DEVICE SIZE FILE...");
  const auto size = std::stoul(arguments[2]);
  Product product(find_device(std::stoul(arguments[1])), size);
  const std::vector entries(arguments.begin() + 3, arguments.end());
  return arguments[0] == "check" ? check(product, entries) : time(product, size, entries);
} catch (const std::exception& error) {
  std::cerr << "side-by-side: " << error.what() << '\n';
  return 2;
}
