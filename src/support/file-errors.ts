/** Reads the errors of the operating system. */
import { InputError } from "./errors.js";

export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

export function isDiskFull(error: unknown): boolean {
  return ["ENOSPC", "EDQUOT", "disk-full"].includes(errorCode(error) ?? "");
}

export function unreadable(path: string, cause: unknown): InputError {
  const reason = errorCode(cause) ?? "unknown error";
  return new InputError("bad-file", `Cannot read ${path} (${reason}). Check the path and its permissions.`, { cause });
}
