/** A reply that fails its schema is shown the validator's message, and written once more. */
import type { ExtendOptions, Run } from "../runtime/branch.js";
import { estimateTokens } from "../runtime/limits/estimate-tokens.js";
import type { Message, Prompt } from "../runtime/prompt.js";
import { type Candidate, isWithheld } from "../runtime/result.js";

/** A model that has failed to mend a fault this often, and never mended it, is not asked again. */
const MAX_FAILED_REPAIRS = 3;

/** The repairs of one fault. */
interface Tries {
  first: Promise<unknown>[];
  hasWorked: boolean;
}

/** Calls are quoted, not sent as calls: a server would refuse a history whose arguments are not JSON. */
function repairTurns({ text, toolCalls }: Candidate, fault: string): Message[] {
  const calls = toolCalls?.map((call) => `I called the tool ${call.name} with ${call.arguments}`) ?? [];
  const again = toolCalls ? "Make the tool call again, corrected." : "Reply again in full, corrected, and add nothing.";
  return [
    { role: "assistant", content: [text, ...calls].join("\n").trim() },
    { role: "user", content: `That was not accepted. ${fault}\n${again}` },
  ];
}

export class Repairer {
  private readonly tries = new Map<string, Tries>();

  constructor(
    private readonly run: Run,
    private readonly prompt: Prompt,
    private readonly options: ExtendOptions,
  ) {}

  /** The sample as it is, unless it has a fault. */
  async checked(sample: Candidate): Promise<Candidate> {
    const fault = this.faultOf(sample);
    return fault === undefined ? sample : this.repair({ ...sample, fault }, fault);
  }

  /** A refusal has none, nor has a reply that is empty or was cut off. */
  private faultOf(sample: Candidate): string | undefined {
    const { status, text, toolCalls } = sample;
    const isReply = status === "finished" && (toolCalls || text.trim()) && !isWithheld(sample);
    return isReply && (sample.answer === null || toolCalls) ? this.run.task.faultOf?.(sample) : undefined;
  }

  /** The repaired sample, or else the one given. Either way it bears the tokens of both replies. */
  private async repair(sample: Candidate, fault: string): Promise<Candidate> {
    const { sampleTokens, contextTokens, samples } = this.run.room();
    const messages = [...this.prompt.messages, ...repairTurns(sample, fault)];
    const length = messages.reduce((sum, { content }) => sum + content.length, 0);
    const maxTokens = sampleTokens - sample.tokens;
    const isRecorded = Number.isFinite(samples);
    if (isRecorded || Math.min(maxTokens, contextTokens - estimateTokens(length)) < sample.tokens) return sample;

    const tries = this.tries.get(fault) ?? { first: [], hasWorked: false };
    this.tries.set(fault, tries);
    if (tries.first.length >= MAX_FAILED_REPAIRS && !tries.hasWorked) {
      await Promise.all(tries.first);
      if (!tries.hasWorked) return sample;
    }
    const repaired = this.write(sample, { ...this.prompt, messages }, maxTokens).then((outcome) => {
      tries.hasWorked ||= outcome.fault === undefined && outcome.answer !== null;
      return outcome;
    });
    if (tries.first.length < MAX_FAILED_REPAIRS) tries.first.push(repaired);
    return repaired;
  }

  private async write(sample: Candidate, prompt: Prompt, maxTokens: number): Promise<Candidate> {
    const branch = this.run.open(prompt);
    await branch.extend({ ...this.options, maxTokens });
    const written = branch.candidate();
    const fault = this.faultOf(written);
    const second = fault === undefined ? written : { ...written, fault };
    branch.release();
    const tokens = sample.tokens + second.tokens;
    // Words in place of a call would answer our message, and not the user's.
    const isBetter = second.answer !== null && (second.toolCalls || !sample.toolCalls);
    if (isBetter && (second.fault === undefined || sample.answer === null)) return { ...second, tokens };
    // An outage is not a wrong answer.
    if (second.status === "failed" && sample.answer === null) return { ...second, tokens };
    return { ...sample, tokens };
  }
}
