import { FileFault } from "./bad-file.js";

/** A table is held in memory. These limits keep it inside Node's default heap. */
export const MAX_MEBIBYTES = 256;
export const MAX_BYTES = MAX_MEBIBYTES * 2 ** 20;
const MAX_VALUES = 5_000_000;

export function checkValueCount(count: number, fix = "Split it, or drop unused columns."): void {
  if (count <= MAX_VALUES) return;
  throw new FileFault(`The file holds more than ${MAX_VALUES.toLocaleString("en-US")} values. ${fix}`);
}
