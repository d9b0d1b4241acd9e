/* Map programs: a short list of typed instructions, run for each element of a shape. */
#ifndef GRAFT_ABI_PARAMS_MAP_H
#define GRAFT_ABI_PARAMS_MAP_H

#include <graft/abi/types.h>

#define GRAFT_MAP_MAX_INPUTS 24
#define GRAFT_MAP_MAX_OUTPUTS 8
#define GRAFT_MAP_MAX_INSTRUCTIONS 128

/* Opcodes only grow, and a plugin declines those that it does not know. Arguments have the
 * instruction's dtype unless noted. Integers wrap. f16 and bf16 values only pass through INPUT and
 * CAST. Each float result is rounded to its dtype, except that a product may fuse with a sum. */
enum {
  GRAFT_OP_INPUT = 1,      /* The element of input operand number `immediate`. */
  GRAFT_OP_CONSTANT = 2,   /* `immediate`: real for a float dtype, else integer. */
  GRAFT_OP_INDEX = 3,      /* i64: the element's row-major position in the shape. */
  GRAFT_OP_COORDINATE = 4, /* i64: its position along axis `immediate`. */
  /* From any dtype. Float to integer truncates and saturates, and NaN gives 0. To bool is x != 0.
   * To f16 or bf16 goes by way of f32. Rounding is to nearest, ties to even. */
  GRAFT_OP_CAST = 5,
  GRAFT_OP_WHERE = 6, /* The second argument if the first, a bool, is true; else the third. */

  /* Floats and integers. */
  GRAFT_OP_NEGATE = 7,
  GRAFT_OP_ABS = 8,
  GRAFT_OP_ADD = 9,
  GRAFT_OP_SUBTRACT = 10,
  GRAFT_OP_MULTIPLY = 11,
  GRAFT_OP_DIVIDE = 12,  /* Integers truncate, and dividing one by zero gives 0. */
  GRAFT_OP_MINIMUM = 13, /* NaN if either is NaN. Of two zeros, either. */
  GRAFT_OP_MAXIMUM = 14,

  /* Floats. */
  GRAFT_OP_FLOOR = 15,
  GRAFT_OP_SQRT = 16,
  GRAFT_OP_EXP = 17,
  GRAFT_OP_LOG = 18,
  GRAFT_OP_TANH = 19,
  GRAFT_OP_SIGMOID = 20,

  /* A bool, from two floats, integers or bools of one dtype. */
  GRAFT_OP_EQUAL = 21,
  GRAFT_OP_NOT_EQUAL = 22,
  GRAFT_OP_LESS = 23,
  GRAFT_OP_LESS_EQUAL = 24,

  /* Integers, bit by bit, and bools. */
  GRAFT_OP_AND = 25,
  GRAFT_OP_OR = 26,
  GRAFT_OP_XOR = 27,
  GRAFT_OP_NOT = 28,

  /* Integers. The count is taken modulo the width; a signed right shift keeps the sign. */
  GRAFT_OP_SHIFT_LEFT = 29,
  GRAFT_OP_SHIFT_RIGHT = 30,

  /* Floats, with the meanings and the special values of C's functions. */
  GRAFT_OP_SIN = 31,
  GRAFT_OP_COS = 32,
  GRAFT_OP_LOG1P = 33,
  GRAFT_OP_EXPM1 = 34,
  GRAFT_OP_ERF = 35,
  GRAFT_OP_ROUND = 36, /* Ties go to even, as in rint. */
  GRAFT_OP_ATAN2 = 37,
  GRAFT_OP_POW = 38,
  GRAFT_OP_FMOD = 39
};

typedef union graft_immediate {
  int64_t integer;
  double real;
} graft_immediate;

/* Instruction number i computes value number i from earlier values. Unused fields are zero. */
typedef struct graft_instruction {
  graft_dtype dtype;
  uint8_t opcode;
  uint8_t arguments[3];
  graft_immediate immediate;
} graft_instruction;

/* For each element, every input is read before any output is written. */
typedef struct graft_map_program {
  uint16_t input_count;
  uint16_t output_count;
  uint32_t instruction_count;
  uint8_t outputs[GRAFT_MAP_MAX_OUTPUTS]; /* The value that each output operand gets. */
  graft_instruction instructions[GRAFT_MAP_MAX_INSTRUCTIONS];
} graft_map_program;

#endif
