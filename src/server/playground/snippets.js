/** The code that repeats a run, and the buttons that copy it. It names the key's variable, and never holds the key. */
import { BASE_URL, hasKey } from "./api.js";
import { element, titled } from "./dom.js";

const KEY_VARIABLE = "THINKFOLD_API_KEY";
/** A terminal or an editor acts on these, or hides them. */
const UNPRINTABLE = /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g;

const escaped = (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
/** Each value has a line to itself, and no string holds a line break. */
const asJson = (value) => JSON.stringify(value, null, 2).replace(UNPRINTABLE, escaped);
const asJavaScript = (value) => asJson(value).replace(/^( *)"__proto__":/gm, '$1["__proto__"]:');
const PYTHON_WORDS = { true: "True", false: "False", null: "None" };
const asPython = (value) => asJson(value).replace(/\b(true|false|null)(?=,?$)/gm, (word) => PYTHON_WORDS[word]);

/** A shell expands nothing in a quoted here-document, and no line of JSON can end it. */
function curlCode(request) {
  return [
    `curl -sS '${BASE_URL.replaceAll("'", "%27")}/chat/completions' \\`,
    ...(hasKey() ? [`  -H "Authorization: Bearer $${KEY_VARIABLE}" \\`] : []),
    "  -H 'Content-Type: application/json' --data-binary @- <<'EOF'",
    asJson(request),
    "EOF",
    "",
  ].join("\n");
}

/** Given no key, OpenAI's clients would send the user's OPENAI_API_KEY. */
function nodeCode(request) {
  const key = hasKey() ? `process.env.${KEY_VARIABLE} ?? "none"` : '"none"';
  return [
    'import OpenAI from "openai";',
    "",
    `const client = new OpenAI({ baseURL: ${asJson(BASE_URL)}, apiKey: ${key} });`,
    `const { thinkfold: result } = await client.chat.completions.create(${asJavaScript(request)});`,
    "console.log(result.answer, result.tally);",
    "",
  ].join("\n");
}

function pythonCode({ thinkfold, ...fields }) {
  const named = Object.entries({ ...fields, extra_body: { thinkfold } });
  return [
    ...(hasKey() ? ["import os"] : []),
    "from openai import OpenAI",
    "",
    `client = OpenAI(base_url=${asJson(BASE_URL)}, api_key=${hasKey() ? `os.environ["${KEY_VARIABLE}"]` : '"none"'})`,
    "result = client.chat.completions.create(",
    ...named.map(([name, value]) => `  ${name}=${asPython(value).replaceAll("\n", "\n  ")},`),
    ").thinkfold",
    'print(result["answer"], result["tally"])',
    "",
  ].join("\n");
}

export function copyPart(asked, { seed, strategy, code }) {
  const request = { ...asked, seed, thinkfold: { ...asked.thinkfold, strategy } };
  const snippets = {
    curl: curlCode(request),
    "OpenAI for Node": nodeCode(request),
    "OpenAI for Python": pythonCode(request),
    "solve()": code,
  };
  const said = Object.assign(element("p", "muted"), { role: "status" });
  const shown = Object.assign(element("pre", "code"), { hidden: true, tabIndex: 0, role: "group" });

  async function copy(name, text) {
    Object.assign(shown, { textContent: text, hidden: false, ariaLabel: `The code for ${name}` });
    try {
      await navigator.clipboard.writeText(text);
      said.textContent = `Copied as ${name}.${text.includes(KEY_VARIABLE) ? ` It reads the key from ${KEY_VARIABLE}.` : ""}`;
    } catch {
      // A page that came over plain HTTP from another machine has no clipboard.
      getSelection().selectAllChildren(shown);
      said.textContent = "The browser keeps its clipboard closed. The code is selected, so copy it yourself.";
    }
  }
  const buttons = Object.entries(snippets).map(([name, text]) =>
    Object.assign(element("button", "quiet", name), { ariaLabel: `Copy as ${name}`, onclick: () => copy(name, text) }),
  );
  return titled("Copy as", "copy", element("p", "buttons", ...buttons), said, shown);
}
