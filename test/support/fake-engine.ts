/** The host's real connection, sequences and engine loop, on a scripted engine in this process. */
import assert from "node:assert/strict";
import { setImmediate as nextTurn } from "node:timers/promises";
import { ChatTemplate } from "../../src/models/embedded/chat-template.js";
import { EmbeddedConnection } from "../../src/models/embedded/embedded-connection.js";
import { EngineLoop } from "../../src/models/embedded/engine-loop.js";
import { ThinkfoldError } from "../../src/support/errors.js";

/** UTF-8, one character a byte, as tokens are spelt on the wire. */
export const bytesOf = (text: string) => Buffer.from(text).toString("latin1");

export interface FakeEngineOptions {
  /** The next token's bytes, or undefined to end the text. */
  next(draw: { context: string; position: number; seed: number; branch: number }): string | undefined;
  contextLength?: number;
  template?: string;
  /** Whether a running branch gets a token in this step. */
  serves?(branch: number, step: number): boolean;
  /** Runs before each call is answered. `count` counts the calls of that method, over all engines, from 1. */
  beforeCall?(engine: FakeEngine, method: string, count: number): void;
}

/** Gives every branch these tokens and then the end of the text. */
export const writes = (tokens: string[]): FakeEngineOptions => ({ next: ({ position }) => tokens[position] });

export class FakeEngine {
  /** Branches that it has been told of and that have not been released. */
  readonly known = new Set<number>();
  private readonly running = new Map();
  private ended: { reason: unknown } | undefined;

  constructor(private readonly model: FakeLocalModel) {}

  get alive() {
    return this.ended === undefined;
  }

  stop(reason?: unknown) {
    this.ended ??= { reason };
  }

  die() {
    this.stop(new ThinkfoldError("engine-died", "The engine process died (SIGKILL)."));
  }

  async call(method, argument) {
    const { calls, options } = this.model;
    const sent = structuredClone(argument);
    calls[method] = (calls[method] ?? 0) + 1;
    options.beforeCall?.(this, method, calls[method]);
    // Another process never answers within the same turn of the event loop.
    await nextTurn();
    if (this.ended) throw this.ended.reason;
    // Text is tokenised into single bytes.
    return method === "tokenise" ? [...Buffer.from(sent.parts.join(""))] : this.step(sent);
  }

  private step({ commands, ready }) {
    const { options, pieces, calls } = this.model;
    const spell = (tokens) => Buffer.from(tokens.map((token) => pieces[token]).join(""), "latin1").toString();
    for (const command of commands) {
      if (command.type === "start") {
        assert.ok(!this.running.has(command.branch), "a running branch was started again");
        this.running.set(command.branch, command);
        this.known.add(command.branch);
        this.model.startedFrom.push(spell(command.tokens.slice(command.promptLength)));
      }
      if (command.type === "pause" || command.type === "release") this.running.delete(command.branch);
      if (command.type === "release") this.known.delete(command.branch);
    }
    const served = [...this.running.values()].filter(
      ({ branch, question }) => ready.includes(question) && (options.serves?.(branch, calls.step) ?? true),
    );
    if (served.length > 0) this.model.batchSizes.push(served.length);
    return served.map((job) => {
      const { branch, question, seed } = job;
      const bytes = options.next({ context: spell(job.tokens), position: job.position++, seed, branch });
      const token = pieces.push(bytes ?? "<end>") - 1;
      job.tokens.push(token);
      return { branch, question, token, bytes: bytes ?? "", isEog: bytes === undefined, signals: {}, reused: 0 };
    });
  }
}

export class FakeLocalModel {
  readonly engines: FakeEngine[] = [];
  /** For each start, the text that the engine was given after the prompt. */
  readonly startedFrom: string[] = [];
  readonly batchSizes: number[] = [];
  readonly calls: Record<string, number> = {};
  readonly pieces = Array.from({ length: 256 }, (_, byte) => String.fromCharCode(byte));
  private readonly loop = new EngineLoop(async () => {
    if (!this.engines.at(-1)?.alive) this.engines.push(new FakeEngine(this));
    return this.engines.at(-1);
  });

  constructor(readonly options: FakeEngineOptions) {}

  /** By default its template is the bare text of the messages. */
  async connect() {
    const { contextLength = 4096, template = "{% for m in messages %}{{ m.content }}{% endfor %}" } = this.options;
    const info = { contextLength, trainedContextLength: 4096, template, bosText: "", eosText: "", controlTexts: [] };
    const chat = new ChatTemplate(info);
    const traits = { name: "the fake model", sampling: {}, signals: [], warnings: [], thinking: chat.thinking };
    return new EmbeddedConnection({ info, template: chat, traits }, this.loop, () => {});
  }
}
