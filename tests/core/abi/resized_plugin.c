/* A ReLU whose tables are as a plugin's would be that was built against other headers: with LONGER
 * each has more at its end, and without it each stops early, ahead of rubbish. The setting `cut`
 * names a table to cut too short to be of use. */
#include <graft/abi.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(misc-unused-parameters): the ABI fixes the signatures. */

enum { kRoom = 256 };

typedef struct Instance {
  char cut[32];
  const graft_capability* capability;
  const graft_device* device;
  union {
    char bytes[kRoom];
    void* aligned;
  } tables[5];
  int used;
} Instance;

/* Copies a table, or its first `shorter` bytes, into room that is otherwise rubbish. */
static void* resize(void* room, const void* table, size_t whole, size_t shorter, int cut) {
  const size_t valid = cut ? 2 * sizeof(uint32_t) : LONGER ? whole : shorter;
  const uint32_t size = LONGER && !cut ? kRoom : (uint32_t)valid;
  memset(room, 0xee, kRoom);
  memcpy(room, table, valid);
  memcpy(room, &size, sizeof size);
  return room;
}

static void* keep(Instance* self, const char* name, const void* table, size_t whole,
                  size_t shorter) {
  return resize(&self->tables[self->used++], table, whole, shorter, strcmp(self->cut, name) == 0);
}

static char* address(graft_buffer buffer) { return (char*)buffer.memory + buffer.offset; }

typedef struct Kernel {
  int64_t count;
  char table[kRoom];
} Kernel;

static graft_status run(void* state, const graft_buffer* operands, graft_buffer workspace,
                        graft_message* error) {
  for (int64_t i = 0; i < ((Kernel*)state)->count; ++i) {
    const float x = ((float*)address(operands[0]))[i];
    ((float*)address(operands[1]))[i] = x < 0 ? 0 : x;
  }
  return GRAFT_OK;
}

/* A table that is cut before `destroy` cannot be freed. This shows a leak checker that we know. */
static void* volatile cut_kernel;
static void* volatile cut_backend;

static graft_status query(void* state, const graft_problem* problem, graft_axis_order* preferred,
                          graft_message* reason) {
  const graft_operand* x = problem->operands;
  const int fits = x->dtype == GRAFT_F32 && x->rank == 1 && x[0].strides[0] == 1;
  return fits && x[1].strides[0] == 1 ? GRAFT_OK : GRAFT_DECLINED;
}

static graft_status prepare(void* state, const graft_problem* problem, const graft_kernel** out,
                            graft_message* error) {
  Kernel* self = malloc(sizeof *self);
  const graft_kernel table = {.state = self, .run = run, .destroy = free};
  if (!self) return GRAFT_OUT_OF_MEMORY;
  const int is_cut = strcmp(((Instance*)state)->cut, "kernel") == 0;
  if (is_cut) cut_kernel = self;
  self->count = problem->operands[0].shape[0];
  *out = resize(self->table, &table, sizeof table, offsetof(graft_kernel, workspace_bytes), is_cut);
  return GRAFT_OK;
}

static graft_status allocate(void* state, uint64_t bytes, void** memory, graft_message* error) {
  *memory = malloc(bytes);
  return *memory ? GRAFT_OK : GRAFT_OUT_OF_MEMORY;
}

static void release(void* state, void* memory) { free(memory); }

static graft_status upload(void* state, graft_buffer target, const void* source, uint64_t bytes,
                           graft_message* error) {
  memcpy(address(target), source, bytes);
  return GRAFT_OK;
}

static graft_status download(void* state, void* target, graft_buffer source, uint64_t bytes,
                             graft_message* error) {
  memcpy(target, address(source), bytes);
  return GRAFT_OK;
}

static graft_status finish(void* state, graft_message* error) { return GRAFT_OK; }

static graft_status create(const graft_host* host, const graft_backend** out,
                           graft_message* error) {
  Instance* self = calloc(1, sizeof *self);
  const graft_capability relu = {
      .id = "graft.relu/1", .state = self, .query = query, .prepare = prepare, .tolerance = 0.5};
  const graft_device device = {0, GRAFT_DEVICE_GPU, "resized", 7, 9};
  const graft_memory memory = {0, 8, 1U << 30, allocate, release, upload, download};
  const graft_queue queue = {.wait = finish};
  graft_backend backend = {
      .state = self, .destroy = free, .capability_count = 1, .device_count = 1};
  if (!self) return GRAFT_OUT_OF_MEMORY;
  if (host->setting_count > 0) strncpy(self->cut, host->settings[0].value, sizeof self->cut - 1);
  if (strcmp(self->cut, "backend") == 0) cut_backend = self;
  self->capability =
      keep(self, "capability", &relu, sizeof relu, offsetof(graft_capability, tolerance));
  self->device = keep(self, "device", &device, sizeof device, offsetof(graft_device, memory_bytes));
  backend.capabilities = &self->capability;
  backend.devices = &self->device;
  backend.memory = keep(self, "memory", &memory, sizeof memory, sizeof memory);
  backend.queue = keep(self, "queue", &queue, sizeof queue, sizeof queue);
  *out = keep(self, "backend", &backend, sizeof backend, offsetof(graft_backend, memory));
  return GRAFT_OK;
}

const graft_plugin* graft_plugin_entry(void) {
  static const char* const keys[] = {"cut", nullptr};
  static const graft_plugin plugin = {0, GRAFT_ABI_VERSION, "resized", "1", create, keys};
  static void* room[kRoom / sizeof(void*)];
  return resize((void*)room, &plugin, sizeof plugin, offsetof(graft_plugin, setting_keys), 0);
}
/* NOLINTEND(misc-unused-parameters) */
