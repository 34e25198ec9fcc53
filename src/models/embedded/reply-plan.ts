import type { GenerateRequest } from "../../runtime/model.js";
import type { Prompt, ToolCall } from "../../runtime/prompt.js";
import { CHANNELS, splitThinking, type ThinkingFormat, type ThoughtStart } from "../../runtime/text/thinking.js";
import type { RenderedPrompt } from "./chat-template.js";
import type { Constraint } from "./engine/protocol.js";
import { choiceConstraint, noCallConstraint, replyConstraint } from "./grammar/constraint.js";
import { type CallFormat, type CallingReply, callableTools } from "./tool-calls/call-format.js";
import { parseCalls } from "./tool-calls/parse-calls.js";
import { callInHeader } from "./tool-calls/trained-calls.js";

/** What holds for every reply to one prompt: its grammar, and how its tool calls are read. */
export class ReplyPlan {
  readonly thought: ThoughtStart;
  private readonly calls: CallFormat | undefined;
  private readonly constraint: Constraint | undefined;

  constructor(
    private readonly prompt: Prompt,
    rendered: RenderedPrompt,
    private readonly thinking: ThinkingFormat | undefined,
  ) {
    this.thought = rendered.thought;
    this.calls = callableTools(prompt).length > 0 ? rendered.calls : undefined;
    this.constraint =
      replyConstraint(prompt, this.calls) ??
      (rendered.calls && prompt.toolChoice === "none" ? noCallConstraint(rendered.calls) : undefined);
  }

  /** `begunAt` counts the tokens that the branch held when this generation began. */
  constraintFor({ choosing, isCued, reading }: GenerateRequest, begunAt: number): Constraint | undefined {
    if (reading) return undefined;
    const constraint = this.constraint ?? (choosing && choiceConstraint(choosing, isCued ? begunAt : undefined));
    const { thinking, thought } = this;
    if (!constraint || constraint.from !== undefined || !thinking || thought === "none") return constraint;
    return { ...constraint, thought: { open: thinking.open, close: thinking.close, isOpen: thought === "open" } };
  }

  /** `written` is all that follows the prompt. Calls inside the thought are ignored. */
  callsIn(written: string): ToolCall[] | undefined {
    if (!this.calls) return undefined;
    const reply = this.thinking ? splitThinking(written, this.thinking, this.thought === "open").reply : written;
    return this.addressed(written) ?? this.parse(reply)?.calls;
  }

  withoutCalls(reply: string): string {
    return this.addressed(reply) ? "" : (this.parse(reply)?.words ?? reply);
  }

  private addressed(written: string): ToolCall[] | undefined {
    return this.thinking === CHANNELS ? callInHeader(written, callableTools(this.prompt)) : undefined;
  }

  private parse(reply: string): CallingReply | undefined {
    return this.calls && parseCalls(reply, this.calls, callableTools(this.prompt));
  }
}
