import type { Stats } from "node:fs";
import { stat } from "node:fs/promises";
import { absolutePath } from "../../../storage/cache-folders.js";
import { InputError } from "../../../support/errors.js";
import { errorCode, unreadable } from "../../../support/file-errors.js";
import { quote } from "../../../support/suggest.js";

/** `variant` is what follows the colon, in capitals: a quantisation, or the name of one GGUF among several. */
export type ModelName =
  | { kind: "file"; path: string }
  | { kind: "folder"; path: string; variant?: string }
  | { kind: "hub"; repo: string; variant?: string };

// The variant holds no slash, so the colon of a Windows drive is never taken for its own.
const WITH_VARIANT = /^(.+):(\w[\w.-]{0,150})$/;
// The Hub forbids "--" and "..", which also keeps cache folder names unambiguous.
const REPO_ID = /^(?!.*(?:--|\.\.))\w[\w.-]{0,95}\/\w[\w.-]{0,95}$/;
const FORMS = "a Hugging Face id (owner/name or owner/name:Q4_0), a .gguf file or a model folder";

async function statIfPresent(path: string): Promise<Stats | undefined> {
  try {
    return await stat(path);
  } catch (error) {
    if (["EACCES", "EPERM", "EIO"].includes(errorCode(error) ?? "")) throw unreadable(path, error);
    return undefined;
  }
}

async function parsePath(typed: string, variant?: string): Promise<ModelName | undefined> {
  const path = absolutePath(typed);
  const stats = await statIfPresent(path);
  if (stats === undefined) return undefined;
  if (stats.isDirectory()) return { kind: "folder", path, variant };
  if (!stats.isFile()) throw new InputError("bad-model", `${path} is not a regular file. Give ${FORMS}.`);
  if (path.endsWith(".safetensors")) {
    throw new InputError("bad-model", `${path} is only a model's weights. Give the folder that holds its config.json.`);
  }
  if (variant !== undefined) {
    throw new InputError("bad-option", `${path} is one file, so its quantisation is fixed. Leave out ":${variant}".`);
  }
  return { kind: "file", path };
}

/** What a name refers to. Something on this machine wins over a repository of the same name. */
export async function parseModelName(name: string): Promise<ModelName> {
  if (name.trim() === "") throw new InputError("unknown-model", `The model's name is empty. Give ${FORMS}.`);
  const [, base = name, suffix] = WITH_VARIANT.exec(name) ?? [];
  const variant = suffix?.toUpperCase();
  const onDisk = (await parsePath(name)) ?? (variant === undefined ? undefined : await parsePath(base, variant));
  if (onDisk !== undefined) return onDisk;

  const namesFile = /\.(gguf|safetensors)$/i.test(base) && variant === undefined;
  if (REPO_ID.test(base) && !namesFile) return { kind: "hub", repo: base, variant };
  if (/^https?:\/\//i.test(name)) throw new InputError("unknown-model", `A model cannot be a URL. Give ${FORMS}.`);
  const problem = namesFile || /^[.~]|[/\\]/.test(base) ? "There is no file or folder" : "There is no model called";
  throw new InputError("unknown-model", `${problem} ${quote(base)}. Give ${FORMS}.`);
}
