import { execFile } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { MAX_START_SECONDS } from "./limits.js";

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Every program of this name on the PATH, in order. The current folder is never searched. */
export function findPrograms(name: string): string[] {
  const file = process.platform === "win32" ? `${name}.exe` : name;
  const folders = (process.env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  return [...new Set(folders)].map((folder) => join(folder, file)).filter(isExecutable);
}

/** What a trusted program prints, whether or not it succeeds. */
export function outputOf(command: string, args: string[]): Promise<string> {
  return new Promise((resolve) => {
    const options = { timeout: 1000 * MAX_START_SECONDS, killSignal: "SIGKILL", windowsHide: true } as const;
    execFile(command, args, options, (_error, stdout) => resolve(stdout));
  });
}
