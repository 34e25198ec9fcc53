/**
 * Follows a run's events, and counts the different prefixes that a token was drawn after. An engine that reads none
 * twice decodes the prompt and at most one token for each.
 */
export function prefixCounter() {
  const root = new Map();
  const tips = new Map();
  const counter = { prefixes: 0 };
  counter.onEvent = ({ type, branch, from, text }) => {
    if (type === "fork") tips.set(branch, tips.get(from));
    if (type !== "token") return;
    const tip = tips.get(branch) ?? root;
    if (tip.size === 0 && tip !== root) counter.prefixes++;
    if (!tip.has(text)) tip.set(text, new Map());
    tips.set(branch, tip.get(text));
  };
  return counter;
}
