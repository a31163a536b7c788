// A user's program, which carries out its arguments in order and fails if a result is wrong:
//
//   gemm=M,N,K  c_gemm=M,N,K  symm=M,N  axpy=N  threads=M,N,K  lend=M,N,K  gaps=M,N,K
//   rows=M,N,K,OFFSET[,ROOM] (of C, whose buffer has room for an offset of 1)
//   varied=M,N,K  varied_double=M,N,K (Gemm in all its forms, each several times)
//   new_queue  unordered  new_context
//   override=WGS (of Xaxpy)  threshold=SIZE (of Gemm)  show=TABLE,NAME  temp=M,N,K
//   binaries (first, for new_context)  clear (the caches, and count who holds the context)
//   host=BYTES[,sub] (later buffers, or their parents, use memory that is this far from aligned)
//   release (the queue and the context, and count who still holds that)
//   size_for=M,N,K (the buffer of a later lend)  transposer=TILE (of Padtranspose)
//   unseen_contexts=COUNT (each made, used and released past any preloaded library)
//   in_place=N (a Gemm whose C is a sub-buffer of A)
//   compiled (how many programs have been made from source)
//   no_memory  exit=STATUS  wait
//
// Like a driver, it sees what the library launches, and prints each kernel's name and group width.
#include <clblast_c.h>
#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bitset>
#include <cstdio>
#include <optional>
#include <random>
#include <sstream>
#include <thread>
#include <utility>

#include "tools/dev/bench/outside.hpp"

namespace {

using bench::require;
using Sizes = std::vector<std::size_t>;
constexpr auto columns = clblast::Layout::kColMajor;
constexpr auto plain = clblast::Transpose::kNo;

std::atomic<bool> has_memory = true;
std::atomic<bool> needs_binaries = false;
std::atomic<int> compiled = 0;
thread_local bool is_own_allocation = false;

struct User {
  [[nodiscard]] cl::Buffer filled(std::size_t count, float value) const {
    if (host_offset) return in_host_memory(count, value);
    std::vector<float> values(count, value);
    is_own_allocation = true;
    cl::Buffer buffer(queue, values.begin(), values.end(), false);
    is_own_allocation = false;
    return buffer;
  }

  // The memory is never freed.
  [[nodiscard]] cl::Buffer in_host_memory(std::size_t count, float value) const {
    constexpr std::size_t origin = 128;
    const auto bytes = count * sizeof(float);
    auto* const memory = static_cast<std::byte*>(std::aligned_alloc(origin, bytes + 2 * origin));
    auto* const values = reinterpret_cast<float*>(memory + *host_offset);
    std::fill_n(values, count + origin / sizeof(float), value);
    cl::Buffer whole(queue.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR,
                     bytes + origin, values);
    const cl_buffer_region region{origin, bytes};
    return uses_parts ? whole.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region) : whole;
  }

