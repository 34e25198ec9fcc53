/** The engine's messages are JSON, in which base64 is many times quicker than a list of numbers. */

export function packState(layers: readonly Float32Array[]): string {
  return Buffer.concat(layers.map((row) => new Uint8Array(row.buffer, row.byteOffset, row.byteLength))).toString(
    "base64",
  );
}

export function unpackState(packed: string): Float32Array {
  const state = new Float32Array(Buffer.byteLength(packed, "base64") / Float32Array.BYTES_PER_ELEMENT);
  Buffer.from(state.buffer).write(packed, "base64");
  return state;
}
