#!/usr/bin/env bash
# Small cases on Oclgrind's simulated device, which sees the races and overruns that PoCL hides.
set -euo pipefail
graft=$1
command -v oclgrind || exit 77
log=$(mktemp)
trap 'rm -f "$log"' EXIT

simulate() {
  oclgrind --check-api --data-races --uniform-writes --log "$log" "$graft" "$@"
}

# The simulator must be watching: with its barriers taken out, a reduction has to race. The
# cache knows nothing of that option, so this run has none.
OCLGRIND_BUILD_OPTIONS='-Dbarrier=(void)' simulate check opencl --config <(echo "cache_dir =") \
  --case reduce/sum/float32/inner/dense >/dev/null 2>&1 || true
grep -m 1 "data race" "$log"

# Each kernel, and each way in which it shares out its work.
cases=(
  map/{shared_values/in_place_mixed,index/3x5x7x11/mixed,cast/float16/bfloat16,divide/int64}
  reduce/sum/float32/{inner,outer,all_but_channels}/mixed
  reduce/argmin/int32/middle/reversed
  reduce/{sum,argmax}/float32/long_outer/page_end
  softmax/float32/{classes,first_axis}/in_place
  log_softmax_gradient/float32/middle_axis/in_place_mixed
  softmax/float32/long_columns/in_place
  scatter/float32/all_alike_by_int64/page_end
  scan/sum/float32/{{inner,outer}/in_place,long_outer/page_end}
  {gather,scatter}/float32/{vector,middle}_by_int64/{page_end,reversed}
  convolution{,_data_gradient,_filter_gradient}/float32/{3x3,uneven}/{page_end,reversed}
  convolution_filter_gradient/float32/5x5_one_channel/page_end
  fused_convolution/float32/3x3_bias_residual_relu/channels_last
  gemm/float32/65x133x37_alpha-0.7_beta1.3/reversed
  {max_pool,max_pool_gradient,average_pool,average_pool_gradient,im2col,col2im}/float32/3d/reversed
  {lrn,lrn_gradient}/float32/even_size/reversed
  {gemv/float32/37x67_alpha1_beta0,dot/float32/67,nrm2/float32/67}/offset
)
for case in "${cases[@]}"; do
  : >"$log"
  output=$(simulate check opencl --case "$case" --timeout 120 2>&1) || { echo "$output" && exit 1; }
  echo "$case at ${SECONDS}s"
  # Oclgrind's findings leave the exit status alone.
  if [[ -s $log ]]; then
    head -n 40 "$log"
    exit 1
  fi
done
