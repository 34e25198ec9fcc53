const MEBIBYTE = 2 ** 20;

export const DEFAULT_SECONDS = 3;
export const MAX_SECONDS = 86_400;
export const MAX_MEMORY_BYTES = 512 * MEBIBYTE;
export const MAX_SCRATCH_BYTES = 16 * MEBIBYTE;
/** Standard output and standard error together. */
export const MAX_OUTPUT_BYTES = MEBIBYTE;
export const MAX_OPEN_FILES = 64;
/** For the sandbox to start. It does not count against the program's time. */
export const MAX_START_SECONDS = 60;

/** Processor time does not stop a program that sleeps. The factor leaves room for a busy machine. */
export function clockSeconds(processorSeconds: number): number {
  return Math.max(2, 10 * processorSeconds);
}
