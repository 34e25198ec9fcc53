/** A folder that looks like a reader's clone, in which one page's blocks run in turn. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { DEFAULT_MODEL } from "../../../src/session/defaults.js";
import { ROOT } from "../processes.js";
import { writeFiles } from "../tiny-files.js";
import type { Block } from "./blocks.js";
import { BENCHMARKS, FILES, MADE } from "./files.js";

const here = (name: string): string => fileURLToPath(new URL(name, import.meta.url));

/** Known by the size in its name, as in `owner/name-4B-GGUF:Q4_0`. */
const HUB_MODEL = /([\w-]+\/[\w.-]*\d[BM]\b[\w.-]*)(?::(\w+))?/gi;
const ORIGIN = /\bhttps?:\/\/[^\s/"'`]+/g;
const SERVE_PORT = ":8642";

export interface StandIns {
  /** The toy model's GGUF. */
  model: string;
  /** The origin of a mock server. */
  upstream: string;
  /** A free port, for `thinkfold serve`. */
  port: number;
}

export class Workspace {
  private readonly groups: number[] = [];
  private readonly keys: Record<string, string> = {};

  constructor(
    private readonly folder: string,
    private readonly standIns: StandIns,
  ) {}

  async furnish(): Promise<void> {
    const downloads = Object.entries(BENCHMARKS).map(([name, rows]) => [`.cache/datasets/${name}/test.jsonl`, rows]);
    await writeFiles(this.folder, { ...FILES, ...Object.fromEntries(downloads) });
    for (const name of ["dist", "bench", "node_modules"]) this.link(join(ROOT, name), name);
    // With the manifest here, "thinkfold" names the package in this folder.
    for (const name of ["package.json", "examples"]) cpSync(join(ROOT, name), this.path(name), { recursive: true });
    this.link(this.standIns.model, "toy.gguf");
    this.standInFor(DEFAULT_MODEL);
    this.standInFor(readFileSync(this.path("examples/models.json"), "utf8"));
  }

  /** Rejects with what the block printed, if it fails. */
  async run({ kind, text, line, file }: Block): Promise<void> {
    const { upstream, port } = this.standIns;
    const local = text.replace(ORIGIN, (url) => (url.endsWith(SERVE_PORT) ? `http://127.0.0.1:${port}` : upstream));
    this.standInFor(text);
    for (const name of text.match(/\b[A-Z_]+_KEY\b/g) ?? []) this.keys[name] = "stand-in";
    if (file) await writeFiles(this.folder, { [file]: local });
    if (kind === "text" || (file && kind !== "js" && kind !== "ts")) return;
    if (kind === "other") throw new Error("Only sh, console, js and ts blocks can be run.");
    const words = text.split(/[\s"']+/);
    for (const [name, command] of Object.entries(MADE)) {
      if (words.includes(name) && !existsSync(this.path(name))) await this.shell(command);
    }
    if (kind === "shell") return this.shell(local);
    const code = kind === "ts" ? (await (await import("vite")).transformWithOxc(local, "block.ts")).code : local;
    await writeFiles(this.folder, { [`line-${line}.mjs`]: code });
    return this.shell(`node line-${line}.mjs`);
  }

  /** Stops the servers that its blocks started. */
  close(): void {
    for (const group of this.groups) {
      try {
        process.kill(-group, "SIGKILL");
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
      }
    }
  }

  private path(name: string): string {
    return join(this.folder, name);
  }

  private link(target: string, name: string): void {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    if (!existsSync(this.path(name))) symlinkSync(target, this.path(name));
  }

  /** A folder wins over a repository of the same name, so the command itself need not change. */
  private standInFor(text: string): void {
    const named = text.includes("--mini") ? `${text} HuggingFaceTB/SmolLM2-135M-Instruct` : text;
    for (const [, repo, variant = "Q8_0"] of named.matchAll(HUB_MODEL)) {
      this.link(this.standIns.model, `${repo}/toy-${variant}.gguf`);
    }
  }

  /** It inherits no key and no proxy, and can download no model or data. */
  private async shell(script: string): Promise<void> {
    const env = {
      ...{ PATH: process.env.PATH, HOME: this.folder, THINKFOLD_CACHE: this.path(".cache"), ...this.keys },
      ...{ HF_HUB_OFFLINE: "1", HF_ENDPOINT: this.standIns.upstream, SERVE_PORT: String(this.standIns.port) },
      NODE_OPTIONS: `--require ${JSON.stringify(here("../one-thread.cjs"))}`,
    };
    // Under `set -e`, the failure of `a` in `a && b` would be passed over.
    const strict = script.replaceAll(" && ", "; ");
    const child = spawn("bash", ["--norc", "-c", `source "$0"\n${strict}`, here("prelude.sh")], {
      ...{ cwd: this.folder, env, detached: true },
      stdio: ["ignore", "pipe", "pipe"],
    });
    if (child.pid) this.groups.push(child.pid);
    let output = "";
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text) => {
        output += text;
      });
    }
    const [status] = await once(child, "close");
    if (status !== 0) throw new Error(`It exited with ${status}:\n${output.slice(-1500)}`);
  }
}