  // A buffer keeps the context readable, and is one of its holders.
  void release() {
    const auto witness = filled(1, 0);
    auto* const context = queue.getInfo<CL_QUEUE_CONTEXT>()();
    queue.finish();
    queue = cl::CommandQueue();
    own_context = cl::Context();
    std::this_thread::sleep_for(std::chrono::milliseconds(200));  // the driver's threads let go
    cl_uint holders = 0;
    clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof holders, &holders, nullptr);
    std::printf("holders %u\n", holders);
  }

  // Prints how many of them have more holders than CLBlast and this program explain.
  void unseen_contexts(std::size_t count) {
    auto* const loader = dlopen("libOpenCL.so.1", RTLD_LAZY);
    const auto create =
        reinterpret_cast<decltype(&clCreateContext)>(dlsym(loader, "clCreateContext"));
    const auto release_queue =
        reinterpret_cast<decltype(&clReleaseCommandQueue)>(dlsym(loader, "clReleaseCommandQueue"));
    std::vector<cl_context> contexts;
    for (std::size_t i = 0; i < count; ++i) {
      contexts.push_back(create(nullptr, 1, &device(), nullptr, nullptr, nullptr));
      queue = cl::CommandQueue(clCreateCommandQueue(contexts.back(), device(), 0, nullptr));
      gemm("gemm", {64, 64, 64});
      release_queue(std::exchange(queue(), nullptr));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(200));  // the driver's threads let go
    std::vector<cl_uint> holders(count);
    for (std::size_t i = 0; i < count; ++i)
      clGetContextInfo(contexts[i], CL_CONTEXT_REFERENCE_COUNT, sizeof(cl_uint), &holders[i],
                       nullptr);
    const auto least = std::ranges::min(holders);
    std::printf("held %td\n",
                std::ranges::count_if(holders, [&](cl_uint it) { return it > least; }));
  }

  void expect(const cl::Buffer& buffer, std::size_t first, std::size_t count,
              std::size_t value) const {
    std::vector<float> values(count);
    queue.enqueueReadBuffer(buffer, CL_TRUE, first * sizeof(float), count * sizeof(float),
                            values.data());
    if (values != std::vector(count, static_cast<float>(value)))
      throw std::runtime_error("a wrong result");
  }

  [[nodiscard]] std::size_t temporary_bytes(const Sizes& s) {
    std::size_t bytes = 0;
    require(clblast::GemmTempBufferSize<float>(columns, plain, plain, s[0], s[1], s[2], 0, s[0], 0,
                                               s[2], 0, s[0], &queue(), bytes));
    return bytes;
  }

  void gemm(const std::string& how, const Sizes& s, std::size_t factor = 1) {
    const auto a = filled(s[0] * s[2], static_cast<float>(factor));
    const auto b = filled(s[2] * s[1], 1);
    const auto c = filled(s[0] * s[1], 0);
    const auto lent = how == "lend"
                          ? filled(1 + temporary_bytes(sized_for.value_or(s)) / sizeof(float), 0)
                          : cl::Buffer();
    if (how == "c_gemm") {
      require(clblast::StatusCode{
          CLBlastSgemm(CLBlastLayoutColMajor, CLBlastTransposeNo, CLBlastTransposeNo, s[0], s[1],
                       s[2], 1, a(), 0, s[0], b(), 0, s[2], 0, c(), 0, s[0], &queue(), nullptr)});
    } else {
      require(clblast::Gemm(columns, plain, plain, s[0], s[1], s[2], 1.0F, a(), 0, s[0], b(), 0,
                            s[2], 0.0F, c(), 0, s[0], &queue(), nullptr, lent()));
    }
    queue.enqueueBarrierWithWaitList();
    expect(c, 0, s[0] * s[1], factor * s[2]);
  }

  // Row-major with A transposed, whose columns hold their numbers. It waits by the event.
  void in_place(std::size_t n) {
    auto a = filled(n * n, 1);
    const auto b = filled(n * n, 1);
    const cl_buffer_region region{0, n * n * sizeof(float)};
    const auto c = a.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region);
    require(clblast::Gemm(clblast::Layout::kColMajor, plain, clblast::Transpose::kYes, n, n, n,
                          1.0F, a(), 0, n, b(), 0, n, 0.0F, c(), 0, n, &queue()));
    expect(c, 0, n * n, n);
  }

  void rows(const Sizes& s) {
    std::vector<float> values(s[0] * s[2] + 1);  // k may be 0
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i % s[0]);
    const cl::Buffer a(queue, values.begin(), values.end(), false);
    const auto b = filled(s[2] * s[1] + 1, 1);
    const auto c = filled(s[0] * s[1] + (s.size() > 4 ? s[4] : 1), 1);
    cl::Event done;
    const auto status =
        clblast::Gemm(clblast::Layout::kRowMajor, clblast::Transpose::kYes, plain, s[0], s[1], s[2],
                      2.0F, a(), 0, s[0], b(), 0, s[1], 3.0F, c(), s[3], s[1], &queue(), &done());
    if (status != clblast::StatusCode::kSuccess) {
      std::printf("status %d\n", static_cast<int>(status));
      return;
    }
    done.wait();
    for (std::size_t row = 0; row < s[0]; ++row)
      expect(c, s[3] + row * s[1], s[1], 2 * row * s[2] + 3);
  }

  struct Variant {
    int alpha;
    int beta;
    std::size_t offset;
    std::size_t b;  // 0 if B is in A's buffer
  };

  // Each form four times, on new buffers with new values. A variant differs from the last in one
  // thing.
  template <typename T>
  void varied(const Sizes& s) {
    for (const auto& variant : {Variant{1, 0, 3, 0},
                                {1, 0, 3, 1},
                                {2, 0, 3, 1},
                                {2, 2, 3, 1},
                                {2, 3, 3, 1},
                                {2, 3, 5, 1}}) {
      for (unsigned turn = 0; turn < 4 * 8; ++turn) one_form<T>(s, turn % 8, variant);
    }
  }

  template <typename T>
  void one_form(const Sizes& s, std::bitset<3> form, const Variant& variant) {
    const bool by_rows = form[0];
    const auto alpha = static_cast<T>(variant.alpha);
    const auto beta = static_cast<T>(variant.beta);
    const auto offset = variant.offset;
    const auto b = variant.b;
    const auto leading = std::ranges::max(s) + 1;
    const auto at = [&](std::size_t row, std::size_t column, bool is_transposed) {
      return offset + (by_rows != is_transposed ? row * leading + column : column * leading + row);
    };
    std::array<std::vector<T>, 3> values;
    std::vector<cl::Buffer> buffers;
    for (auto& matrix : values) {
      matrix.resize(offset + leading * leading);
      std::ranges::generate(matrix, [&] { return static_cast<T>(random() % 5); });
      buffers.emplace_back(queue, matrix.begin(), matrix.end(), false);
    }
    const auto option = [](bool is_set) { return is_set ? clblast::Transpose::kYes : plain; };
    require(clblast::Gemm(by_rows ? clblast::Layout::kRowMajor : columns, option(form[1]),
                          option(form[2]), s[0], s[1], s[2], alpha, buffers[0](), offset, leading,
                          buffers[b](), offset, leading, beta, buffers[2](), offset, leading,
                          &queue()));
    auto expected = values[2];
    for (std::size_t i = 0; i < s[0] * s[1]; ++i) {
      const auto [row, column] = std::pair(i / s[1], i % s[1]);
      auto& sum = expected[at(row, column, false)] *= beta;
      for (std::size_t l = 0; l < s[2]; ++l)
        sum += alpha * values[0][at(row, l, form[1])] * values[b][at(l, column, form[2])];
    }
    cl::copy(queue, buffers[2], values[2].begin(), values[2].end());
    if (values[2] != expected) throw std::runtime_error("a wrong result");
  }

  // Two products, whose results lie apart.
  void gaps(const Sizes& s) {
    const auto stride = 2 * s[0] * s[1];
    const auto a = filled(2 * s[0] * s[2], 1);
    const auto b = filled(2 * s[2] * s[1], 1);
    const auto c = filled(2 * stride, 0);
    require(clblast::GemmStridedBatched(columns, plain, plain, s[0], s[1], s[2], 1.0F, a(), 0, s[0],
                                        s[0] * s[2], b(), 0, s[2], s[2] * s[1], 0.0F, c(), 0, s[0],
                                        stride, 2, &queue()));
    expect(c, stride, s[0] * s[1], s[2]);
  }

  void symm(const Sizes& s) {
    const auto a = filled(s[0] * s[0], 1);
    const auto b = filled(s[0] * s[1], 1);
    const auto c = filled(s[0] * s[1], 0);
    require(clblast::Symm(columns, clblast::Side::kLeft, clblast::Triangle::kLower, s[0], s[1],
                          1.0F, a(), 0, s[0], b(), 0, s[0], 0.0F, c(), 0, s[0], &queue()));
    expect(c, 0, s[0] * s[1], s[0]);
  }

  void axpy(std::size_t n) {
    const auto x = filled(n, 1);
    const auto y = filled(n, 1);
    require(clblast::Axpy(n, 2.0F, x(), 0, 1, y(), 0, 1, &queue()));
    expect(y, 0, n, 3);
  }

  // The same calls on new buffers in each round, and at last on one that is too short.
  void vectors(std::size_t n) {
    for (std::size_t round = 1; round <= 6; ++round) {
      const auto x = filled(n, static_cast<float>(round));
      const auto y = filled(n, 1);
      const auto sums = filled(2, 0);
      require(clblast::Axpy(n, 2.0F, x(), 0, 1, y(), 0, 1, &queue()));
      require(clblast::Dot<float>(n, sums(), round % 2, x(), 0, 1, y(), 0, 1, &queue()));
      expect(sums, round % 2, 1, n * round * (2 * round + 1));
      expect(sums, 1 - round % 2, 1, 0);
      require(clblast::Gemv(columns, plain, n, n, 1.0F, filled(n * n, 1)(), 0, n, x(), 0, 1, 0.0F,
                            y(), 0, 1, &queue()));
      expect(y, 0, n, n * round);
    }
    const auto status =
        clblast::Axpy(n, 2.0F, filled(n, 1)(), 0, 1, filled(n - 1, 1)(), 0, 1, &queue());
    std::printf("status %d\n", static_cast<int>(status));
  }

  // Four threads on the one queue, at two shapes in turn.
  void threads(const Sizes& s) {
    // CLBlast fills its tables on first use, without a lock, and crashes if threads meet there.
    bench::Parameters unused;
    require(clblast::RetrieveParameters(device(), "Xaxpy", clblast::Precision::kSingle, unused));
    std::vector<std::jthread> all;
    for (std::size_t thread = 1; thread <= 4; ++thread) {
      all.emplace_back([&, thread] {
        for (std::size_t i = 0; i < 10; ++i) gemm("gemm", i % 2 == 0 ? s : Sizes{8, 8, 8}, thread);
      });
    }
  }

  void override_table(const std::string& verb, const Sizes& s) const {
    if (verb == "transposer")
      require(clblast::OverrideParameters(
          device(), "Padtranspose", clblast::Precision::kSingle,
          {{"PADTRA_PAD", 0}, {"PADTRA_TILE", s[0]}, {"PADTRA_WPT", 1}}));
    if (verb == "threshold")
      require(clblast::OverrideParameters(device(), "GemmRoutine", clblast::Precision::kSingle,
                                          {{"XGEMM_MIN_INDIRECT_SIZE", s[0]}}));
    if (verb == "override")
      require(clblast::OverrideParameters(device(), "Xaxpy", clblast::Precision::kSingle,
                                          {{"VW", 1}, {"WGS", s[0]}, {"WPT", 1}}));
  }

  void show(const std::string& table, const std::string& name) {
    bench::Parameters parameters;
    require(clblast::RetrieveParameters(device(), table, clblast::Precision::kSingle, parameters));
    std::printf("%s=%zu\n", name.c_str(), parameters.at(name));
  }

  void set_option(const std::string& verb, const Sizes& s) {
    if (verb == "host") std::tie(host_offset, uses_parts) = std::pair(s[0], s.size() > 1);
    if (verb == "size_for") sized_for = s;
    if (verb == "binaries") needs_binaries = true;
    if (verb == "no_memory") has_memory = false;
  }

  void obey(const std::string& verb, const std::vector<std::string>& words, const Sizes& s) {
    if (verb == "gemm" || verb == "c_gemm" || verb == "lend") gemm(verb, s);
    if (verb == "rows") rows(s);
    if (verb == "in_place") in_place(s[0]);
    if (verb == "release") release();
    if (verb == "unseen_contexts") unseen_contexts(s[0]);
    if (verb == "varied") varied<float>(s);
    if (verb == "varied_double") varied<double>(s);
    if (verb == "new_queue")
      other_queue =
          std::exchange(queue, cl::CommandQueue(queue.getInfo<CL_QUEUE_CONTEXT>(), device));
    if (verb == "compiled") std::printf("compiled %d\n", compiled.load());
    if (verb == "new_context") queue = cl::CommandQueue(own_context = cl::Context(device), device);
    if (verb == "clear") {
      require(clblast::StatusCode{CLBlastClearCache()});
      std::printf("holders %u\n",
                  queue.getInfo<CL_QUEUE_CONTEXT>().getInfo<CL_CONTEXT_REFERENCE_COUNT>());
    }
    if (verb == "unordered")
      queue = cl::CommandQueue(queue.getInfo<CL_QUEUE_CONTEXT>(), device,
                               CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    if (verb == "gaps") gaps(s);
    if (verb == "symm") symm(s);
    if (verb == "axpy") axpy(s[0]);
    if (verb == "vectors") vectors(s[0]);
    if (verb == "threads") threads(s);
    if (verb == "temp") std::printf("temp %zu\n", temporary_bytes(s));
    if (verb == "exit") std::exit(static_cast<int>(s[0]));
    set_option(verb, s);
    override_table(verb, s);
    if (verb == "show") show(words[0], words[1]);
    if (verb == "wait") {
      std::fputs("waiting\n", stderr);
      pause();
    }
  }

  std::optional<std::size_t> host_offset;
  bool uses_parts = false;
  std::optional<Sizes> sized_for;
  std::minstd_rand random;
  cl::Device device = bench::find_device(0);
  cl::Context own_context{device};  // Intel's driver takes a queue's hold on it for none
  cl::CommandQueue queue{own_context, device};
  cl::CommandQueue other_queue;
};

