import type { FloatType } from "../gguf/format.js";

let halfValues: Float32Array | undefined;

/** The value of every 16-bit float, by its bits. Node 20 has no Float16Array. */
function halfTable(): Float32Array {
  halfValues ??= Float32Array.from({ length: 1 << 16 }, (_, bits) => {
    const sign = bits >> 15 === 1 ? -1 : 1;
    const exponent = (bits >> 10) & 31;
    const fraction = (bits & 1023) / 1024;
    if (exponent === 31) return fraction === 0 ? sign * Number.POSITIVE_INFINITY : Number.NaN;
    return sign * (exponent === 0 ? fraction * 2 ** -14 : (1 + fraction) * 2 ** (exponent - 15));
  });
  return halfValues;
}

/** The bits of each value as a 32-bit float, which holds the other two types exactly. */
function widen(data: Uint8Array, type: FloatType): Uint32Array {
  if (type === "F32") return new Uint32Array(data.buffer, data.byteOffset, data.length / 4);
  const narrow = new Uint16Array(data.buffer, data.byteOffset, data.length / 2);
  const wide = new Uint32Array(narrow.length);
  if (type === "BF16") {
    for (let index = 0; index < wide.length; index++) wide[index] = (narrow[index] as number) << 16;
  } else {
    const table = new Uint32Array(halfTable().buffer);
    for (let index = 0; index < wide.length; index++) wide[index] = table[narrow[index] as number] as number;
  }
  return wide;
}

function roundToBrainFloat(wide: Uint32Array): Uint16Array {
  const narrow = new Uint16Array(wide.length);
  for (let index = 0; index < wide.length; index++) {
    const bits = wide[index] as number;
    const isNotANumber = (bits & 0x7fffffff) > 0x7f800000;
    // Ties go to the even neighbour, as in PyTorch.
    narrow[index] = isNotANumber ? 0x7fc0 : (bits + 0x7fff + ((bits >>> 16) & 1)) >>> 16;
  }
  return narrow;
}

/** `data` must start on a multiple of four bytes. Narrowing to F16 is left to llama.cpp's quantiser. */
export function convertFloats(data: Uint8Array, from: FloatType, to: "F32" | "BF16"): Uint8Array {
  const wide = widen(data, from);
  const result = to === "F32" ? wide : roundToBrainFloat(wide);
  return new Uint8Array(result.buffer, result.byteOffset, result.byteLength);
}
