#!/usr/bin/env bash
# misfits.sh COMPILER FLAG...: each network of misfits.cpp gives one error, with the layer, the reason
# and the shapes.
set -euo pipefail

errors=$("$@" -std=c++23 -fsyntax-only -DMISFITS "$(dirname "$0")/misfits.cpp" 2>&1 |
  grep 'error: ' | sed 's/graft::nn::typed:://g; s/Because:://g; s/> >/>>/g' || true)
echo "$errors"
expected=(
  'Conv<16, 3.*the_window_is_larger_than_the_input, Shape<4, 2, 2>'
  'Conv<4, 5.*it_needs_channels_and_1_to_3_spatial_axes, Shape<784>'
  'Reshape<3, 3>, the_count_of_elements_differs, Shape<10>'
  'Residual<Dense<7.*shapes_that_differ, Shape<5>, Shape<5>, Shape<7>'
  'Concatenate<Dense<1.*shapes_that_differ, Shape<2, 6>, Shape<2, 1>, Shape<2, 6>'
  'Attention<4.*the_heads_do_not_divide_the_features, Shape<4, 6>'
  'Network<Input<float, 3>.*it_needs_another_shape, Shape<4>, Shape<3>'
)
for words in "${expected[@]}"; do
  grep -q "LayerDoesNotFit<$words" <<<"$errors" || {
    echo "No error has: $words" >&2
    exit 1
  }
done
(($(wc -l <<<"$errors") == ${#expected[@]}))
