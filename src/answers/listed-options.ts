const LABEL = /(?<=^|[\s,;:?${(])(\()?([A-Ja-j1-9])([).:])/g;

interface Label {
  name: string;
  /** The punctuation, which all the labels of one list share. */
  style: string;
  start: number;
  end: number;
}

/** The options that a question lists, by label, or undefined when it lists none. */
export function listedOptions(written: string): Record<string, string> | undefined {
  // Drawings label their points (A), (B), ...
  const question = written.replace(
    /\[asy\].*?(?:\[\/asy\]|$)|\\begin\{tikzpicture\}.*?(?:\\end\{tikzpicture\}|$)/gs,
    "",
  );
  const labels = longestList(question);
  const entries = labels.map(({ name, end }, index): [string, string] => {
    const line =
      question
        .slice(end, labels[index + 1]?.start)
        .trim()
        .split("\n")[0] ?? "";
    const text = line.replace(/\\(?:qquad|quad|textbf\{|text\{|mathrm\{)$|^\\? ?\}/g, "").trim();
    return [name.toUpperCase(), text.replace(/(?:,? or|[,;?])$/, "")];
  });
  return entries.length >= 2 && areOptions(labels, entries, question) ? Object.fromEntries(entries) : undefined;
}

function longestList(question: string): Label[] {
  const open = new Map<string, Label[]>();
  let best: Label[] = [];
  for (const match of question.matchAll(LABEL)) {
    const [written, bracket = "", name = "", closer = ""] = match;
    // "f(a)" and "1.5" are not labels.
    const before = question.charAt(match.index - 1);
    const end = match.index + written.length;
    if ((before === "(" && !bracket) || (closer !== ")" && !/\s/.test(question.charAt(end)))) continue;
    const style = `${bracket}${/\d/.test(name) ? "1" : name < "a" ? "A" : "a"}${closer}`;
    if ("Aa1".includes(name)) open.set(style, []);
    const list = open.get(style);
    const previous = list?.at(-1);
    if (!list || (previous && name.charCodeAt(0) !== previous.name.charCodeAt(0) + 1)) continue;
    list.push({ name, style, start: match.index, end });
    const rank = (labels: Label[]): number => labels.length + (labels[0]?.style.includes("A") ? 10 : 0);
    if (list.length >= 2 && rank(list) >= rank(best)) best = list;
  }
  return best;
}

/** Labels also number a question's parts and conditions, and end sentences such as "He drove to A." */
function areOptions(labels: readonly Label[], entries: readonly [string, string][], question: string): boolean {
  const [first, last] = [labels[0], labels.at(-1)];
  if (!first || !last || entries.some(([, text]) => text === "")) return false;
  const stem = question.slice(0, first.start).trimEnd();
  const asksToChoose = /\b(?:which|choose|select|pick|options?|choices?)\b/i.test(stem);
  const tasks = entries.filter(([, text]) => /^(?:find|what|how|prove|show|compute|explain)\b/i.test(text));
  if (tasks.length > 1 && !asksToChoose && !first.style.includes("A")) return false;

  const questionFollows = /\?|\b(?:find|compute|determine)\b/i.test(question.slice(last.end));
  const startLines = labels.every(({ start }) => /\n {0,4}$/.test(question.slice(Math.max(0, start - 5), start)));
  if (!first.style.includes("A")) {
    const completeStem = startLines && /[a-z]$/.test(stem);
    return stem.endsWith("?") || (!questionFollows && (asksToChoose || completeStem));
  }
  return first.style.endsWith(")") || startLines || (!questionFollows && (labels.length > 2 || /[?:]$/.test(stem)));
}
