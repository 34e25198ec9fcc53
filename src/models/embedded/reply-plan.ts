import type { GenerateRequest } from "../../runtime/model.js";
import type { Prompt, ToolCall } from "../../runtime/prompt.js";
import { splitThinking, type ThinkingFormat, type ThoughtStart } from "../../runtime/text/thinking.js";
import type { RenderedPrompt } from "./chat-template.js";
import type { Constraint } from "./engine/protocol.js";
import { choiceConstraint, noCallConstraint, replyConstraint } from "./grammar/constraint.js";
import { type CallFormat, callableTools } from "./tool-calls/call-format.js";
import { type CallingReply, parseCalls } from "./tool-calls/parse-calls.js";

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
    return this.parse(this.thinking ? splitThinking(written, this.thinking, this.thought === "open").reply : written)
      ?.calls;
  }

  withoutCalls(reply: string): string {
    return this.parse(reply)?.words ?? reply;
  }

  private parse(reply: string): CallingReply | undefined {
    return this.calls && parseCalls(reply, this.calls, callableTools(this.prompt));
  }
}
