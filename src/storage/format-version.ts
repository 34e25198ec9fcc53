import { InputError } from "../support/errors.js";

/** Call it before checking the shape of `stored`, or a file of a later format would be called damaged. */
export function refuseNewerFormat(path: string, stored: unknown, newestKnown: number): void {
  const version = (stored as { version?: unknown } | null | undefined)?.version;
  if (typeof version !== "number" || version <= newestKnown) return;
  throw new InputError(
    "bad-file",
    `${path} has format version ${version}, from a newer thinkfold. Upgrade to read it.`,
  );
}
