// The whole C++ API.
#pragma once

#include "restride/buffer.h"
#include "restride/chunks.h"
#include "restride/eager.h"
#include "restride/error.h"
#include "restride/executor.h"
#include "restride/gradient.h"
#include "restride/graph.h"
#include "restride/ops.h"
#include "restride/pack.h"
#include "restride/plan.h"
#include "restride/rearrange.h"
#include "restride/serialize.h"
#include "restride/simd.h"
#include "restride/tensor.h"
#include "restride/value.h"
#include "restride/views.h"
