/**
 * How a model writes tool calls. Model families differ only in the markup around a name and its JSON arguments, so
 * that markup is read off the chat template, by having it write calls whose name and arguments we know.
 *
 * That works for Qwen2.5, Qwen3, Llama 3, Mistral, Hermes and Granite 4. These have no such markup, and get their tools
 * in the system prompt: SmolLM2, Gemma, gpt-oss, Qwen3-Coder, Qwen3.5, GLM, Kimi, MiniMax, DeepSeek and Granite 3.3.
 */
import type { Prompt, Tool, ToolCall } from "../../../runtime/prompt.js";

/**
 * How a template takes a turn's calls: with arguments as values, or as JSON text. SmolLM3's takes them spelt out in the
 * turn's content, and its tools as text too.
 */
export const CALL_STYLES = ["values", "text", "content"] as const;
export type CallStyle = (typeof CALL_STYLES)[number];

/** opening NAME middle ARGUMENTS (between NAME middle ARGUMENTS)* closing */
export interface CallFormat {
  opening: string;
  middle: string;
  /** Absent where the template takes one call a turn. */
  between?: string | undefined;
  closing: string;
}

export interface CallingReply {
  /** What the reply says before its calls. */
  words: string;
  calls: ToolCall[];
}

/** The format of Hermes and Qwen. We ask for it where a template has no tools, or arguments that are not JSON. */
export const HERMES_FORMAT = {
  opening: '<tool_call>\n{"name": "',
  middle: '", "arguments": ',
  between: '}\n</tool_call>\n<tool_call>\n{"name": "',
  closing: "}\n</tool_call>",
} satisfies CallFormat;

/** Marks where a format has a call's id. Some templates insist on nine letters and digits. */
export const PLACEHOLDER_ID = "trial0id0";

export function callableTools({ tools = [], toolChoice }: Prompt): readonly Tool[] {
  if (typeof toolChoice === "object") return tools.filter(({ name }) => name === toolChoice.name);
  return toolChoice === "none" ? [] : tools;
}

/** The triggers of the lazy grammar: the format's opening tag or, if it has none, its opening with each tool's name. */
export function callTriggers({ opening, middle }: CallFormat, tools: readonly Tool[]): string[] {
  const tag = /^(?:<[^<>]+>|\[[A-Z_]+\])/.exec(opening)?.[0];
  return tag ? [tag] : tools.map(({ name }) => opening + name + middle.charAt(0));
}

const NAME = "trial_tool";
export const PLACEHOLDER_TEXT = "trial words";
const CALL = String.raw`${NAME}(.*?)\{\s*"trial_key":\s*1\s*\}`;

/** Renders these turns after a user's, with one tool on offer. Undefined where the template refuses them. */
export type RenderExample = (turns: object[], tool: Tool) => string | undefined;

/** Undefined unless the template shows the tools, their calls and their results. */
export function detectCallFormat(render: RenderExample, style: CallStyle): CallFormat | undefined {
  const properties = { trial_key: { type: "integer", description: "A number." } };
  const tool = {
    name: NAME,
    description: "A test.",
    parameters: { type: "object", properties, required: ["trial_key"] },
  };
  const values = style === "text" ? '{"trial_key": 1}' : { trial_key: 1 };
  const call = { id: PLACEHOLDER_ID, type: "function", function: { name: NAME, arguments: values } };
  const calling = (count: number): object => ({ role: "assistant", content: "", tool_calls: Array(count).fill(call) });

  const [before = "", after] =
    render([{ role: "assistant", content: PLACEHOLDER_TEXT }], tool)?.split(PLACEHOLDER_TEXT) ?? [];
  const answered = render(
    [calling(1), { role: "tool", name: NAME, tool_call_id: PLACEHOLDER_ID, content: PLACEHOLDER_TEXT }],
    tool,
  );
  if (after === undefined || !before.includes(NAME) || !answered?.includes(PLACEHOLDER_TEXT)) return undefined;
  // SmolLM3's template writes no call, but tells the model the format.
  if (style === "content") {
    return before.includes(`"${NAME}"`) && before.includes(HERMES_FORMAT.opening.slice(0, -1))
      ? HERMES_FORMAT
      : undefined;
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
