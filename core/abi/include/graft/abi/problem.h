/* A problem: all that is known about a call except its data. */
#ifndef GRAFT_ABI_PROBLEM_H
#define GRAFT_ABI_PROBLEM_H

#include <graft/abi/types.h>

enum {
  GRAFT_READ = 1,      /* Left unchanged. */
  GRAFT_OVERWRITE = 2, /* Holds anything beforehand, NaN included; every element is written. */
  GRAFT_UPDATE = 3     /* Read, then written. */
};

enum {
  GRAFT_OPERAND_CONSTANT = 1 /* The data never changes, so the kernel may ask for it packed. */
};

typedef struct graft_operand {
  graft_dtype dtype;
  uint32_t rank;
  int64_t shape[GRAFT_MAX_RANK];   /* Each at least 1: the host deals with empty tensors. */
  int64_t strides[GRAFT_MAX_RANK]; /* In elements. May be negative, and zero if only read. */
  uint32_t access;
  uint32_t alignment; /* Of element (0, ..., 0), in bytes: a power of two. */
  /* On a written operand, bit i says that operand i is the very same elements: an in-place call.
   * Otherwise what is written overlaps nothing. Operands that are only read may overlap freely. */
  uint32_t aliases;
  uint32_t flags;
} graft_operand;

/* The host has checked it against the capability's rules. It lives until the call returns. */
typedef struct graft_problem {
  uint32_t size;
  uint32_t operand_count;
  const graft_operand* operands;
  const void* params; /* The capability's struct, which holds no pointer. */
  uint64_t params_size;
} graft_problem;

#endif
