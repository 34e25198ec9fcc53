import { printable } from "../support/printable.js";

/** A command's result: `value` under `--json`, else its text. JSON leaves some control characters raw. */
export function print(json: boolean | undefined, value: unknown, text: () => string): void {
  process.stdout.write(`${json ? printable(JSON.stringify(value)) : text()}\n`);
}

/** A line beside the result, which a pipe does not get. */
export function note(line: string): void {
  process.stderr.write(`${printable(line)}\n`);
}

export function warn(warnings: readonly string[]): void {
  for (const warning of warnings) note(`Warning: ${warning}`);
}
