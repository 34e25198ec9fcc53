import { spawnSync } from "node:child_process";
import { chmodSync, cpSync, existsSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const compiler = join(dirname(createRequire(import.meta.url).resolve("typescript/package.json")), "bin", "tsc");

// tsc never removes the output of a source file that is gone, and the package would ship it.
rmSync(join(root, "dist"), { recursive: true, force: true });
const { status } = spawnSync(process.execPath, [compiler], { cwd: root, stdio: "inherit" });
// The playground's page, styles and scripts run in a browser, and tsc passes them by.
const playground = (folder) => join(root, folder, "server", "playground");
cpSync(playground("src"), playground("dist"), { recursive: true, filter: (path) => !path.endsWith(".ts") });
if (existsSync(join(root, "dist", "cli.js"))) chmodSync(join(root, "dist", "cli.js"), 0o755);
process.exit(status ?? 1);
