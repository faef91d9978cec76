#pragma once

// All of Weft.
#include "weft/graph/autodiff.hpp"
#include "weft/graph/evaluate.hpp"
#include "weft/graph/graphviz.hpp"
#include "weft/graph/unroll.hpp"
#include "weft/models/data/csv.hpp"
#include "weft/models/files/model_file.hpp"
#include "weft/models/layers/discrete.hpp"
#include "weft/models/layers/layers.hpp"
#include "weft/models/model/predict.hpp"
#include "weft/models/model/reuse.hpp"
#include "weft/models/plants/wav.hpp"
#include "weft/models/storage/weft_file.hpp"
#include "weft/models/study/compare.hpp"
#include "weft/models/study/study.hpp"
#include "weft/models/training/learner.hpp"
#include "weft/ops/ops.hpp"
