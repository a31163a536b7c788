// Prints a kernel's build options for one size. It tunes only if nothing is stored for that size.
#include <iostream>
#include <tuner/tuner.hpp>

int main(int count, char** words) try {
  const std::string file = count > 1 ? words[1] : "blur_sizes.json";
  const tuner::api::Sizes sizes{{"width", 640}, {"height", 480}};
  auto parameters = tuner::api::Lookup("blur").best(sizes);
  if (!parameters) {
    tuner::api::Options options;
    options.evaluations = "3";
    const auto result = tuner::api::tune(file, sizes, options);
    std::cout << "Tuned: " << result.time_ms << " ms\n";
    parameters = result.parameters;
  }
  for (const auto& [name, value] : *parameters) std::cout << "-D" << name << '=' << value << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
