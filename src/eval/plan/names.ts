import { basename, dirname, resolve } from "node:path";

/** Where two would have the same name, each gets its file's folder in front, and failing that a number. */
export function namesApart(
  names: readonly string[],
  paths: readonly (string | undefined)[],
  alongside = names,
): string[] {
  const clashes = (all: readonly string[], index: number): boolean =>
    all.some(
      (name, other) =>
        other !== index && name === all[index] && (alongside === names || alongside[other] === alongside[index]),
    );
  const withFolder = names.map((name, index) => {
    const path = paths[index];
    return path !== undefined && clashes(names, index) ? `${basename(dirname(resolve(path)))}/${name}` : name;
  });
  // The report keeps "mean" for the mean over datasets.
  return withFolder.map((name, index) =>
    clashes(withFolder, index) || (name === "mean" && names.length > 1) ? `${name}-${index + 1}` : name,
  );
}
