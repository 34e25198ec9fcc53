/** LaTeX in JSON whose backslashes were not doubled: `\boxed` is valid JSON, for a backspace and "oxed". */
import { FileFault } from "./bad-file.js";
import { stringContent } from "./json-values.js";

/**
 * A doubled backslash, or a single one before a command that nobody means as a control character and the rest of a
 * word. `\text` needs its brace, since indented code may hold a tab and `ext = …`.
 */
const BACKSLASH = /\\\\|\\(?=(?:boxed|begin|beta|binom|frac|tfrac|times|theta|right)(?![a-z])|text(?:bf)? ?\{)/g;
/** May be LaTeX or an escape. A line break so often comes before a word that for `\n` only known commands count. */
const AMBIGUOUS = /\\(?:[bfrt][a-z]{1,20}|n(?:abla|e|eg|eq|ewline|[gl]eq|i|mid|ot|otin|parallel|subseteq|u)(?![a-z]))/;

/** The content of a JSON string, given with its quotes. One that can be repaired only in part is refused. */
export function latexString(source: string, line: number): string {
  const repaired = source.replace(BACKSLASH, "\\\\");
  const ambiguous = repaired.length > source.length && AMBIGUOUS.exec(repaired.replaceAll("\\\\", " "))?.[0];
  if (!ambiguous) return stringContent(repaired);
  const problem = `This row has LaTeX with single backslashes, so ${ambiguous} could be a command or a JSON escape.`;
  throw new FileFault(`${problem} Write each LaTeX backslash as \\\\.`, line);
}
