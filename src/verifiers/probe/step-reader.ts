/** Reads solutions through a backbone. Solutions that begin alike share what has been read, and its cache. */
import { InputError } from "../../core/errors.js";
import type { Connection, Track } from "../../core/model.js";
import { Reader } from "../../core/reader.js";
import { type Backbone, promptFor, stateLengthOf } from "./backbone.js";
import type { Written } from "./feature-cache.js";
import { type StepSums, sumsOf } from "./pooling.js";

interface Node {
  /** Holds the solution up to here, and is only ever forked. */
  track: Track;
  sums: StepSums[];
  next: Map<string, Promise<Node>>;
}

/** Step numbers and calculator notes say which dataset a step is from, and nothing about whether it is right. */
function withoutHabits(step: string): string {
  return step.replace(/^Step \d+:\s*/, "").replace(/<<[^<>\n]{0,200}>>/g, "") || step;
}

export class StepReader {
  private readonly reader: Reader;
  private readonly roots = new Map<string, Node>();
  private stepTokens = 0;
  private reported = 0;

  constructor(
    private readonly connection: Connection,
    private readonly backbone: Backbone,
  ) {
    this.reader = new Reader(connection);
  }

  /** The tokens that it has read since this was last called. */
  takeTokens(): number {
    const fresh = this.stepTokens + this.connection.usage.promptTokens - this.reported;
    this.reported += fresh;
    return fresh;
  }

  /** The last step of a finished solution is followed by the end of text, as it was when it was written. */
  async read({ question, steps, delimiter }: Written, finished: boolean): Promise<StepSums[]> {
    // A word takes a token or more. Reading up to the context's end to learn the same could take minutes.
    const words = steps.reduce((sum, step) => sum + step.split(/\s+/).length, 0);
    if (words > (this.connection.traits.contextTokens ?? words)) throw this.tooLong();
    let node = this.roots.get(question) ?? {
      track: this.connection.open(promptFor(question, this.backbone.prompt)),
      sums: [],
      next: new Map(),
    };
    this.roots.set(question, node);
    for (const [index, step] of steps.entries()) {
      const ends = finished && index === steps.length - 1;
      const text = (this.backbone.prompt === "plain" ? withoutHabits(step) : step) + (ends ? "" : delimiter);
      const key = `${Number(ends)}${text}`;
      const child: Promise<Node> = node.next.get(key) ?? this.readStep(node, text, ends);
      node.next.set(key, child);
      node = await child;
    }
    return node.sums;
  }

  close(reason?: unknown): void {
    this.reader.close(reason);
  }

  private tooLong(): InputError {
    const { contextTokens } = this.connection.traits;
    const problem = `The solution is longer than the ${contextTokens} tokens that ${this.backbone.model} can read.`;
    return new InputError("prompt-too-long", `${problem} Shorten it, or use a backbone with a longer context.`);
  }

  private async readStep(parent: Node, text: string, ends: boolean): Promise<Node> {
    const track = parent.track.fork();
    const tokens = await this.reader.read(track, text, { layers: this.backbone.layers }, ends);
    if (!tokens) throw this.tooLong();
    this.stepTokens += tokens.length;
    return { track, sums: [...parent.sums, sumsOf({ tokens }, stateLengthOf(this.backbone))], next: new Map() };
  }
}
