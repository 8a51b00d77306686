#pragma once

#include <cstdint>

namespace stridesim {

/// product[rows][columns] = left[rows][depth] · right[depth][columns], on one thread.
void eigen_product(const float* left, const float* right, float* product, std::int64_t rows,
                   std::int64_t depth, std::int64_t columns);

}  // namespace stridesim
