import { Template } from "@huggingface/jinja";
import { InputError, messageOf } from "../../support/errors.js";

const asPairs = (entries: string): string => entries.replace(/(\d+):\s*(\d+)/g, "[$1, $2]");

/** Chat templates are written for Python's Jinja. This respells what they use and @huggingface/jinja lacks. */
function respelt(source: string): string {
  return (
    source
      // The library's strftime_now cannot be overridden, and reads the machine's clock and locale.
      .replaceAll("strftime_now(", "format_date(")
      .replace(/(?<=\{\}[^'"\n]*['"])\.format\((\w+)\)/g, ".replace('{}', $1)")
      .replace(/(\bis (?:not )?)sameas (true|false|none)\b/g, "$1$2")
      // Its keys must be strings, so a table of numbers that is only looped over becomes a list of pairs.
      .replace(
        /\bset (\w+) = \{((?:\s*\d+:\s*\d+,?)+\s*)\}(.*?\bin \1) \| dictsort/gs,
        (_, name: string, entries: string, between: string) => `set ${name} = [${asPairs(entries)}]${between}`,
      )
  );
}

export function unusableTemplate(error: unknown): InputError {
  const fix = "Use another GGUF, or run this one in llama-server and give --base-url.";
  return new InputError("bad-model", `thinkfold cannot run the model's chat template (${messageOf(error)}). ${fix}`);
}

export function compileJinja(source: string): Template {
  try {
    return new Template(respelt(source));
  } catch (error) {
    throw unusableTemplate(error);
  }
}
