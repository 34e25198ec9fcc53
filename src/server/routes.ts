/** Which path does what. */

import { quote } from "../support/suggest.js";
import { AdmissionQueue } from "./admission-queue.js";
import { ApiError } from "./api-error.js";
import type { Catalogue } from "./catalogue.js";
import { answerChat } from "./chat/answer.js";
import { CONCURRENCY, NO_STRATEGY } from "./defaults.js";
import { parseBody, readBody } from "./http/body.js";
import type { HttpExchange } from "./http/exchange.js";
import type { Guard } from "./http/guard.js";
import { Metrics } from "./metrics.js";
import { listModels, modelEntry } from "./model-list.js";
import type { RoutedCall } from "./run-plans.js";
import type { OpenSettings } from "./settings.js";
import { type TargetNames, targetOf } from "./target.js";

interface Route {
  name: string;
  method: "GET" | "POST";
  path: RegExp;
  /** It holds nothing that a key protects. */
  isOpen?: boolean;
  answer(exchange: HttpExchange, inPath: string | undefined): Promise<void> | void;
}

const PREFLIGHT_SECONDS = "600";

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
    {
      name: "chat",
      method: "POST",
      // Some clients add /v1 to a base URL, and some expect it to be there.
      path: /^(?:\/v1(?:\/(?!v1\/)([^/]+))?(?:\/v1)?)?\/chat\/completions\/?$/,
      answer: (exchange, strategy) => this.chat(exchange, strategy),
    },
    {
      name: "models",
      method: "GET",
      path: /^(?:\/v1(?:\/[^/]+)?(?:\/v1)?)?\/models\/?$/,
      answer: async (exchange) => exchange.json(200, await listModels(this.catalogue, this.settings, exchange.signal)),
    },
    {
      name: "models",
      method: "GET",
      path: /^\/v1(?:\/[^/]+)??\/models\/(.+)$/,
      answer: (exchange, id) => this.model(exchange, id),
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

  async answer(exchange: HttpExchange): Promise<void> {
    const { request, response } = exchange;
    const [path = ""] = (request.url ?? "").split("?", 1);
    const route = this.table.find((each) => each.path.test(path));
    if (route) exchange.labels.route = route.name;
    this.guard.checkHost(request);
    const origin = this.guard.checkOrigin(request);
    if (origin !== undefined) {
      response.setHeader("access-control-allow-origin", origin);
      response.setHeader("access-control-expose-headers", "retry-after");
      response.setHeader("vary", "origin");
    }
    if (!route) {
      const message = `There is nothing at ${quote(path)}. Use /v1/chat/completions, /v1/models, /health or /metrics.`;
      throw new ApiError(404, "not_found", message);
    }
    if (request.method === "OPTIONS") return this.preflight(exchange, route);
    if (route.method !== (request.method === "HEAD" ? "GET" : request.method)) {
      throw new ApiError(405, "wrong_method", `Use ${route.method} here.`, null, { allow: route.method });
    }
    if (!route.isOpen) this.guard.checkKey(request);
    await route.answer(exchange, decoded(route.path.exec(path)?.[1]));
  }

  private preflight({ request, response }: HttpExchange, { method }: Route): void {
    const headers = {
      allow: method,
      "access-control-allow-methods": method,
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

  private async chat(exchange: HttpExchange, inPath: string | undefined): Promise<void> {
    const body = parseBody(await readBody(exchange.request, exchange.response, this.settings.maxBody));
    await answerChat(body, (named) => this.route(exchange, { ...named, inPath }));
  }

  private async route(exchange: HttpExchange, named: TargetNames): Promise<RoutedCall> {
    const { settings, metrics } = this;
    const target = await targetOf(named, this.catalogue, settings);
    const { served, strategy, others } = target;
    exchange.labels.model = served.label;
    // Mixtures are too many for each to have a series.
    exchange.labels.strategy = strategy?.spec.includes("+") ? "mixture" : (strategy?.definition?.name ?? NO_STRATEGY);
    const isRemote = [served, ...others.values()].every(({ remote }) => remote);
    return { exchange, target, queue: this.queues[isRemote ? "upstream" : "embedded"], metrics, settings };
  }
}
