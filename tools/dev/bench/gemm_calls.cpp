// A program that knows nothing of the tuner: it makes single-precision Gemm calls in turns, checks
// them, and prints each shape's median time of a whole call, in milliseconds, as JSON.
//
//   gemm-calls DEVICE ROUNDS SHAPE...     where a shape is like NT,1536,1536,1536 (column-major)
//
// With 0 rounds it prints the microseconds that a call takes to return: as linked, bypassing any
// preloaded library, and as linked with an alpha that no call has had.
#include <clblast.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>

#include "tools/dev/bench/outside.hpp"

namespace {

using Steady = std::chrono::steady_clock;

using Gemm = decltype(&clblast::Gemm<float>);
using bench::median;

class Product {
 public:
  Product(const cl::Context& context, const std::string& text) {
    if (std::sscanf(text.c_str(), "%c%c,%zu,%zu,%zu", &trans_a_, &trans_b_, &m_, &n_, &k_) != 5)
      throw std::invalid_argument("no shape: " + text);
    std::minstd_rand random(1);
    for (auto& [values, size] : {std::pair(&a_, m_ * k_), std::pair(&b_, k_ * n_)}) {
      values->resize(size);
      std::ranges::generate(*values, [&] { return static_cast<float>(random() % 7) - 3; });
      buffers_.emplace_back(context, values->begin(), values->end(), true);
    }
    buffers_.emplace_back(context, CL_MEM_READ_WRITE, m_ * n_ * sizeof(float));
  }

  void enqueue(cl_command_queue queue, Gemm gemm = &clblast::Gemm<float>, float alpha = 1) const {
    const auto option = [](char letter) {
      return letter == 'N' ? clblast::Transpose::kNo : clblast::Transpose::kYes;
    };
    bench::require(gemm(clblast::Layout::kColMajor, option(trans_a_), option(trans_b_), m_, n_, k_,
                        alpha, buffers_[0](), 0, trans_a_ == 'N' ? m_ : k_, buffers_[1](), 0,
                        trans_b_ == 'N' ? k_ : n_, 0.0F, buffers_[2](), 0, m_, &queue, nullptr,
                        nullptr));
  }

  // The inputs are small whole numbers, so the sums are exact. It looks at every row and column.
  [[nodiscard]] bool is_right(const cl::CommandQueue& queue) const {
    std::vector<float> c(m_ * n_);
    cl::copy(queue, buffers_[2], c.begin(), c.end());
    for (std::size_t step = 0; step < std::max(m_, n_); ++step) {
      const auto i = step % m_;
      const auto j = step % n_;
      float sum = 0;
      for (std::size_t l = 0; l < k_; ++l)
        sum += a_[trans_a_ == 'N' ? l * m_ + i : i * k_ + l] *
               b_[trans_b_ == 'N' ? j * k_ + l : l * n_ + j];
      if (sum != c[j * m_ + i]) return false;
    }
    return true;
  }

 private:
  char trans_a_ = 'N';
  char trans_b_ = 'N';
  std::size_t m_ = 0;
  std::size_t n_ = 0;
  std::size_t k_ = 0;
  std::vector<float> a_;
  std::vector<float> b_;
  std::vector<cl::Buffer> buffers_;
};

// Until the call returns, in turns through whatever is preloaded and straight into the library.
void print_enqueue_us(const Product& product, const cl::CommandQueue& queue) {
  const Gemm linked = &clblast::Gemm<float>;
  Dl_info symbol{};
  dladdr(reinterpret_cast<void*>(linked), &symbol);
  const std::array ways{
      linked, reinterpret_cast<Gemm>(dlsym(dlopen("libclblast.so.1", RTLD_LAZY), symbol.dli_sname)),
      linked};
  std::array<std::vector<double>, ways.size()> times_us;
  for (std::size_t i = 0; i < 100'000; ++i) {
    const auto way = i % ways.size();
    const auto began = Steady::now();
    product.enqueue(queue(), ways[way], way == 2 ? static_cast<float>(i) : 1);
    times_us[way].push_back(
        std::chrono::duration<double, std::micro>(Steady::now() - began).count());
    queue.finish();
  }
  fmt::print("[{}, {}, {}]\n", median(times_us[0]), median(times_us[1]), median(times_us[2]));
}

}  // namespace

int main(int count, char** words) {
  const std::vector<std::string> arguments(words + 1, words + count);
  const auto device = bench::find_device(std::stoul(arguments.at(0)));
  const int rounds = std::stoi(arguments.at(1));
  const cl::Context context(device);
  const cl::CommandQueue queue(context, device);
  std::vector<Product> products;
  for (std::size_t i = 2; i < arguments.size(); ++i) products.emplace_back(context, arguments[i]);
  if (rounds == 0) {
    print_enqueue_us(products.at(0), queue);
    return 0;
  }

  std::vector<std::vector<double>> times_ms(products.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < products.size(); ++i) {
      const auto began = Steady::now();
      products[i].enqueue(queue());
      queue.finish();
      times_ms[i].push_back(
          std::chrono::duration<double, std::milli>(Steady::now() - began).count());
    }
  }
  std::vector<double> medians_ms;
  for (const auto& times : times_ms) medians_ms.push_back(median(times));
  fmt::print("[{}]\n", fmt::join(medians_ms, ", "));
  return std::ranges::all_of(products,
                             [&](const Product& product) { return product.is_right(queue); })
             ? 0
             : 1;
}
