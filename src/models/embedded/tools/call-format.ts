/**
 * How a model writes tool calls. Model families differ only in the markup around a name and its JSON arguments, so
 * that markup is read off the chat template, by having it write calls whose name and arguments we know.
 */
import type { Prompt, Tool } from "../../../runtime/prompt.js";
import type { CallStyle } from "./turns.js";

/** opening NAME middle ARGUMENTS (between NAME middle ARGUMENTS)* closing */
export interface CallFormat {
  opening: string;
  middle: string;
  /** Absent where the template takes one call a turn. */
  between?: string | undefined;
  closing: string;
}

/** The commonest format. We ask for it where a template has no tools, or arguments that are not JSON. */
export const OWN_FORMAT = {
  opening: '<tool_call>\n{"name": "',
  middle: '", "arguments": ',
  between: '}\n</tool_call>\n<tool_call>\n{"name": "',
  closing: "}\n</tool_call>",
} satisfies CallFormat;

/** Where it stands in a format, the model writes an id. Some templates insist on nine letters and digits. */
export const PROBE_ID = "probe0id0";

export function callableTools({ tools = [], toolChoice }: Prompt): readonly Tool[] {
  if (typeof toolChoice === "object") return tools.filter(({ name }) => name === toolChoice.name);
  return toolChoice === "none" ? [] : tools;
}

/** Texts that commit a reply to a call: the format's tag, or where it has none, a tool's name in its place. */
export function callTriggers({ opening, middle }: CallFormat, tools: readonly Tool[]): string[] {
  const tag = /^(?:<[^<>]+>|\[[A-Z_]+\])/.exec(opening)?.[0];
  return tag ? [tag] : tools.map(({ name }) => opening + name + middle.charAt(0));
}

const NAME = "probe_tool";
export const PROBE_WORDS = "probe words";
const CALL = String.raw`${NAME}(.*?)\{\s*"probe_key":\s*1\s*\}`;

/** Renders these turns after a user's, with one tool on offer. Undefined where the template refuses them. */
export type TemplateTrial = (turns: object[], tool: Tool) => string | undefined;

/** Undefined unless the template shows the tools, their calls and their results. */
export function probeFormat(render: TemplateTrial, style: CallStyle): CallFormat | undefined {
  const properties = { probe_key: { type: "integer", description: "A number." } };
  const tool = {
    name: NAME,
    description: "A test.",
    parameters: { type: "object", properties, required: ["probe_key"] },
  };
  const values = style === "text" ? '{"probe_key": 1}' : { probe_key: 1 };
  const call = { id: PROBE_ID, type: "function", function: { name: NAME, arguments: values } };
  const calling = (count: number): object => ({ role: "assistant", content: "", tool_calls: Array(count).fill(call) });

  const [before = "", after] = render([{ role: "assistant", content: PROBE_WORDS }], tool)?.split(PROBE_WORDS) ?? [];
  const answered = render(
    [calling(1), { role: "tool", name: NAME, tool_call_id: PROBE_ID, content: PROBE_WORDS }],
    tool,
  );
  if (after === undefined || !before.includes(NAME) || !answered?.includes(PROBE_WORDS)) return undefined;
  // SmolLM3's template writes no call, but tells the model the format.
  if (style === "content") {
    return before.includes(`"${NAME}"`) && before.includes(OWN_FORMAT.opening.slice(0, -1)) ? OWN_FORMAT : undefined;
  }
  const written = (count: number): string => {
    const text = render([calling(count)], tool)?.trimEnd() ?? "";
    const [start, end] = [before.trimEnd(), after.trim()];
    return text.startsWith(start) && text.endsWith(end)
      ? text.slice(start.length, text.length - end.length).trim()
      : "";
  };
  const [, opening, middle, closing] = new RegExp(`^(.*?)${CALL}(.*)$`, "s").exec(written(1)) ?? [];
  if (!opening || !middle || closing === undefined || (middle + closing).includes(NAME)) return undefined;
  // Braces of the template's own around the text mean that its arguments are not JSON.
  if (middle.endsWith("{")) return undefined;
  return { opening, middle, closing, between: new RegExp(`${CALL}(.*?)${CALL}`, "s").exec(written(2))?.[2] };
}
