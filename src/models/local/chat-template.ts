import { Template } from "@huggingface/jinja";
import { InputError, messageOf } from "../../core/errors.js";
import type { Prompt } from "../../core/prompt.js";
import {
  type ThinkingFormat,
  type ThoughtStart,
  thinkingFormatOf,
  thoughtAfter,
  withThought,
} from "../../core/thinking.js";
import type { ModelInfo } from "./engine/protocol.js";
import { type CallFormat, OWN_FORMAT, type Probe, probeFormat } from "./tools/call-format.js";
import { offeredTools, type Turn, toolForTemplate, turnsForTemplate, turnsInWords } from "./tools/turns.js";

const CHATML =
  "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n{% endfor %}" +
  "<|im_start|>assistant\n\n";

/** A Unicode non-character. It marks where the rendered prompt is cut, so that no token can span the cut. */
const CUT = "\uFDD0";

export interface RenderedPrompt {
  /** To be tokenised apart from each other. */
  parts: string[];
  thought: ThoughtStart;
  /** How the prompt asks for tool calls to be written. Absent where it has nothing to do with tools. */
  calls?: CallFormat;
}

type TemplateInfo = Pick<ModelInfo, "template" | "bosText" | "eosText" | "controlTexts">;

/** Some templates refuse a system message; its text then opens the first user message. */
function withoutSystemRole(messages: readonly Turn[]): Turn[] {
  const system = messages.filter(({ role }) => role === "system").map(({ content }) => content);
  const rest = messages.filter(({ role }) => role !== "system");
  return rest.map((message, index) =>
    index === 0 ? { ...message, content: [...system, message.content].join("\n\n") } : message,
  );
}

/** The model's own chat template. */
export class ChatTemplate {
  readonly thinking: ThinkingFormat | undefined;
  readonly takesEffort: boolean;
  readonly warnings: string[] = [];
  private readonly template: Template;
  private readonly controlTexts: string[];
  /** Null where the template has no tools that we can use. Found on first use. */
  private toolSupport: { calls: CallFormat; asText: boolean } | null | undefined;

  constructor(private readonly info: TemplateInfo) {
    if (!info.template) this.warnings.push("The model has no chat template, so ChatML is used. Prefer a chat model.");
    const source = info.template || CHATML;
    this.thinking = thinkingFormatOf(source);
    this.takesEffort = source.includes("reasoning_effort");
    this.controlTexts = info.controlTexts.filter((text) => [...text].length > 1);
    try {
      this.template = new Template(source);
    } catch (error) {
      throw new InputError(
        "bad-model",
        `The model's chat template is not valid (${messageOf(error)}). Use another GGUF.`,
      );
    }
  }

  render(prompt: Prompt): RenderedPrompt {
    const { conversation, ...calls } = this.converse(prompt);
    const format = this.thinking;
    const isTold = format && prompt.thinking !== undefined;
    const text = isTold ? withThought(conversation, format, prompt.thinking ? "open" : "none") : conversation;
    return { parts: text.split(CUT), thought: format ? thoughtAfter(text, format) : "none", ...calls };
  }

  /** Text to be tokenised in these parts, so that it spells no control token. */
  plainParts(text: string): string[] {
    return this.asPlainText(text).split(CUT);
  }

  /** A message that spells a control token, such as `<|im_end|>`, must not be able to end its own turn. */
  private asPlainText(content: string): string {
    let text = content.replaceAll(CUT, "");
    for (const control of this.controlTexts) {
      if (!text.includes(control)) continue;
      const [first, ...rest] = control;
      text = text.split(control).join(first + CUT + rest.join(""));
    }
    return text;
  }

  private converse(prompt: Prompt): { conversation: string; calls?: CallFormat } {
    const messages = this.allPlain(prompt.messages);
    const tools = this.allPlain(offeredTools(prompt));
    const inWords = (): string => this.apply(turnsInWords(messages, tools), prompt);
    const hasTools = tools.length > 0 || messages.some(({ role, toolCalls }) => role === "tool" || toolCalls?.length);
    if (!hasTools) return { conversation: inWords() };
    if (this.toolSupport === undefined) this.toolSupport = this.probeTools();
    const own = this.toolSupport;
    const offer = tools.length > 0 ? { tools: tools.map(toolForTemplate) } : {};
    // A template may yet refuse this conversation, as for two calls in one turn.
    const conversation =
      own && this.attempt(this.allPlain(turnsForTemplate(prompt.messages, own.asText)), prompt, offer);
    return own && conversation ? { conversation, calls: own.calls } : { conversation: inWords(), calls: OWN_FORMAT };
  }

  private allPlain<Value>(value: Value): Value {
    if (typeof value === "string") return this.asPlainText(value) as Value;
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return value.map((item) => this.allPlain(item)) as Value;
    return Object.fromEntries(Object.entries(value).map((entry) => this.allPlain(entry))) as Value;
  }

  private probeTools(): { calls: CallFormat; asText: boolean } | null {
    const render: Probe = (turns, tool) =>
      this.attempt(
        [{ role: "user", content: "Hello" }, ...(turns as Turn[])],
        {},
        { tools: [toolForTemplate(tool)], add_generation_prompt: false },
      );
    for (const asText of [false, true]) {
      const calls = probeFormat(render, asText);
      if (calls) return { calls, asText };
    }
    return null;
  }

  private attempt(messages: Turn[], prompt: Partial<Prompt>, variables: object): string | undefined {
    try {
      return this.apply(messages, prompt, variables);
    } catch {
      return undefined;
    }
  }

  private apply(messages: Turn[], prompt: Partial<Prompt>, variables: object = {}): string {
    const { thinking, reasoningEffort } = prompt;
    try {
      return this.template.render({
        messages,
        add_generation_prompt: true,
        ...variables,
        bos_token: this.info.bosText,
        eos_token: this.info.eosText,
        ...(thinking === undefined ? {} : { enable_thinking: thinking, thinking }),
        ...(reasoningEffort === undefined ? {} : { reasoning_effort: reasoningEffort }),
      });
    } catch (error) {
      if (messages.some(({ role }) => role === "system"))
        return this.apply(withoutSystemRole(messages), prompt, variables);
      throw new InputError(
        "bad-question",
        `The model's chat template refused the conversation (${messageOf(error)}). Alternate user and assistant messages.`,
      );
    }
  }
}
