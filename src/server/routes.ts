/** Which path does what. */

import { quote } from "../support/suggest.js";
import { AdmissionQueue } from "./admission-queue.js";
import { ApiError } from "./api-error.js";
import type { Catalogue } from "./catalogue.js";
import { CONCURRENCY, NO_STRATEGY } from "./defaults.js";
import { ANTHROPIC_ERRORS, type ErrorFormat } from "./error-formats.js";
import { parseBody, readBody } from "./http/body.js";
import type { HttpExchange } from "./http/exchange.js";
import type { Guard } from "./http/guard.js";
import { listModels, modelEntry } from "./model-list.js";
import { answerIn } from "./protocols/answer.js";
import { CHAT_PROTOCOL } from "./protocols/chat/protocol.js";
import { MESSAGES_PROTOCOL } from "./protocols/messages/protocol.js";
import type { Protocol } from "./protocols/protocol.js";
import { responsesProtocol } from "./protocols/responses/protocol.js";
import { answerOtherRoute } from "./relay/other-routes.js";
import type { RoutedCall } from "./run-plans.js";
import type { OpenSettings } from "./settings.js";
import { type ChatTarget, namesStrategy, targetOf } from "./target.js";
import { Metrics } from "./telemetry/metrics.js";
import { startSpan } from "./telemetry/spans.js";

interface Route {
  name: string;
  /** Absent where it takes any. */
  method?: "GET" | "POST";
  path: RegExp;
  /** It holds nothing that a key protects. */
  isOpen?: boolean;
  /** It is the work of a model or an upstream, and has a span. */
  isTraced?: boolean;
  /** Absent where the route belongs to no one protocol. */
  errors?: ErrorFormat;
  /** `inPath` is what the path's group matched, with its escapes. */
  answer(exchange: HttpExchange, inPath: string | undefined): Promise<void> | void;
}

const PREFLIGHT_SECONDS = "600";
const ANY_METHOD = "GET, POST, PUT, PATCH, DELETE";

function decoded(part: string | undefined): string | undefined {
  try {
    return part && decodeURIComponent(part);
  } catch {
    throw new ApiError(400, "invalid_path", "The path has a broken % escape. Mend the base URL.", "path");
  }
}

export class Routes {
  readonly metrics: Metrics;
  private readonly queues: Record<keyof typeof CONCURRENCY, AdmissionQueue>;
  private readonly table: Route[] = [
    ...[CHAT_PROTOCOL, responsesProtocol(), MESSAGES_PROTOCOL].map((protocol) => this.routeFor(protocol)),
    {
      name: "models",
      method: "GET",
      path: /^(?:\/v1(?:\/[^/]+)?(?:\/v1)?)?\/models\/?$/,
      answer: async (exchange) => {
        const only = new URLSearchParams(exchange.request.url?.split("?")[1]).get("model") ?? undefined;
        exchange.json(200, await listModels(this.catalogue, this.settings, exchange.signal, only));
      },
    },
    {
      name: "models",
      method: "GET",
      path: /^\/v1(?:\/[^/]+)??\/models\/(.+)$/,
      answer: (exchange, id) => this.model(exchange, decoded(id)),
    },
    {
      name: "health",
      method: "GET",
      path: /^\/health$/,
      isOpen: true,
      answer: (exchange) => exchange.json(200, { status: "ok" }),
    },
    {
      name: "metrics",
      method: "GET",
      path: /^\/metrics$/,
      answer: async (exchange) => {
        const { registry } = this.metrics;
        exchange.send(200, await registry.metrics(), { "content-type": registry.contentType });
      },
    },
    {
      name: "playground",
      method: "GET",
      path: /^\/$/,
      isOpen: true,
      async answer(exchange) {
        const { page, headers } = await import("./playground/page.js");
        exchange.send(200, page, headers);
      },
    },
    {
      name: "upstream",
      path: /^\/v1(\/.+)$/,
      isTraced: true,
      answer: (exchange, path = "") => this.otherRoute(exchange, path),
    },
  ];

  constructor(
    private readonly settings: OpenSettings,
    private readonly guard: Guard,
    private readonly catalogue: Catalogue,
  ) {
    const queue = (usual: number): AdmissionQueue => new AdmissionQueue(settings.concurrency ?? usual, settings.queue);
    this.queues = { embedded: queue(CONCURRENCY.embedded), upstream: queue(CONCURRENCY.upstream) };
    this.metrics = new Metrics(this.queues);
  }

