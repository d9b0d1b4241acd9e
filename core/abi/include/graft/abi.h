/* The whole plugin ABI, in C99.
 *
 * - No C++ type, exception or allocation crosses it: who allocates, frees.
 * - A table starts with its size in bytes and only grows at the end. Its reader takes missing
 *   fields as zero and ignores extra ones.
 * - A change of meaning is a new capability version, never a field that an old plugin would ignore.
 * - Strings are UTF-8 and end with a zero. Pointers in a table live as long as the table. */
#ifndef GRAFT_ABI_H
#define GRAFT_ABI_H

#include <graft/abi/params/blas.h>
#include <graft/abi/params/collective.h>
#include <graft/abi/params/fused.h>
#include <graft/abi/params/gemm.h>
#include <graft/abi/params/image.h>
#include <graft/abi/params/indexing.h>
#include <graft/abi/params/map.h>
#include <graft/abi/params/recurrence.h>
#include <graft/abi/params/reduce.h>
#include <graft/abi/params/softmax.h>
#include <graft/abi/plugin.h>

#endif
