/* Every size, offset and value of the ABI on a 64-bit machine, checked while this compiles as C and
 * as C++. A number here never changes: a table may only gain fields at its end, and so a new size.
 */
#ifndef GRAFT_TESTS_PINS_H
#define GRAFT_TESTS_PINS_H

#include <graft/abi.h>
#include <stddef.h> /* NOLINT(modernize-deprecated-headers): this is C too. */

#ifdef __cplusplus
#define PIN(actual, pinned) static_assert((actual) == (pinned))
#else
#define PIN(actual, pinned) extern char graft_pin[(actual) == (pinned) ? 1 : -1]
#endif
#define SIZE(type, bytes) PIN(sizeof(type), bytes)
#define FIELD(type, field, offset, bytes) \
  PIN(offsetof(type, field), offset);     \
  PIN(sizeof(((type*)0)->field), bytes)

/* NOLINTBEGIN(bugprone-sizeof-expression,readability-redundant-declaration): pointers are pinned
 * too, and C99 asserts by declaring. */

SIZE(graft_axis_order, 12);
FIELD(graft_axis_order, rank, 0, 4);
FIELD(graft_axis_order, axes, 4, 8);

SIZE(graft_packing, 24);
FIELD(graft_packing, format, 0, 8);
FIELD(graft_packing, bytes, 8, 8);
FIELD(graft_packing, operand, 16, 4);
FIELD(graft_packing, reserved, 20, 4);

SIZE(graft_kernel, 64);
FIELD(graft_kernel, size, 0, 4);
FIELD(graft_kernel, reserved, 4, 4);
FIELD(graft_kernel, state, 8, 8);
FIELD(graft_kernel, run, 16, 8);
FIELD(graft_kernel, destroy, 24, 8);
FIELD(graft_kernel, workspace_bytes, 32, 8);
FIELD(graft_kernel, packings, 40, 8);
FIELD(graft_kernel, packing_count, 48, 8);
FIELD(graft_kernel, pack, 56, 8);

SIZE(graft_capability, 48);
FIELD(graft_capability, size, 0, 4);
FIELD(graft_capability, reserved, 4, 4);
FIELD(graft_capability, id, 8, 8);
FIELD(graft_capability, state, 16, 8);
FIELD(graft_capability, query, 24, 8);
FIELD(graft_capability, prepare, 32, 8);
FIELD(graft_capability, tolerance, 40, 8);

PIN(GRAFT_DEVICE_CPU, 1);
PIN(GRAFT_DEVICE_GPU, 2);
PIN(GRAFT_DEVICE_ACCELERATOR, 3);

SIZE(graft_device, 32);
FIELD(graft_device, size, 0, 4);
FIELD(graft_device, kind, 4, 4);
FIELD(graft_device, name, 8, 8);
FIELD(graft_device, compute_units, 16, 8);
FIELD(graft_device, memory_bytes, 24, 8);

SIZE(graft_memory, 48);
FIELD(graft_memory, size, 0, 4);
FIELD(graft_memory, alignment, 4, 4);
FIELD(graft_memory, largest_allocation, 8, 8);
FIELD(graft_memory, allocate, 16, 8);
FIELD(graft_memory, release, 24, 8);
FIELD(graft_memory, upload, 32, 8);
FIELD(graft_memory, download, 40, 8);

SIZE(graft_queue, 16);
FIELD(graft_queue, size, 0, 4);
FIELD(graft_queue, reserved, 4, 4);
FIELD(graft_queue, wait, 8, 8);

SIZE(graft_copy, 40);
FIELD(graft_copy, target, 0, 16);
FIELD(graft_copy, source, 16, 16);
FIELD(graft_copy, bytes, 32, 8);

SIZE(graft_replay, 48);
FIELD(graft_replay, size, 0, 4);
FIELD(graft_replay, reserved, 4, 4);
FIELD(graft_replay, begin, 8, 8);
FIELD(graft_replay, end, 16, 8);
FIELD(graft_replay, play, 24, 8);
FIELD(graft_replay, discard, 32, 8);
FIELD(graft_replay, copy, 40, 8);

PIN(GRAFT_LOG_ERROR, 1);
PIN(GRAFT_LOG_WARNING, 2);
PIN(GRAFT_LOG_INFO, 3);
PIN(GRAFT_LOG_DEBUG, 4);

SIZE(graft_setting, 24);
FIELD(graft_setting, key, 0, 8);
FIELD(graft_setting, value, 8, 8);
FIELD(graft_setting, origin, 16, 8);

SIZE(graft_host, 56);
FIELD(graft_host, size, 0, 4);
FIELD(graft_host, thread_count, 4, 4);
FIELD(graft_host, state, 8, 8);
FIELD(graft_host, parallel_for, 16, 8);
FIELD(graft_host, log, 24, 8);
FIELD(graft_host, settings, 32, 8);
FIELD(graft_host, setting_count, 40, 8);
FIELD(graft_host, cache_dir, 48, 8);

PIN(GRAFT_ABI_VERSION, 1);
PIN(GRAFT_BACKEND_SERIAL, 1);

