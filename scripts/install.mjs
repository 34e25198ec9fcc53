// Installs the package as a user would get it.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));

/** Gives back standard output, and throws if the command fails. */
export function run(cwd, command, ...args) {
  return execFileSync(command, args, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });
}

/** Removed when the process exits. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "thinkfold-package-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** The path of a new tarball. Packing rebuilds dist. */
export function pack() {
  const folder = scratchFolder();
  run(ROOT, "npm", "pack", "--loglevel=error", "--pack-destination", folder);
  return join(folder, readdirSync(folder)[0]);
}

/** The folder of a new project whose one dependency is `source`, a tarball or a git URL. */
export function projectWith(source) {
  const project = join(scratchFolder(), "project");
  mkdirSync(project);
  // Without a manifest of its own, npm would install into any project above it.
  writeFileSync(join(project, "package.json"), '{ "private": true }\n');
  run(project, "npm", "install", "--no-audit", "--no-fund", source);
  return project;
}
