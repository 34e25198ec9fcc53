import { access, constants, realpath, stat } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { InputError } from "../support/errors.js";
import { quote } from "../support/suggest.js";

/** Checked before the work, so that a typing mistake does not cost a run. */
export async function checkWritable(file: string, flag: string): Promise<void> {
  const refuse = (problem: string): never => {
    throw new InputError("bad-option", `${flag} ${quote(file)} ${problem}.`);
  };
  const found = await stat(resolve(file)).catch(() => undefined);
  if (found?.isDirectory()) refuse("is a folder. Name a file");
  if (found && !found.isFile()) refuse("is a pipe or a device. Name a file");
  // Replacing a file takes only its folder's permission.
  if (found) await access(file, constants.W_OK).catch(() => refuse("is read-only. Choose another"));
  const folder = dirname(resolve(file));
  const isFolder = (await stat(folder).catch(() => undefined))?.isDirectory();
  if (!isFolder) refuse("is in a folder that does not exist. Make the folder first");
  await access(folder, constants.W_OK).catch(() => refuse("is in a folder that cannot be written to. Choose another"));
}

/** Under any name or link. */
export async function isSameFile(a: string, b: string): Promise<boolean> {
  const [one, other] = await Promise.all([a, b].map((path) => realpath(path).catch(() => undefined)));
  return one !== undefined && one === other;
}

/** A dataset's name, made safe for any file system. */
export function folderName(name: string): string {
  return name.replace(/[^\p{L}\p{N}_+-]+/gu, "-").slice(0, 80);
}
