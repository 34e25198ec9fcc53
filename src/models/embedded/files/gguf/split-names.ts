const PART_NAME = /^(.*)-(\d{5})-of-(\d{5})\.gguf$/s;

/** The paths of all parts of the model that `path` belongs to, in order; just `path` when it is not split. */
export function splitFilesOf(path: string): [string, ...string[]] {
  const [, stem, number, total] = PART_NAME.exec(path) ?? [];
  if (stem === undefined || Number(number) < 1 || Number(number) > Number(total)) return [path];
  const part = (index: number): string => `${stem}-${String(index).padStart(5, "0")}-of-${total}.gguf`;
  return [part(1), ...Array.from({ length: Number(total) - 1 }, (_, index) => part(index + 2))];
}

/** A path without its part number and extension. */
export function stemOf(path: string): string {
  return PART_NAME.exec(path)?.[1] ?? path.replace(/\.gguf$/i, "");
}