  /** With a `refusal`, that is the answer, in the client's own protocol. */
  async answer(exchange: HttpExchange, refusal?: ApiError): Promise<void> {
    const { request, response } = exchange;
    const [path = ""] = (request.url ?? "").split("?", 1);
    const route = this.table.find((each) => each.path.test(path));
    if (route) exchange.labels.route = route.name;
    if (route?.errors) exchange.errors = route.errors;
    else if (request.headers["anthropic-version"] !== undefined) exchange.errors = ANTHROPIC_ERRORS;
    if (exchange.errors === ANTHROPIC_ERRORS) response.setHeader("request-id", exchange.record.id);
    if (route?.isTraced) startSpan(exchange);
    if (refusal) throw refusal;
    this.guard.checkHost(request);
    const origin = this.guard.checkOrigin(request);
    if (origin !== undefined) {
      response.setHeader("access-control-allow-origin", origin);
      response.setHeader("access-control-expose-headers", "retry-after, x-request-id");
      response.setHeader("vary", "origin");
    }
    if (!route) {
      const message = `There is nothing at ${quote(path)}. Use /v1/chat/completions, /v1/models, /health or /metrics.`;
      throw new ApiError(404, "not_found", message);
    }
    if (request.method === "OPTIONS") return this.preflight(exchange, route);
    if (route.method && route.method !== (request.method === "HEAD" ? "GET" : request.method)) {
      throw new ApiError(405, "wrong_method", `Use ${route.method} here.`, null, { allow: route.method });
    }
    if (!route.isOpen) this.guard.checkKey(request);
    await route.answer(exchange, route.path.exec(path)?.[1]);
  }

  private preflight({ request, response }: HttpExchange, { method }: Route): void {
    const headers = {
      allow: method ?? ANY_METHOD,
      "access-control-allow-methods": method ?? ANY_METHOD,
      "access-control-allow-headers": request.headers["access-control-request-headers"] ?? "",
      "access-control-max-age": PREFLIGHT_SECONDS,
    };
    response.writeHead(204, headers).end();
  }

  private async model(exchange: HttpExchange, id = ""): Promise<void> {
    const { served, strategy } = await targetOf({ model: id }, this.catalogue, this.settings);
    if (served.name !== "" && !(await this.catalogue.has(served.name))) {
      throw new ApiError(
        404,
        "model_not_found",
        `The upstream lists no model ${quote(served.name)}. See /v1/models.`,
        "model",
      );
    }
    exchange.json(200, modelEntry(id, { model: served.name, strategy: strategy?.spec ?? null }));
  }

  private routeFor(protocol: Protocol): Route {
    return {
      name: protocol.name,
      method: "POST",
      // Some clients add /v1 to a base URL, and some expect it to be there.
      path: new RegExp(`^(?:/v1(?:/(?!v1/)([^/]+))?(?:/v1)?)?${protocol.path}/?$`),
      isTraced: true,
      errors: protocol.errors,
      answer: async (exchange, strategy) => {
        const { catalogue, settings } = this;
        const inPath = decoded(strategy);
        exchange.record.operation = "chat";
        const body = parseBody(await readBody(exchange.request, exchange.response, settings.maxBody));
        await answerIn(protocol, body, async (named) =>
          this.callFor(exchange, await targetOf({ ...named, inPath }, catalogue, settings)),
        );
      },
    };
  }

  /** An application has one base URL for all its calls, so a strategy in it is passed over here. */
  private otherRoute(exchange: HttpExchange, whole: string): Promise<void> {
    const [, first = "", rest = ""] = /^\/([^/]+)(\/.+)$/.exec(whole) ?? [];
    const path = (namesStrategy(first) ? rest : whole).replace(/^\/v1(?=\/)/, "").replace(/(?<=.)\/$/, "");
    const { catalogue, settings } = this;
    return answerOtherRoute(exchange, path, {
      catalogue,
      settings,
      callFor: (served) => this.callFor(exchange, { served, strategy: undefined, others: new Map(), source: "path" }),
    });
  }

  private callFor(exchange: HttpExchange, target: ChatTarget): RoutedCall {
    const { settings, metrics } = this;
    const { served, strategy, others } = target;
    const { labels, record } = exchange;
    labels.model = served.label;
    // Mixtures are too many for each to have a series.
    labels.strategy = strategy?.spec.includes("+") ? "mixture" : (strategy?.definition?.name ?? NO_STRATEGY);
    record.model = served.name || undefined;
    record.strategy = strategy?.spec ?? NO_STRATEGY;
    const isRemote = [served, ...others.values()].every(({ remote }) => remote);
    return { exchange, target, queue: this.queues[isRemote ? "upstream" : "embedded"], metrics, settings };
  }
}