template <typename Function>
Function* next_definition(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host,
                      cl_int* status) {
  if (has_memory || is_own_allocation)
    return next_definition<decltype(clCreateBuffer)>(__func__)(context, flags, size, host, status);
  *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return nullptr;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts,
                                     const size_t* lengths, cl_int* status) {
  ++compiled;
  return next_definition<decltype(clCreateProgramWithSource)>(__func__)(context, count, texts,
                                                                        lengths, status);
}

// The binary is most of the cost of a build on PoCL, and only a second context needs it.
cl_int clGetProgramInfo(cl_program program, cl_program_info query, size_t size, void* value,
                        size_t* size_returned) {
  if (!needs_binaries) {
    if (query == CL_PROGRAM_BINARY_SIZES) *static_cast<size_t*>(value) = 1;
    if (query == CL_PROGRAM_BINARY_SIZES || query == CL_PROGRAM_BINARIES) return CL_SUCCESS;
  }
  return next_definition<decltype(clGetProgramInfo)>(__func__)(program, query, size, value,
                                                               size_returned);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* global, const size_t* local,
                              cl_uint waits, const cl_event* wait_list, cl_event* event) {
  std::printf("%s/%zu\n", cl::Kernel(kernel, true).getInfo<CL_KERNEL_FUNCTION_NAME>().c_str(),
              local[0]);
  return next_definition<decltype(clEnqueueNDRangeKernel)>(__func__)(
      queue, kernel, dimensions, offset, global, local, waits, wait_list, event);
}
// NOLINTEND(readability-identifier-naming)

int main(int count, char** arguments) {
  User user;
  for (int i = 1; i < count; ++i) {
    std::istringstream argument(arguments[i]);
    std::string verb;
    std::getline(argument, verb, '=');
    std::vector<std::string> words;
    Sizes sizes;
    for (std::string word; std::getline(argument, word, ',');) {
      words.push_back(word);
      sizes.push_back(std::strtoul(word.c_str(), nullptr, 10));
    }
    user.obey(verb, words, sizes);
  }
}
