/* Values that every part of the ABI uses. */
#ifndef GRAFT_ABI_TYPES_H
#define GRAFT_ABI_TYPES_H

#include <stdint.h>

#define GRAFT_MAX_RANK 8
#define GRAFT_MAX_OPERANDS 32

/* Gives a field a default in C++, so that callers name only what differs. */
#ifdef __cplusplus
#define GRAFT_DEFAULT(...) {__VA_ARGS__}
#else
#define GRAFT_DEFAULT(...)
#endif

typedef int32_t graft_status;
enum {
  GRAFT_OK = 0,
  GRAFT_DECLINED = 1,      /* From query: this problem cannot be run here. */
  GRAFT_UNAVAILABLE = 2,   /* From create: this machine has no usable device. */
  GRAFT_BAD_SETTING = 3,   /* From create: a value in the config section is wrong. */
  GRAFT_FAILED = 4,        /* This call failed; the device goes on working. */
  GRAFT_OUT_OF_MEMORY = 5, /* Likewise, for want of memory. */
  GRAFT_DEVICE_LOST = 6    /* The device cannot recover; only clean-up calls follow. */
};

/* The host's room for the cause, in words, of any status but GRAFT_OK. */
typedef struct graft_message {
  char text[1024];
} graft_message;

typedef uint32_t graft_dtype;
enum {
  GRAFT_BOOL = 1, /* One byte: 0 or 1. */
  GRAFT_I8 = 2,
  GRAFT_I16 = 3,
  GRAFT_I32 = 4,
  GRAFT_I64 = 5,
  GRAFT_U8 = 6,
  GRAFT_U16 = 7,
  GRAFT_U32 = 8,
  GRAFT_U64 = 9,
  GRAFT_F16 = 10,
  GRAFT_BF16 = 11,
  GRAFT_F32 = 12,
  GRAFT_F64 = 13
};

/* A place in a memory space. In host memory it is the address (char*)memory + offset; in a device's
 * own, `memory` is a handle that graft_memory.allocate gave. The offset is in bytes. */
typedef struct graft_buffer {
  void* memory;
  uint64_t offset;
} graft_buffer;

#endif