SIZE(graft_backend, 80);
FIELD(graft_backend, size, 0, 4);
FIELD(graft_backend, flags, 4, 4);
FIELD(graft_backend, state, 8, 8);
FIELD(graft_backend, destroy, 16, 8);
FIELD(graft_backend, capabilities, 24, 8);
FIELD(graft_backend, capability_count, 32, 8);
FIELD(graft_backend, devices, 40, 8);
FIELD(graft_backend, device_count, 48, 4);
FIELD(graft_backend, chosen_device, 52, 4);
FIELD(graft_backend, memory, 56, 8);
FIELD(graft_backend, queue, 64, 8);
FIELD(graft_backend, replay, 72, 8);

SIZE(graft_plugin, 40);
FIELD(graft_plugin, size, 0, 4);
FIELD(graft_plugin, abi_version, 4, 4);
FIELD(graft_plugin, name, 8, 8);
FIELD(graft_plugin, version, 16, 8);
FIELD(graft_plugin, create, 24, 8);
FIELD(graft_plugin, setting_keys, 32, 8);

PIN(GRAFT_READ, 1);
PIN(GRAFT_OVERWRITE, 2);
PIN(GRAFT_UPDATE, 3);
PIN(GRAFT_OPERAND_CONSTANT, 1);

SIZE(graft_operand, 152);
FIELD(graft_operand, dtype, 0, 4);
FIELD(graft_operand, rank, 4, 4);
FIELD(graft_operand, shape, 8, 64);
FIELD(graft_operand, strides, 72, 64);
FIELD(graft_operand, access, 136, 4);
FIELD(graft_operand, alignment, 140, 4);
FIELD(graft_operand, aliases, 144, 4);
FIELD(graft_operand, flags, 148, 4);

SIZE(graft_problem, 32);
FIELD(graft_problem, size, 0, 4);
FIELD(graft_problem, operand_count, 4, 4);
FIELD(graft_problem, operands, 8, 8);
FIELD(graft_problem, params, 16, 8);
FIELD(graft_problem, params_size, 24, 8);

PIN(GRAFT_MAX_RANK, 8);
PIN(GRAFT_MAX_OPERANDS, 32);
PIN(GRAFT_OK, 0);
PIN(GRAFT_DECLINED, 1);
PIN(GRAFT_UNAVAILABLE, 2);
PIN(GRAFT_BAD_SETTING, 3);
PIN(GRAFT_FAILED, 4);
PIN(GRAFT_OUT_OF_MEMORY, 5);
PIN(GRAFT_DEVICE_LOST, 6);
PIN(GRAFT_BOOL, 1);
PIN(GRAFT_I8, 2);
PIN(GRAFT_I16, 3);
PIN(GRAFT_I32, 4);
PIN(GRAFT_I64, 5);
PIN(GRAFT_U8, 6);
PIN(GRAFT_U16, 7);
PIN(GRAFT_U32, 8);
PIN(GRAFT_U64, 9);
PIN(GRAFT_F16, 10);
PIN(GRAFT_BF16, 11);
PIN(GRAFT_F32, 12);
PIN(GRAFT_F64, 13);

SIZE(graft_status, 4);
SIZE(graft_dtype, 4);

SIZE(graft_message, 1024);
FIELD(graft_message, text, 0, 1024);

SIZE(graft_buffer, 16);
FIELD(graft_buffer, memory, 0, 8);
FIELD(graft_buffer, offset, 8, 8);

SIZE(graft_gemm_params, 16);
FIELD(graft_gemm_params, alpha, 0, 8);
FIELD(graft_gemm_params, beta, 8, 8);

PIN(GRAFT_MAX_SPATIAL_RANK, 3);

SIZE(graft_window, 96);
FIELD(graft_window, stride, 0, 24);
FIELD(graft_window, dilation, 24, 24);
FIELD(graft_window, pad_before, 48, 24);
FIELD(graft_window, pad_after, 72, 24);

SIZE(graft_convolution_params, 104);
FIELD(graft_convolution_params, window, 0, 96);
FIELD(graft_convolution_params, groups, 96, 8);

SIZE(graft_pool_params, 120);
FIELD(graft_pool_params, size, 0, 24);
FIELD(graft_pool_params, window, 24, 96);

