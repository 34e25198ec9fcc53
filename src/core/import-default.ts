import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { InputError, messageOf } from "./errors.js";

/** The default export of a user's module, and a hash of its file. `role` names it in an error. */
export async function importDefault(path: string, role: string): Promise<{ hash: string; exported: unknown }> {
  try {
    const code = await readFile(path);
    const hash = createHash("sha256").update(code).digest("hex").slice(0, 12);
    // The query makes Node load an edited ES module afresh, so that the code always matches the hash.
    const loaded: { default?: unknown } = await import(`${pathToFileURL(resolve(path)).href}?hash=${hash}`);
    return { hash, exported: loaded.default };
  } catch (cause) {
    const message = `The ${role} ${path} cannot be loaded: ${messageOf(cause)}. Give a JavaScript module that runs.`;
    throw new InputError("bad-option", message, { cause });
  }
}
