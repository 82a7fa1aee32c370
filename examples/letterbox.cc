// Turns a video frame into a network's input: padded to a square, BGR to RGB, planar, float.
#include <iostream>
#include <vector>

#include "restride/restride.h"

namespace rs = restride;

rs::Value letterbox(const rs::Value& frame) {
  const rs::Value square = rs::pad(frame, {{280, 280}, {0, 0}, {0, 0}}, 114);
  return rs::astype(rs::transpose(rs::flip(square, {2}), {2, 0, 1}), rs::f32);
}

int main() {
  std::vector<uint8_t> frame(720 * 1280 * 3);
  frame[2] = 255;  // the first pixel is red
  std::vector<float> eager(3 * 1280 * 1280), planned(eager.size());

  // Eagerly, in one line. Nothing moves until `copy`, which makes one pass.
  rs::copy(letterbox(rs::ConstView(frame.data(), {720, 1280, 3})), rs::View(eager.data(), {3, 1280, 1280}));

  // Or compile once, and run on any addresses without allocating.
  const rs::Value input(rs::TensorDesc(rs::u8, {720, 1280, 3}));
  const rs::Plan plan({input}, {letterbox(input)});
  plan.run({frame.data()}, {planned.data()});
  std::cout << plan.explain() << '\n';

  return planned == eager && planned[0] == 114 && planned[280 * 1280] == 255 ? 0 : 1;
}
