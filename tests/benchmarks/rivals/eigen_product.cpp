#include "eigen_product.hpp"

#include <Eigen/Core>

namespace stridesim {

void eigen_product(const float* left, const float* right, float* product, std::int64_t rows,
                   std::int64_t depth, std::int64_t columns) {
  using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  Eigen::Map<Matrix>(product, rows, columns).noalias() =
      Eigen::Map<const Matrix>(left, rows, depth) * Eigen::Map<const Matrix>(right, depth, columns);
}

}  // namespace stridesim
