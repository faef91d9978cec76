#pragma once

// Every op.
#include "weft/ops/activations.hpp"
#include "weft/ops/arithmetic.hpp"
#include "weft/ops/custom.hpp"
#include "weft/ops/losses.hpp"
#include "weft/ops/optimizers.hpp"
#include "weft/ops/time.hpp"
#include "weft/ops/vectors.hpp"
