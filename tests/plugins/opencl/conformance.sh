#!/usr/bin/env bash
# A part of `graft check opencl` that covers every capability. PoCL takes half a second to compile
# each program and the whole suite has about a thousand, so these groups share few: mostly float32.
set -euo pipefail
graft=$1
# To give a program's binary, PoCL compiles it a second time.
config=$(mktemp)
trap 'rm -f "$config"' EXIT
echo "cache_dir =" >"$config"

groups=(
  {sigmoid,tanh,relu}{,_gradient}/float32
  {softmax,log_softmax}{,_gradient}/float32
  {gemm,gemv,axpy,dot,nrm2,asum,scal,swap}/float32
  convolution{,_data_gradient,_filter_gradient}/float32
  {max_pool,average_pool,lrn}{,_gradient}/float32
  {im2col,col2im,gather,scatter}/float32
  {reduce/argmax,reduce/sum,scan/sum,scan/max}/float32
  map/{multiply_add/float32,adam/float64,largest/uint8,cast/float32,random/{1,2,3}}
  recurrence/affine/float32
  fused_convolution/float32/3x3_bias_relu
  fused_gemm/float32/13x17x19_bias_residual_relu
  convolution/float64/uneven
  gemm/float16/13x17x19
)

for group in "${groups[@]}"; do
  output=$("$graft" check opencl --config "$config" --case "$group" --timeout 120 --json 2>&1) ||
    { echo "$group: $output" && exit 1; }
  echo "$group at ${SECONDS}s"
  if grep -E '"(declined|skipped)": *[1-9]' <<<"$output"; then exit 1; fi
done
