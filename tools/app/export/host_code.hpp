// C functions that build and launch a native kernel, as its recipe says.
#pragma once

#include "kernels/native/recipe.hpp"

namespace tuner::app {

enum class Constants {
  fixed,     // the recipe's own are written out
  variable,  // they are read from the object's `constants`, in the order of the recipe's
};

// The type `prefix` and its functions; configs/native.h.in describes them.
std::string host_code(const kernels::native::Variant& variant,
                      const kernels::native::Recipe& recipe, const std::string& prefix,
                      Constants constants);

}  // namespace tuner::app
