/* ReLU on contiguous float32, in C99 with nothing but the ABI's header. */
#include <graft/abi.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct ReluKernel {
  graft_kernel table;
  int64_t count;
} ReluKernel;

static graft_status refuse(graft_status status, const char* cause, graft_message* message) {
  snprintf(message->text, sizeof message->text, "%s", cause);
  return status;
}

/* The number of elements, or 0 unless they are contiguous float32. */
static int64_t count_floats(const graft_operand* operand) {
  int64_t count = 1;
  for (uint32_t axis = operand->rank; axis-- > 0;) {
    if (operand->shape[axis] != 1 && operand->strides[axis] != count) return 0;
    count *= operand->shape[axis];
  }
  return operand->dtype == GRAFT_F32 ? count : 0;
}

static graft_status run(void* state, const graft_buffer* operands, graft_buffer workspace,
                        graft_message* error) {
  const ReluKernel* kernel = state;
  const float* x = (const float*)((char*)operands[0].memory + operands[0].offset);
  float* y = (float*)((char*)operands[1].memory + operands[1].offset);
  (void)workspace;
  (void)error;
  for (int64_t i = 0; i < kernel->count; ++i) {
    y[i] = x[i] < 0 ? 0 : x[i];
  }
  return GRAFT_OK;
}

static graft_status query(void* state, const graft_problem* problem, graft_axis_order* preferred,
                          graft_message* reason) {
  (void)state;
  (void)preferred;
  if (count_floats(&problem->operands[0]) == 0 || count_floats(&problem->operands[1]) == 0) {
    return refuse(GRAFT_DECLINED, "needs contiguous float32", reason);
  }
  return GRAFT_OK;
}

static graft_status prepare(void* state, const graft_problem* problem, const graft_kernel** table,
                            graft_message* error) {
  ReluKernel* kernel = malloc(sizeof *kernel);
  (void)state;
  if (!kernel) return refuse(GRAFT_OUT_OF_MEMORY, "no memory for a kernel", error);
  kernel->table =
      (graft_kernel){.size = sizeof(graft_kernel), .state = kernel, .run = run, .destroy = free};
  kernel->count = count_floats(&problem->operands[0]);
  *table = &kernel->table;
  return GRAFT_OK;
}

/* With no state to keep, every runtime can have the same backend table. */
static graft_status create(const graft_host* host, const graft_backend** table,
                           graft_message* error) {
  static const graft_capability relu = {
      .size = sizeof relu, .id = "graft.relu/1", .query = query, .prepare = prepare};
  static const graft_capability* const capabilities[] = {&relu};
  static const graft_backend backend = {
      .size = sizeof backend, .capabilities = capabilities, .capability_count = 1};
  (void)host;
  (void)error;
  *table = &backend;
  return GRAFT_OK;
}

const graft_plugin* graft_plugin_entry(void) {
  static const graft_plugin plugin = {.size = sizeof plugin,
                                      .abi_version = GRAFT_ABI_VERSION,
                                      .name = "c99",
                                      .version = "1.0.0",
                                      .create = create};
  return &plugin;
}