PIN(GRAFT_MAP_MAX_INPUTS, 24);
PIN(GRAFT_MAP_MAX_OUTPUTS, 8);
PIN(GRAFT_MAP_MAX_INSTRUCTIONS, 128);
PIN(GRAFT_RECURRENCE_MAX_KEPT, 28);
PIN(GRAFT_OP_INPUT, 1);
PIN(GRAFT_OP_CONSTANT, 2);
PIN(GRAFT_OP_INDEX, 3);
PIN(GRAFT_OP_COORDINATE, 4);
PIN(GRAFT_OP_CAST, 5);
PIN(GRAFT_OP_WHERE, 6);
PIN(GRAFT_OP_NEGATE, 7);
PIN(GRAFT_OP_ABS, 8);
PIN(GRAFT_OP_ADD, 9);
PIN(GRAFT_OP_SUBTRACT, 10);
PIN(GRAFT_OP_MULTIPLY, 11);
PIN(GRAFT_OP_DIVIDE, 12);
PIN(GRAFT_OP_MINIMUM, 13);
PIN(GRAFT_OP_MAXIMUM, 14);
PIN(GRAFT_OP_FLOOR, 15);
PIN(GRAFT_OP_SQRT, 16);
PIN(GRAFT_OP_EXP, 17);
PIN(GRAFT_OP_LOG, 18);
PIN(GRAFT_OP_TANH, 19);
PIN(GRAFT_OP_SIGMOID, 20);
PIN(GRAFT_OP_EQUAL, 21);
PIN(GRAFT_OP_NOT_EQUAL, 22);
PIN(GRAFT_OP_LESS, 23);
PIN(GRAFT_OP_LESS_EQUAL, 24);
PIN(GRAFT_OP_AND, 25);
PIN(GRAFT_OP_OR, 26);
PIN(GRAFT_OP_XOR, 27);
PIN(GRAFT_OP_NOT, 28);
PIN(GRAFT_OP_SHIFT_LEFT, 29);
PIN(GRAFT_OP_SHIFT_RIGHT, 30);
PIN(GRAFT_OP_SIN, 31);
PIN(GRAFT_OP_COS, 32);
PIN(GRAFT_OP_LOG1P, 33);
PIN(GRAFT_OP_EXPM1, 34);
PIN(GRAFT_OP_ERF, 35);
PIN(GRAFT_OP_ROUND, 36);
PIN(GRAFT_OP_ATAN2, 37);
PIN(GRAFT_OP_POW, 38);
PIN(GRAFT_OP_FMOD, 39);

SIZE(graft_immediate, 8);
FIELD(graft_immediate, integer, 0, 8);
FIELD(graft_immediate, real, 0, 8);

SIZE(graft_instruction, 16);
FIELD(graft_instruction, dtype, 0, 4);
FIELD(graft_instruction, opcode, 4, 1);
FIELD(graft_instruction, arguments, 5, 3);
FIELD(graft_instruction, immediate, 8, 8);

SIZE(graft_map_program, 2064);
FIELD(graft_map_program, input_count, 0, 2);
FIELD(graft_map_program, output_count, 2, 2);
FIELD(graft_map_program, instruction_count, 4, 4);
FIELD(graft_map_program, outputs, 8, 8);
FIELD(graft_map_program, instructions, 16, 2048);

PIN(GRAFT_REDUCE_SUM, 1);
PIN(GRAFT_REDUCE_PRODUCT, 2);
PIN(GRAFT_REDUCE_MIN, 3);
PIN(GRAFT_REDUCE_MAX, 4);
PIN(GRAFT_REDUCE_ARGMIN, 5);
PIN(GRAFT_REDUCE_ARGMAX, 6);

SIZE(graft_reduce_params, 2072);
FIELD(graft_reduce_params, reduction, 0, 4);
FIELD(graft_reduce_params, axes, 4, 4);
FIELD(graft_reduce_params, prologue, 8, 2064);

SIZE(graft_scale_params, 8);
FIELD(graft_scale_params, alpha, 0, 8);

SIZE(graft_average_pool_params, 128);
FIELD(graft_average_pool_params, size, 0, 24);
FIELD(graft_average_pool_params, window, 24, 96);
FIELD(graft_average_pool_params, count_padding, 120, 8);

SIZE(graft_lrn_params, 32);
FIELD(graft_lrn_params, size, 0, 8);
FIELD(graft_lrn_params, alpha, 8, 8);
FIELD(graft_lrn_params, beta, 16, 8);
FIELD(graft_lrn_params, bias, 24, 8);

SIZE(graft_scan_params, 16);
FIELD(graft_scan_params, axis, 0, 8);
FIELD(graft_scan_params, reduction, 8, 8);

SIZE(graft_broadcast_params, 8);
FIELD(graft_broadcast_params, root, 0, 8);

SIZE(graft_gather_params, 8);
FIELD(graft_gather_params, axis, 0, 8);

SIZE(graft_scatter_params, 16);
FIELD(graft_scatter_params, axis, 0, 8);
FIELD(graft_scatter_params, accumulate, 8, 8);

SIZE(graft_argsort_params, 16);
FIELD(graft_argsort_params, axis, 0, 8);
FIELD(graft_argsort_params, descending, 8, 8);

SIZE(graft_fused_gemm_params, 2064);
FIELD(graft_fused_gemm_params, epilogue, 0, 2064);

SIZE(graft_fused_convolution_params, 2168);
FIELD(graft_fused_convolution_params, convolution, 0, 104);
FIELD(graft_fused_convolution_params, epilogue, 104, 2064);

SIZE(graft_recurrence_params, 2096);
FIELD(graft_recurrence_params, kept_count, 0, 4);
FIELD(graft_recurrence_params, kept, 4, 28);
FIELD(graft_recurrence_params, step, 32, 2064);

SIZE(graft_softmax_params, 8);
FIELD(graft_softmax_params, axis, 0, 8);

/* NOLINTEND(bugprone-sizeof-expression,readability-redundant-declaration) */

#endif
