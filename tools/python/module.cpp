// The module tuner._core; tuner/_core.pyi has its types. No call keeps the interpreter's lock while
// it may log, since a line that another thread is logging waits for that lock.
#include <pybind11/functional.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "kernels/spec/t1/in_memory.hpp"
#include "tools/app/problem_choice.hpp"
#include "tools/app/tuned_sets.hpp"
#include "tools/python/job.hpp"
#include "tuner/core/log.hpp"

namespace tuner::python {
namespace {

namespace py = pybind11;
using kernels::spec::KernelInMemory;
using Unlocked = py::call_guard<py::gil_scoped_release>;

using Texts = std::vector<std::pair<std::string, std::string>>;
using AtSizes = std::tuple<std::string, std::string, std::vector<Texts>>;
using Data = std::function<std::string(std::size_t, std::size_t, bool, std::string)>;
using Judge = std::function<std::optional<std::string>(std::size_t, py::list)>;

Problem open_kernel(std::string label, const std::vector<AtSizes>& at_sizes, std::string identity,
                    const Data& data, const Judge& judge) {
  KernelInMemory kernel{.label = std::move(label), .identity = std::move(identity)};
  for (const auto& [t1, variant, sources] : at_sizes) {
    auto& made = kernel.at_sizes.emplace_back(KernelInMemory::AtSizes{t1, variant});
    for (const auto& texts : sources) {
      auto& source = made.sources.emplace_back();
      for (const auto& [path, content] : texts) source.push_back({path, content});
    }
  }
  kernel.data = [&](std::size_t at, std::size_t argument, bool is_expected, const auto& type) {
    return data(at, argument, is_expected, type.scalar_name());
  };
  if (judge) {
    kernel.judge = [judge](std::size_t at, const std::vector<std::string>& outputs) {
      const py::gil_scoped_acquire locked;
      py::list contents;
      for (const auto& output : outputs) contents.append(py::bytes(output));
      const auto fault = judge(at, contents);
      if (!fault) throw Interrupted();
      return *fault;
    };
  }
  const py::gil_scoped_release unlocked;
  return kernels::spec::open_in_memory(kernel);
}

// The callback is never released, since the log outlives the interpreter.
void send_log_to(py::function callback) {
  log::configure(
      {.level = log::Level::debug,
       .callback = [kept = callback.release()](log::Level level, const std::string& line) {
         const py::gil_scoped_acquire locked;
         try {
           kept(static_cast<int>(level), py::bytes(line));
         } catch (py::error_already_set& error) {
           error.discard_as_unraisable("logging for tuner");
         }
       }});
}

void bind_lookup(py::module_& module) {
  const py::class_<Device> device(module, "Device", py::module_local());
  py::class_<app::TunedSets>(module, "TunedSets", py::module_local())
      .def(py::init([](const std::string& database, const Device& of, const std::string& kernel,
                       const std::string& precision, const app::Text& objective,
                       bool has_cold_cache) {
        const py::gil_scoped_release unlocked;
        app::ProblemChoice choice;
        choice.set_criterion(objective, has_cold_cache);
        return app::TunedSets(database, of, kernel, parse_precision(precision), choice.criterion);
      }))
      .def("at", [](const app::TunedSets& sets, const Shape& sizes, const std::string& label) {
        const auto* found = sets.at(sizes, label);
        return found != nullptr ? py::cast(*found) : py::none();
      });
  module.def("default_database", [] { return db::default_path().string(); });
}

void bind_jobs(py::module_& module) {
  py::class_<Problem>(module, "Kernel", py::module_local()).def(py::init(&open_kernel));
  py::class_<Job>(module, "Job", py::module_local())
      .def(py::init<std::string, std::string, app::Text, app::Text>())
      .def("stop", &Job::stop)
      .def("progress", &Job::progress)
      .def("device", &Job::device, Unlocked())
      .def("tune", &Job::tune, Unlocked())
      .def("run", &Job::run, Unlocked())
      .def("write_cache", &Job::write_cache, Unlocked());
}

void bind(py::module_& module) {
  module.attr("__version__") = TUNER_VERSION;
  py::register_local_exception<InputError>(module, "InputError", PyExc_ValueError);
  py::register_local_exception<JobError>(module, "JobError", PyExc_RuntimeError);
  py::register_local_exception<Interrupted>(module, "Interrupted");
  module.def("send_log_to", &send_log_to);
  bind_lookup(module);
  bind_jobs(module);
}

}  // namespace
}  // namespace tuner::python

PYBIND11_MODULE(_core, module) { tuner::python::bind(module); }  // NOLINT
