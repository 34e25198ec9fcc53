import { Template } from "@huggingface/jinja";
import { willThink } from "../../runtime/model.js";
import type { Prompt } from "../../runtime/prompt.js";
import {
  type ThinkingFormat,
  type ThoughtStart,
  thinkingFormatOf,
  thoughtAfter,
  withThought,
} from "../../runtime/text/thinking.js";
import { InputError, messageOf } from "../../support/errors.js";
import type { ModelInfo } from "./engine/protocol.js";
import { strftime } from "./strftime.js";
import { type CallFormat, OWN_FORMAT, PROBE_WORDS, probeFormat, type TemplateTrial } from "./tools/call-format.js";
import {
  CALL_ONLY_IF_NEEDED,
  CALL_STYLES,
  type CallStyle,
  offeredTools,
  type Turn,
  toolForTemplate,
  turnsForTemplate,
  turnsInWords,
  withInstruction,
} from "./tools/turns.js";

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

/** Others drop every system message but a leading one, without a word. */
function withOneSystemMessage(messages: readonly Turn[]): Turn[] {
  const system = messages.filter(({ role }) => role === "system").map(({ content }) => content);
  return [{ role: "system", content: system.join("\n\n") }, ...messages.filter(({ role }) => role !== "system")];
}

interface ToolSupport {
  calls: CallFormat;
  style: CallStyle;
}

/** The model's own chat template. */
export class ChatTemplate {
  readonly thinking: ThinkingFormat | undefined;
  readonly takesEffort: boolean;
  readonly warnings: string[] = [];
  private readonly template: Template;
  private readonly controlTexts: string[];
  /** Null where the template has no tools that we can use. Found on first use. */
  private toolSupport: ToolSupport | null | undefined;
  private dropsLaterSystem: boolean | undefined;

  constructor(
    private readonly info: TemplateInfo,
    private readonly thinksOnRequest = false,
  ) {
    if (!info.template) this.warnings.push("The model has no chat template, so ChatML is used. Prefer a chat model.");
    const source = info.template || CHATML;
    this.thinking = thinkingFormatOf(source);
    this.takesEffort = source.includes("reasoning_effort");
    this.controlTexts = info.controlTexts.filter((text) => [...text].length > 1);
    try {
      // The library's own function cannot be replaced, and reads the machine's clock and locale.
      this.template = new Template(source.replaceAll("strftime_now(", "format_date("));
    } catch (error) {
      throw new InputError(
        "bad-model",
        `The model's chat template is not valid (${messageOf(error)}). Use another GGUF.`,
      );
    }
  }

  render(prompt: Prompt): RenderedPrompt {
    const { thinking: format, thinksOnRequest } = this;
    // Only the template is told of this default, so that its own switch in a system message still works.
    const thinking = thinksOnRequest ? willThink({ thinking: format, thinksOnRequest }, prompt) : prompt.thinking;
    const { conversation, ...calls } = this.converse({ ...prompt, thinking, messages: this.showable(prompt.messages) });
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

  private showable(messages: readonly Turn[]): readonly Turn[] {
    if (!messages.slice(1).some(({ role }) => role === "system")) return messages;
    const test: Turn[] = [
      { role: "user", content: "Hello" },
      { role: "system", content: PROBE_WORDS },
    ];
    this.dropsLaterSystem ??= this.attempt(test, {}, {})?.includes(PROBE_WORDS) === false;
    return this.dropsLaterSystem ? withOneSystemMessage(messages) : messages;
  }

  private converse(prompt: Prompt): { conversation: string; calls?: CallFormat } {
    const messages = this.allPlain(prompt.messages);
    const tools = this.allPlain(offeredTools(prompt));
    const inWords = (): string => this.apply(turnsInWords(messages, tools), prompt);
    const hasTools = tools.length > 0 || messages.some(({ role, toolCalls }) => role === "tool" || toolCalls?.length);
    if (!hasTools) return { conversation: inWords() };
    if (this.toolSupport === undefined) this.toolSupport = this.probeTools();
    const own = this.toolSupport;
    const offer = own && tools.length > 0 ? { tools: tools.map((tool) => toolForTemplate(tool, own.style)) } : {};
    const turns = own && this.allPlain(turnsForTemplate(prompt.messages, own.style));
    const mayDecline = own?.style === "content" && tools.length > 0 && (prompt.toolChoice ?? "auto") === "auto";
    // A template may yet refuse this conversation, as for two calls in one turn.
    const conversation =
      turns && this.attempt(mayDecline ? withInstruction(turns, CALL_ONLY_IF_NEEDED) : turns, prompt, offer);
    return own && conversation ? { conversation, calls: own.calls } : { conversation: inWords(), calls: OWN_FORMAT };
  }

  private allPlain<Value>(value: Value): Value {
    if (typeof value === "string") return this.asPlainText(value) as Value;
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return value.map((item) => this.allPlain(item)) as Value;
    return Object.fromEntries(Object.entries(value).map((entry) => this.allPlain(entry))) as Value;
  }

  private probeTools(): ToolSupport | null {
    for (const style of CALL_STYLES) {
      const render: TemplateTrial = (turns, tool) =>
        this.attempt(
          [{ role: "user", content: "Hello" }, ...(turns as Turn[])],
          {},
          { tools: [toolForTemplate(tool, style)], add_generation_prompt: false },
        );
      const calls = probeFormat(render, style);
      if (calls) return { calls, style };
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
    const { thinking, reasoningEffort, date = new Date() } = prompt;
    try {
      return this.template.render({
        messages,
        add_generation_prompt: true,
        ...variables,
        format_date: (format: string) => strftime(date, format),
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
