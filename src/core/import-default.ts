import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { InputError, messageOf } from "./errors.js";
import { shortHash } from "./hash.js";

/** The default export of a user's module, and a hash of its file. `role` names it in an error. */
export async function importDefault(path: string, role: string): Promise<{ hash: string; exported: unknown }> {
  try {
    const code = await readFile(path);
    const hash = shortHash(code);
    // The query makes Node load an edited ES module afresh, so that the code always matches the hash.
    const loaded: { default?: unknown } = await import(`${pathToFileURL(resolve(path)).href}?hash=${hash}`);
    return { hash, exported: loaded.default };
  } catch (cause) {
    const message = `The ${role} ${path} cannot be loaded: ${messageOf(cause)}. Give a JavaScript module that runs.`;
    throw new InputError("bad-option", message, { cause });
  }
}

/** The same, where it must be a function. An error shows the `example`. */
export async function importFunction<Exported>(
  path: string,
  role: string,
  example: string,
): Promise<{ hash: string; exported: Exported }> {
  const { hash, exported } = await importDefault(path, role);
  if (typeof exported === "function") return { hash, exported: exported as Exported };
  const problem = `The ${role} ${path} has no function as its default export.`;
  throw new InputError("bad-option", `${problem} Write: export default ${example}`);
}
