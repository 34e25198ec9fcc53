import type { ProgressEvent } from "../../runtime/events.js";
import type { Connection, ConnectOptions, Model } from "../../runtime/model.js";
import { ThinkfoldError } from "../../support/errors.js";
import { coreQueue } from "./core-queue.js";
import { EmbeddedConnection } from "./embedded-connection.js";
import { EngineLoop } from "./engine-loop.js";
import { resolveModel } from "./files/resolve.js";
import { type LaunchOptions, type Loaded, launch } from "./launch.js";

interface Loading {
  done: Promise<Loaded>;
  controller: AbortController;
}

function orAbort<Value>(promise: Promise<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    signal.addEventListener("abort", abort);
    promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/** A model on the embedded engine. The engine starts on first use, and again after it has stopped or died. */
export class EmbeddedModel implements Model {
  private readonly loop = new EngineLoop(
    async () => (await this.load()).engine,
    (step) => {
      const { gpus, threads } = (this.loaded as Loaded).info;
      return gpus.length > 0 ? step() : coreQueue().run(threads, step);
    },
  );
  /** Questions that are waiting for the engine or running on it. */
  private readonly users = new Set<ConnectOptions>();
  private loaded: Loaded | undefined;
  private loading: Loading | undefined;
  private idleTimer: NodeJS.Timeout | undefined;

  /** With `idleSeconds`, an unused engine gives its memory back after that long. */
  constructor(
    readonly name: string,
    private readonly options: LaunchOptions = {},
    private readonly idleSeconds?: number,
  ) {}

  /** The running engine, for diagnostics and benchmarks. */
  get current(): Loaded | undefined {
    return this.loaded;
  }

  async connect({ signal, onEvent }: ConnectOptions): Promise<Connection> {
    signal?.throwIfAborted();
    const failed = new AbortController();
    const abort = (): void => failed.abort(signal?.reason);
    const user: ConnectOptions = {
      onEvent(event) {
        // The download is shared, so a listener's error fails its own question only.
        try {
          onEvent?.(event);
        } catch (error) {
          failed.abort(error);
        }
      },
    };
    clearTimeout(this.idleTimer);
    this.users.add(user);
    signal?.addEventListener("abort", abort);
    try {
      const loaded = await orAbort(this.load(), failed.signal);
      return new EmbeddedConnection(loaded, this.loop, () => void this.leave(user));
    } catch (error) {
      await this.leave(user);
      throw error;
    } finally {
      signal?.removeEventListener("abort", abort);
    }
  }

  /** Stops the engine. Questions that are running fail; a later one starts it again. */
  async close(): Promise<void> {
    const reason = new ThinkfoldError("engine-failed", `${this.name} was closed while a question was running on it.`);
    const engine = this.loaded?.engine;
    clearTimeout(this.idleTimer);
    engine?.stop(reason);
    await Promise.all([this.cancelLoading(reason), engine?.exited()]);
  }

  private async leave(user: ConnectOptions): Promise<void> {
    this.users.delete(user);
    if (this.users.size > 0) return;
    if (this.idleSeconds !== undefined) {
      this.idleTimer = setTimeout(() => void this.close(), this.idleSeconds * 1000).unref();
    }
    await this.cancelLoading();
  }

  /** Resolves once the load has removed its temporary files. */
  private async cancelLoading(reason?: unknown): Promise<void> {
    const { loading } = this;
    this.loading = undefined;
    loading?.controller.abort(reason);
    await loading?.done.catch(() => {});
  }

  private load(): Promise<Loaded> {
    if (this.loaded?.engine.alive) return Promise.resolve(this.loaded);
    if (!this.loading) {
      const controller = new AbortController();
      const done = this.start(controller.signal).finally(() => {
        if (this.loading?.controller === controller) this.loading = undefined;
      });
      this.loading = { controller, done };
    }
    return this.loading.done;
  }

  private async start(signal: AbortSignal): Promise<Loaded> {
    const onProgress = (event: ProgressEvent): void => {
      for (const user of this.users) user.onEvent?.(event);
    };
    const file = await resolveModel(this.name, { signal, onProgress });
    onProgress({ type: "load", model: this.name });
    this.loaded = await launch(file, this.options, signal);
    return this.loaded;
  }
}
