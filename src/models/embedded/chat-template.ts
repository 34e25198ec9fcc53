import type { Template } from "@huggingface/jinja";
import { willThink } from "../../runtime/model.js";
import { onFixedDate, type Prompt } from "../../runtime/prompt.js";
import {
  type ThinkingFormat,
  type ThinkingMode,
  type ThoughtStart,
  thinkingModeOf,
  thoughtAfter,
  withThought,
} from "../../runtime/text/thinking.js";
import { InputError, messageOf } from "../../support/errors.js";
import type { ModelInfo } from "./engine/protocol.js";
import { compileJinja, unusableTemplate } from "./jinja.js";
import { strftime } from "./strftime.js";
import {
  CALL_STYLES,
  type CallFormat,
  type CallStyle,
  detectCallFormat,
  HERMES_FORMAT,
  PLACEHOLDER_TEXT,
  type RenderExample,
} from "./tool-calls/call-format.js";
import {
  CALL_ONLY_IF_NEEDED,
  messagesAsPlainText,
  messagesForTemplate,
  offeredTools,
  type TemplateMessage,
  toolForTemplate,
  withInstruction,
} from "./tool-calls/messages.js";

const CHATML =
  "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n{% endfor %}" +
  "<|im_start|>assistant\n\n";

/** A Unicode non-character. It marks where the rendered prompt is cut, so that no token can span the cut. */
const CUT = "\uFDD0";

export interface RenderedPrompt {
  /** Each is tokenised separately, so that no token spans two. */
  parts: string[];
  thought: ThoughtStart;
  /** How the prompt asks for tool calls to be written. Absent where it has nothing to do with tools. */
  calls?: CallFormat;
}

type TemplateInfo = Pick<ModelInfo, "template" | "bosText" | "eosText" | "controlTexts">;

/** What a template may need before it renders a plain question. */
interface Needs {
  /** Some loop over their tools, or count them, even when there are none. */
  toolList?: boolean;
  /** Some, of vision models, take a message only as a list of parts. */
  parts?: boolean;
}

const NEEDS: readonly Needs[] = [{}, { toolList: true }, { parts: true }];
const PLAIN_QUESTION: TemplateMessage[] = [{ role: "user", content: PLACEHOLDER_TEXT }];

/** llama.cpp sets `enable_thinking` by default, and its copies of QwQ's and R1's templates rely on that. */
const expectsSwitch = (source: string): boolean =>
  source.includes("not enable_thinking") && !/enable_thinking\s*(?:is\b|\|)/.test(source);

/** For templates that silently drop every system message but a leading one. */
function withOneSystemMessage(messages: readonly TemplateMessage[]): [TemplateMessage, ...TemplateMessage[]] {
  const system = messages.filter(({ role }) => role === "system").map(({ content }) => content);
  return [{ role: "system", content: system.join("\n\n") }, ...messages.filter(({ role }) => role !== "system")];
}

/** For templates that refuse a system message: its text opens the first user message instead. */
function withoutSystemRole(messages: readonly TemplateMessage[]): TemplateMessage[] {
  const [system, first, ...rest] = withOneSystemMessage(messages);
  return first ? [{ ...first, content: `${system.content}\n\n${first.content}` }, ...rest] : [];
}

const inParts = (message: TemplateMessage): object => ({
  ...message,
  content: [{ type: "text", text: message.content }],
});

const isAlternating = (messages: readonly TemplateMessage[]): boolean =>
  messages.every(({ role }, index) => role === (index % 2 === 0 ? "user" : "assistant"));

interface ToolSupport {
  calls: CallFormat;
  style: CallStyle;
}

/** The model's own chat template. */
export class ChatTemplate {
  readonly thinking: ThinkingFormat | undefined;
  readonly thinksOnRequest: boolean;
  readonly takesEffort: boolean;
  readonly warnings: string[] = [];
  private readonly template: Template;
  private readonly controlTexts: string[];
  private readonly mode: ThinkingMode | undefined;
  private readonly effortIsSwitch: boolean;
  private readonly defaultThinking: true | undefined;
  /** Undefined where nothing makes it render a plain question. */
  private readonly needs: Needs | undefined;
  /** Null where the template has no tools that we can use. Found on first use. */
  private toolSupport: ToolSupport | null | undefined;
  private dropsLaterSystem: boolean | undefined;

