export const MAGIC = "GGUF";
export const DEFAULT_ALIGNMENT = 32;
/** A key of our own: llama.cpp does not normalise text, so the engine does. */
export const NORMALISER_KEY = "thinkfold.tokenizer.normalizer";

/** The codes of metadata values. */
export const VALUE_TYPE = {
  uint8: 0,
  int8: 1,
  uint16: 2,
  int16: 3,
  uint32: 4,
  int32: 5,
  float32: 6,
  bool: 7,
  string: 8,
  array: 9,
  uint64: 10,
  int64: 11,
  float64: 12,
} as const;

export type FloatType = "F32" | "F16" | "BF16";

/** ggml's tensor types as of the pinned llama.cpp: each one's code, and the weights and bytes in one of its blocks. */
export const TENSOR_TYPES = {
  F32: { code: 0, weights: 1, bytes: 4 },
  F16: { code: 1, weights: 1, bytes: 2 },
  Q4_0: { code: 2, weights: 32, bytes: 18 },
  Q4_1: { code: 3, weights: 32, bytes: 20 },
  Q5_0: { code: 6, weights: 32, bytes: 22 },
  Q5_1: { code: 7, weights: 32, bytes: 24 },
  Q8_0: { code: 8, weights: 32, bytes: 34 },
  Q8_1: { code: 9, weights: 32, bytes: 36 },
  Q2_K: { code: 10, weights: 256, bytes: 84 },
  Q3_K: { code: 11, weights: 256, bytes: 110 },
  Q4_K: { code: 12, weights: 256, bytes: 144 },
  Q5_K: { code: 13, weights: 256, bytes: 176 },
  Q6_K: { code: 14, weights: 256, bytes: 210 },
  Q8_K: { code: 15, weights: 256, bytes: 292 },
  IQ2_XXS: { code: 16, weights: 256, bytes: 66 },
  IQ2_XS: { code: 17, weights: 256, bytes: 74 },
  IQ3_XXS: { code: 18, weights: 256, bytes: 98 },
  IQ1_S: { code: 19, weights: 256, bytes: 50 },
  IQ4_NL: { code: 20, weights: 32, bytes: 18 },
  IQ3_S: { code: 21, weights: 256, bytes: 110 },
  IQ2_S: { code: 22, weights: 256, bytes: 82 },
  IQ4_XS: { code: 23, weights: 256, bytes: 136 },
  I8: { code: 24, weights: 1, bytes: 1 },
  I16: { code: 25, weights: 1, bytes: 2 },
  I32: { code: 26, weights: 1, bytes: 4 },
  I64: { code: 27, weights: 1, bytes: 8 },
  F64: { code: 28, weights: 1, bytes: 8 },
  IQ1_M: { code: 29, weights: 256, bytes: 56 },
  BF16: { code: 30, weights: 1, bytes: 2 },
  TQ1_0: { code: 34, weights: 256, bytes: 54 },
  TQ2_0: { code: 35, weights: 256, bytes: 66 },
  MXFP4: { code: 39, weights: 32, bytes: 17 },
  NVFP4: { code: 40, weights: 64, bytes: 36 },
  Q1_0: { code: 41, weights: 128, bytes: 18 },
  Q2_0: { code: 42, weights: 64, bytes: 18 },
} as const;

export type TensorType = keyof typeof TENSOR_TYPES;

/** `count` must be whole blocks. */
export function tensorBytes(type: TensorType, count: number): number {
  return (count / TENSOR_TYPES[type].weights) * TENSOR_TYPES[type].bytes;
}

export function alignUp(offset: number, alignment: number = DEFAULT_ALIGNMENT): number {
  return Math.ceil(offset / alignment) * alignment;
}

export function elementCount(shape: readonly number[]): number {
  return shape.reduce((count, size) => count * size, 1);
}
