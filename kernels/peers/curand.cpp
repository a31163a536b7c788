// cuRAND's host interface, timed by the device's events. Its streams are laid out in its own way,
// so its numbers are not checked.
#include "kernels/native/rng/generator.hpp"
#include "kernels/peers/cuda.hpp"

namespace tuner::kernels::peers {
namespace {

using native::Kind;

const std::map<std::string, int> generator_types{
    {"xorwow", 101},  {"mrg32k3a", 121},          {"mtgp32", 141},
    {"mt19937", 142}, {"philox4x32_10", 161},     {"sobol32", 201},
    {"sobol64", 203}, {"scrambled_sobol32", 202}, {"scrambled_sobol64", 204}};
constexpr int dynamic_ordering = 104;

SharedLibrary open_curand() {
  return {{"libcurand.so", "libcurand.so.10"}, "curandCreateGenerator"};
}

class Curand final : public Peer {
 public:
  Curand(const Problem& problem, const SharedLibrary& driver)
      : driver_(driver),
        draw_(problem.arguments),
        out_(driver, draw_.count * draw_.distribution.bytes) {
    call(library_, "curandCreateGenerator", &generator_, generator_types.at(draw_.engine.name));
    if (problem.arguments.at("ordering") == Value("dynamic"))
      call(library_, "curandSetGeneratorOrdering", generator_, dynamic_ordering);
    if (draw_.engine.family == native::Family::sobol) {
      call(library_, "curandSetQuasiRandomGeneratorDimensions", generator_,
           static_cast<unsigned>(draw_.dimensions));
    }
    if (draw_.first > 0) call(library_, "curandSetGeneratorOffset", generator_, draw_.first);
    call(driver_, "cuEventCreate", &start_, 0U);
    call(driver_, "cuEventCreate", &end_, 0U);
  }

  Curand(const Curand&) = delete;
  Curand& operator=(const Curand&) = delete;

  ~Curand() override {
    library_.bind<int>("curandDestroyGenerator", generator_)();
    for (void* const event : {start_, end_}) driver_.bind<int>("cuEventDestroy_v2", event)();
  }

  // An untimed call keeps the device busy, so that the events leave out the launch's delay.
  Sample run() override {
    const auto generate = bind();
    auto sample = on_host_clock([&] {
      generate();
      call(driver_, "cuEventRecord", start_, nullptr);
      generate();
      call(driver_, "cuEventRecord", end_, nullptr);
      call(driver_, "cuCtxSynchronize");
    });
    float ms = 0;
    call(driver_, "cuEventElapsedTime", &ms, start_, end_);
    return {.device_ms = ms, .host_ms = std::max<double>(ms, sample.host_ms / 2)};
  }

 private:
  [[nodiscard]] std::function<void()> bind() const {
    const auto& of = draw_.distribution;
    const auto routine = [&](const std::string& name, auto... more) {
      return checked(library_, "curandGenerate" + name + (of.bytes == 8 ? "Double" : ""),
                     generator_, out_.address(), static_cast<std::size_t>(draw_.count), more...);
    };
    if (of.kind == Kind::poisson) return routine("Poisson", draw_.lambda);
    if (of.kind == Kind::bits) return routine("");
    if (of.kind == Kind::uniform) return routine("Uniform");
    const auto* name = of.kind == Kind::normal ? "Normal" : "LogNormal";
    return of.bytes == 8 ? routine(name, 0.0, 1.0) : routine(name, 0.0F, 1.0F);
  }

  const SharedLibrary& driver_;
  SharedLibrary library_ = open_curand();
  native::Draw draw_;
  CudaBuffer out_;
  void* generator_ = nullptr;
  void* start_ = nullptr;
  void* end_ = nullptr;
};

}  // namespace

std::string curand_path(const Device& device) {
  return cuda_driver(device) == nullptr ? "" : open_curand().path();
}

bool curand_has(const Problem& problem) {
  const native::Draw draw(problem.arguments);
  const auto& [engine, of] = std::tie(draw.engine, draw.distribution);
  const bool is_sobol = engine.family == native::Family::sobol;
  const bool needs_pairs = !is_sobol && (of.kind == Kind::normal || of.kind == Kind::log_normal);
  const bool is_refused = (is_sobol && engine.point_bits() == 64 && of.kind == Kind::bits) ||
                          (engine.family == native::Family::twisters && draw.first > 0) ||
                          (needs_pairs && draw.count % 2 == 1);
  return generator_types.contains(engine.name) && of.bytes >= 4 && !is_refused;
}

std::unique_ptr<Peer> curand_peer(const Problem& problem, const Device& device) {
  return std::make_unique<Curand>(problem, *cuda_driver(device));
}

}  // namespace tuner::kernels::peers
