/**
 * The server's life: it checks its settings, loads its models, listens, and drains. It is on plain `node:http`, as
 * disconnects, back-pressure and draining need the raw response.
 */

import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { checkAbilities } from "../runtime/extend-options.js";
import type { ConnectOptions } from "../runtime/model.js";
import { fitToModel } from "../session/policy-fit.js";
import { abilitiesFor } from "../strategies/spec.js";
import { InputError, messageOf } from "../support/errors.js";
import { verifierTraitsOf } from "../verifiers/traits.js";
import { ApiError, asApiError, serverFailure } from "./api-error.js";
import { allowedStrategy } from "./caps.js";
import { Catalogue } from "./catalogue.js";
import { NO_STRATEGY } from "./defaults.js";
import { HttpExchange } from "./http/exchange.js";
import { Guard } from "./http/guard.js";
import { Routes } from "./routes.js";
import { type OpenSettings, openSettings, type ServeSettings } from "./settings.js";
import { isLogged, logEntryOf } from "./telemetry/request-log.js";
import { endSpan } from "./telemetry/spans.js";

/** Longer than a load balancer's usual minute, so that it never reuses a connection that we are closing. */
const IDLE_CONNECTION_MS = 75_000;
const BACKLOG = 4096;
/** For the last errors to reach their clients. */
const LAST_WORDS_MS = 500;

const LISTEN_FIXES: Record<string, string> = {
  EADDRINUSE: "The port is taken. Choose another with --port.",
  EACCES: "The port needs privileges. Choose one above 1023 with --port.",
};

function stopping(): ApiError {
  return new ApiError(503, "shutting_down", "The server is stopping. Try again.", null, { "retry-after": "1" });
}

export class RunningServer {
  private readonly http = createServer({ keepAliveTimeout: IDLE_CONNECTION_MS }, this.take.bind(this));
  private readonly exchanges = new Set<HttpExchange>();
  private stopped: Promise<void> | undefined;

  private constructor(
    private readonly settings: OpenSettings,
    private readonly catalogue: Catalogue,
    private readonly routes: Routes,
  ) {
    // Node would otherwise invite a body that is about to be refused.
    this.http.on("checkContinue", this.take.bind(this));
  }

  /** A wrong setting is refused before a model is downloaded. */
  static async start(given: ServeSettings, watch: ConnectOptions = {}): Promise<RunningServer> {
    const guard = new Guard(given);
    const settings = await openSettings(given);
    const { strategy: spec = settings.session.policy?.cascade ? "cascade" : NO_STRATEGY } = given;
    const strategy = spec.toLowerCase() === NO_STRATEGY ? undefined : allowedStrategy(spec, settings);
    // Among several models the policy may be for one, so there each request is checked.
    const [only] = settings.models.length === 1 ? settings.models : [];
    if (typeof only?.model === "string" && only.model !== "")
      fitToModel(settings.session.policy, [only.model, only.name]);
    const catalogue = await Catalogue.load(settings, watch);
    const server = new RunningServer(settings, catalogue, new Routes(settings, guard, catalogue));
    try {
      const { remote, model } = catalogue.usual;
      if (strategy && !remote) checkAbilities(abilitiesFor(strategy), await verifierTraitsOf(model));
      await server.listen();
    } catch (error) {
      catalogue.close();
      throw error;
    }
    catalogue.listed().catch((error: unknown) => {
      if (!server.stopped) settings.log(`The upstream gave no list of models: ${messageOf(error)}`);
    });
    return server;
  }

  get url(): string {
    const { address, port } = this.http.address() as AddressInfo;
    return `http://${isIPv6(address) ? `[${address}]` : address}:${port}`;
  }

  /** Requests that are not answered yet. */
  get busy(): number {
    return this.exchanges.size;
  }

  /** Takes no more requests, and resolves when those that it has are answered or have been cut. */
  drain(): Promise<void> {
    this.stopped ??= new Promise((resolve) => {
      const timer = setTimeout(() => this.cut(), this.settings.drain * 1000).unref();
      this.http.close(() => {
        clearTimeout(timer);
        this.catalogue.close();
        this.settings.recorder?.close();
        resolve();
      });
      for (const { response } of this.exchanges) if (!response.headersSent) response.setHeader("connection", "close");
      this.hangUpIfDone();
    });
    return this.stopped;
  }

  /** Ends every request now, with an error that says why. */
  cut(): void {
    for (const exchange of this.exchanges) exchange.fail(stopping());
    setTimeout(() => this.http.closeAllConnections(), LAST_WORDS_MS).unref();
  }

  private async listen(): Promise<void> {
    const { host, port } = this.settings;
    try {
      await once(this.http.listen({ host, port, backlog: BACKLOG }), "listening");
    } catch (error) {
      const code = (error as NodeJS.ErrnoException).code ?? messageOf(error);
      const fix = LISTEN_FIXES[code] ?? "Give --host one of this machine's addresses.";
      throw new InputError("bad-option", `Cannot listen on ${host}:${port} (${code}). ${fix}`);
    }
    this.http.on("error", (error) => this.settings.log(`A connection was not accepted: ${messageOf(error)}`));
  }

  /** A browser opens connections that it never uses, and Node would wait for them. */
  private hangUpIfDone(): void {
    if (this.exchanges.size === 0) this.http.closeAllConnections();
  }

  private take(request: IncomingMessage, response: ServerResponse): void {
    const exchange = new HttpExchange(request, response);
    this.exchanges.add(exchange);
    if (this.stopped) response.setHeader("connection", "close");
    const work = this.routes
      .answer(exchange, this.stopped && stopping())
      .catch((error: unknown) => this.refuse(exchange, error));
    response.on("close", () => {
      this.exchanges.delete(exchange);
      exchange.record.end();
      this.routes.metrics.answered(exchange);
      // Work that was cut short says what it spent only as it unwinds.
      void work.then(() => this.report(exchange));
      if (this.stopped) this.hangUpIfDone();
    });
  }

  private report(exchange: HttpExchange): void {
    const { settings } = this;
    endSpan(exchange);
    if (isLogged(exchange, settings.requestLog)) settings.logRequest(logEntryOf(exchange));
  }

  private refuse(exchange: HttpExchange, error: unknown): void {
    if (exchange.isOver) return;
    const foreseen = asApiError(error);
    if (!foreseen && process.env.THINKFOLD_DEBUG) console.error(error);
    exchange.fail(foreseen ?? serverFailure("internal_error", error));
  }
}
