// What the five scripts share: each is one thinkfold command, with defaults that the user's own flags replace.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";

const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));
const MINIATURE = { "--model": "HuggingFaceTB/SmolLM2-135M-Instruct", "--limit": 2, "--max-tokens": 16 };
const MINI_NOTE = "A miniature shows that the command works. Its chart means nothing.";

export const miniFile = (name) => fileURLToPath(new URL(`mini/${name}`, import.meta.url));

export function refuse(message) {
  console.error(message);
  process.exit(2);
}

/** The data comes first, and the rest is thinkfold's flags. */
function readArguments() {
  const typed = process.argv.slice(2).flatMap((word) => /^(--[\w-]+)=(.*)$/s.exec(word)?.slice(1) ?? word);
  const words = typed.filter((word) => word !== "--mini");
  const firstFlag = words.findIndex((word) => word.startsWith("-"));
  const data = words.splice(0, firstFlag < 0 ? words.length : firstFlag);
  return { data, flags: words, isMini: typed.includes("--mini") };
}

export const given = readArguments();

/** The value of a flag that the script itself reads. It does not reach thinkfold. */
export function takeFlag(name) {
  const at = given.flags.indexOf(name);
  if (at < 0) return undefined;
  const [, value] = given.flags.splice(at, 2);
  return value === undefined || value.startsWith("--") ? refuse(`${name} needs a value.`) : value;
}

/** `defaults` maps a flag to its value, to a list of them, or to true for a switch. */
function withDefaults(defaults) {
  const unset = Object.entries(defaults).filter(([flag]) => !given.flags.includes(flag));
  const added = unset.flatMap(([flag, values]) =>
    [values].flat().flatMap((value) => (value === true ? flag : [flag, String(value)])),
  );
  return [...added, ...given.flags];
}

/** Runs the command and says where `chart` is. `mini` holds the flags that differ in miniature. */
export function draw({ chart, command = "eval", data, flags, mini = {}, usage = "[DATA...]" }) {
  const name = basename(process.argv[1], ".js");
  if (given.flags.some((flag) => flag === "--help" || flag === "-h")) {
    console.log(`Usage: node examples/figures/${name}.js ${usage} [--mini] [flags of thinkfold ${command}]`);
    return;
  }
  if (!existsSync(CLI)) refuse("thinkfold is not built. Run npm install in the repository first.");
  const out = takeFlag("--out") ?? join("thinkfold-runs", `${name}-figure${given.isMini ? "-mini" : ""}`);
  const defaults = given.isMini ? { ...flags, ...MINIATURE, ...mini } : flags;
  const words = [...command.split(" "), ...data, ...withDefaults(defaults), "--out", out];
  // A key is never a flag of these commands, so the line is safe to show.
  console.error(`thinkfold ${words.join(" ")}`);
  const { status } = spawnSync(process.execPath, [CLI, ...words], { stdio: "inherit" });
  if (status !== 0 || given.flags.includes("--dry-run")) process.exit(status ?? 1);
  const file = join(out, "report-charts", `${chart}.svg`);
  if (!existsSync(file)) {
    console.error(`These strategies give no ${chart} chart. ${join(out, "report.html")} says what it needs.`);
    process.exit(1);
  }
  console.error(`Chart: ${file}${given.isMini ? `\n${MINI_NOTE}` : ""}`);
}

/** The user's data, or else this. */
export const dataOr = (usual) => (given.data.length > 0 ? given.data : [usual]);