  constructor(
    private readonly info: TemplateInfo,
    { name = "", thinksOnRequest }: { name?: string; thinksOnRequest?: boolean | undefined } = {},
  ) {
    if (!info.template) this.warnings.push("The model has no chat template, so ChatML is used. Prefer a chat model.");
    const source = info.template || CHATML;
    this.takesEffort = source.includes("reasoning_effort");
    this.controlTexts = info.controlTexts.filter((text) => [...text].length > 1);
    this.template = compileJinja(source);
    this.effortIsSwitch = /set reasoning_effort = ['"]no_think/.test(source);
    this.defaultThinking = expectsSwitch(source) || undefined;
    this.needs = NEEDS.find((needs) => this.tryApply(PLAIN_QUESTION, {}, {}, needs)?.includes(PLACEHOLDER_TEXT));
    const [unset = "", on = "", off = ""] = [undefined, true, false].map((thinking) =>
      this.tryApply(PLAIN_QUESTION, onFixedDate<Partial<Prompt>>({ thinking }), {}),
    );
    this.mode = thinkingModeOf(source, { unset, on, off }, name);
    this.thinking = this.mode?.format;
    this.thinksOnRequest = Boolean(thinksOnRequest || this.mode?.onRequest);
  }

  render(prompt: Prompt): RenderedPrompt {
    const { mode } = this;
    // The default goes to the template but is not forced on its output, so a /think in a system message still works.
    const thinking = this.thinksOnRequest ? willThink(this, prompt) : prompt.thinking;
    const { conversation, ...calls } = this.renderConversation({
      ...prompt,
      thinking,
      messages: this.withSupportedSystem(prompt.messages),
    });
    const isPlain = !mode || (thinking === false && mode.offIsUnmarked);
    if (isPlain) return { parts: conversation.split(CUT), thought: "none", ...calls };
    const isTold = prompt.thinking !== undefined;
    const text = isTold ? withThought(conversation, mode.format, prompt.thinking ? "open" : "none") : conversation;
    return { parts: text.split(CUT), thought: thoughtAfter(text, mode.format), ...calls };
  }

  /** Splits `text` inside any control token that it contains, so that it is tokenised as ordinary text. */
  plainParts(text: string): string[] {
    return this.escapeControlTokens(text).split(CUT);
  }

  /** A message that spells a control token, such as `<|im_end|>`, must not be able to end its own turn. */
  private escapeControlTokens(content: string): string {
    let text = content.replaceAll(CUT, "");
    for (const control of this.controlTexts) {
      if (!text.includes(control)) continue;
      const [first, ...rest] = control;
      text = text.split(control).join(first + CUT + rest.join(""));
    }
    return text;
  }

  private withSupportedSystem(messages: readonly TemplateMessage[]): readonly TemplateMessage[] {
    if (!messages.slice(1).some(({ role }) => role === "system")) return messages;
    const test: TemplateMessage[] = [
      { role: "user", content: "Hello" },
      { role: "system", content: PLACEHOLDER_TEXT },
    ];
    this.dropsLaterSystem ??= this.tryApply(test, {}, {})?.includes(PLACEHOLDER_TEXT) === false;
    return this.dropsLaterSystem ? withOneSystemMessage(messages) : messages;
  }

  private renderConversation(prompt: Prompt): { conversation: string; calls?: CallFormat } {
    const messages = this.escapeDeep(prompt.messages);
    const tools = this.escapeDeep(offeredTools(prompt));
    const asPlainText = (): string => this.apply(messagesAsPlainText(messages, tools), prompt);
    const hasTools = tools.length > 0 || messages.some(({ role, toolCalls }) => role === "tool" || toolCalls?.length);
    if (!hasTools) return { conversation: asPlainText() };
    if (this.toolSupport === undefined) this.toolSupport = this.detectToolSupport();
    const own = this.toolSupport;
    const offer = own && tools.length > 0 ? { tools: tools.map((tool) => toolForTemplate(tool, own.style)) } : {};
    const turns = own && this.escapeDeep(messagesForTemplate(prompt.messages, own.style));
    const mayDecline = own?.style === "content" && tools.length > 0 && (prompt.toolChoice ?? "auto") === "auto";
    // A template with tool support may still refuse this conversation, as when one message has two calls.
    const conversation =
      turns && this.tryApply(mayDecline ? withInstruction(turns, CALL_ONLY_IF_NEEDED) : turns, prompt, offer);
    return own && conversation
      ? { conversation, calls: own.calls }
      : { conversation: asPlainText(), calls: HERMES_FORMAT };
  }

  /** Escapes every string in a JSON value, keys included. */
  private escapeDeep<Value>(value: Value): Value {
    if (typeof value === "string") return this.escapeControlTokens(value) as Value;
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return value.map((item) => this.escapeDeep(item)) as Value;
    return Object.fromEntries(Object.entries(value).map((entry) => this.escapeDeep(entry))) as Value;
  }

  private detectToolSupport(): ToolSupport | null {
    for (const style of CALL_STYLES) {
      const render: RenderExample = (turns, tool) =>
        this.tryApply(
          [{ role: "user", content: "Hello" }, ...(turns as TemplateMessage[])],
          {},
          { tools: [toolForTemplate(tool, style)], add_generation_prompt: false },
        );
      const calls = detectCallFormat(render, style);
      if (calls) return { calls, style };
    }
    return null;
  }

  private tryApply(...given: Parameters<ChatTemplate["apply"]>): string | undefined {
    try {
      return this.apply(...given);
    } catch {
      return undefined;
    }
  }

  private apply(
    messages: TemplateMessage[],
    prompt: Partial<Prompt>,
    variables: object = {},
    needs = this.needs,
  ): string {
    const { thinking = this.defaultThinking, date = new Date() } = prompt;
    // Hy3 has no switch but its effort, whose default is not to think.
    const effort = prompt.reasoningEffort ?? (thinking && this.effortIsSwitch ? "high" : undefined);
    try {
      return this.template.render({
        messages: needs?.parts ? messages.map(inParts) : messages,
        add_generation_prompt: true,
        ...(needs?.toolList ? { tools: [] } : {}),
        ...variables,
        format_date: (format: string) => strftime(date, format),
        bos_token: this.info.bosText,
        eos_token: this.info.eosText,
        ...(thinking === undefined ? {} : { enable_thinking: thinking, thinking }),
        ...(effort === undefined ? {} : { reasoning_effort: effort }),
      });
    } catch (error) {
      if (messages.some(({ role }) => role === "system"))
        return this.apply(withoutSystemRole(messages), prompt, variables, needs);
      if (!needs) throw unusableTemplate(error);
      const fix = isAlternating(messages) ? "" : " Alternate user and assistant messages.";
      throw new InputError(
        "bad-question",
        `The model's chat template refused the conversation (${messageOf(error)}).${fix}`,
      );
    }
  }
}
