import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { InputError, messageOf } from "./errors.js";
import { shortHash } from "./hash.js";
import { memoize } from "./memoize.js";

const RELATIVE_IMPORT = /\b(?:from|import|require)\s{0,9}\(?\s{0,9}["'](\.\.?\/[^"'\n]{1,1000})["']/g;

/** Node loads an imported file once, so what it held then is what runs. */
const readImported = memoize((file: string) => readFile(file, "utf8").catch(() => ""));

/** The text of the files that a module imports by a relative path, and of those that they import. */
async function importsOf(path: string, code: string, seen = new Set([path])): Promise<string[]> {
  const texts: string[] = [];
  for (const [, name = ""] of code.matchAll(RELATIVE_IMPORT)) {
    const file = resolve(dirname(path), name);
    if (seen.has(file)) continue;
    seen.add(file);
    const text = await readImported(file);
    texts.push(text, ...(await importsOf(file, text, seen)));
  }
  return texts;
}

/** The default export of a user's module, and a hash of its file and the user's files that it imports. `role` names it in an error. */
export async function importDefault(path: string, role: string): Promise<{ hash: string; exported: unknown }> {
  try {
    const code = await readFile(path, "utf8");
    const hash = shortHash([code, ...(await importsOf(resolve(path), code))].join("\0"));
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
