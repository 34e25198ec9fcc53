/** Drives the engine one step at a time for all open questions, and restarts it once if it dies. */
import { setImmediate as nextTurn } from "node:timers/promises";
import { InputError } from "../../support/errors.js";
import type { Command, SampledToken } from "./engine/protocol.js";
import { type EngineProcess, isDeath } from "./engine-process.js";

export type EngineClient = Pick<EngineProcess, "call" | "stop" | "alive">;

/** An open question, as the loop sees it. */
export interface LoopConnection {
  readonly question: number;
  /** How many engine deaths it has lived through. */
  readonly deaths: number;
  /** Set by the loop, and thrown from every later `advance`. */
  failure: { reason: unknown } | undefined;
  /** Tokenises new text and starts the generations that the engine does not know of. */
  prepare(engine: EngineClient): Promise<void>;
  receive(sampled: SampledToken): void;
  engineLost(): void;
}

export class EngineLoop {
  private readonly connections = new Map<number, LoopConnection>();
  private readonly ready = new Map<LoopConnection, () => void>();
  private commands: Command[] = [];
  private engine: EngineClient | undefined;
  private ids = 0;
  private stepping = false;

  /** `runningEngine` starts a new engine if the last one is gone. `withCores` waits for the cores that a step needs. */
  constructor(
    private readonly runningEngine: () => Promise<EngineClient>,
    private readonly withCores: (step: () => Promise<SampledToken[]>) => Promise<SampledToken[]> = (step) => step(),
  ) {}

  nextId(): number {
    return this.ids++;
  }

  join(connection: LoopConnection): number {
    // An engine that died while idle is not held against the next question.
    if (this.connections.size === 0 && !this.engine?.alive) this.forgetEngine();
    const question = this.nextId();
    this.connections.set(question, connection);
    return question;
  }

  /** False if it had left already. */
  leave(connection: LoopConnection): boolean {
    if (!this.connections.delete(connection.question)) return false;
    this.ready.delete(connection);
    this.send({ type: "close", question: connection.question });
    void this.run();
    return true;
  }

  /** Commands travel with the next step. */
  send(command: Command): void {
    this.commands.push(command);
  }

  async advance(connection: LoopConnection): Promise<void> {
    await new Promise<void>((resolve) => {
      this.ready.set(connection, resolve);
      void this.run();
    });
    if (connection.failure) throw connection.failure.reason;
  }

  private async run(): Promise<void> {
    if (this.stepping) return;
    this.stepping = true;
    do {
      // A run takes one turn of the event loop to react to a step. Two turns gather them all into one batch.
      await nextTurn();
      await nextTurn();
      const batch = new Map(this.ready);
      this.ready.clear();
      await this.step([...batch.keys()]).catch((error: unknown) => this.recover(error));
      for (const resolve of batch.values()) resolve();
    } while (this.ready.size > 0 || this.commands.length > 0);
    this.stepping = false;
  }

  private async step(batch: LoopConnection[]): Promise<void> {
    if (batch.length > 0) this.engine ??= await this.runningEngine();
    const { engine } = this;
    if (!engine) {
      this.commands = [];
      return;
    }
    const prepare = (connection: LoopConnection): Promise<void> =>
      connection.prepare(engine).catch((reason: unknown) => {
        // Bad input fails only its own question. Any other error may have left the engine in a bad state.
        if (!(reason instanceof InputError)) throw reason;
        connection.failure = { reason };
      });
    await Promise.all(batch.map(prepare));
    const ready = batch.filter(({ failure }) => !failure).map(({ question }) => question);
    const commands = this.commands.splice(0);
    const sampled = await this.withCores(() => engine.call("step", { commands, ready }));
    for (const token of sampled) this.connections.get(token.question)?.receive(token);
  }

  /** After any failed step the KV cache may be inconsistent, so the engine is replaced. */
  private recover(reason: unknown): void {
    this.engine?.stop(reason);
    this.forgetEngine();
    for (const connection of this.connections.values()) {
      connection.engineLost();
      if (!isDeath(reason) || connection.deaths > 1) connection.failure ??= { reason };
    }
  }

  private forgetEngine(): void {
    this.engine = undefined;
    this.commands = [];
  }
}
