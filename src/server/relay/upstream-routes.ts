import { buffer } from "node:stream/consumers";
import type { RemoteModel } from "../../models/remote/remote-model.js";
import { SharedWork } from "../../models/remote/shared-work.js";
import { UpstreamError } from "../../support/errors.js";

const ABSENT = [404, 405, 501];
/** These come before a server looks at the path, or say that it is not ready. */
const UNTELLING = [401, 403, 408, 429, 502, 503, 504];

/** Which of the protocols' routes an upstream has. One name stands for many versions, so the server itself is asked. */
export class UpstreamRoutes {
  private readonly asked = new Map<string, SharedWork<boolean>>();

  constructor(private readonly upstream: RemoteModel) {}

  async has(path: string, signal: AbortSignal): Promise<boolean> {
    if (path === "/chat/completions") return true;
    const answer = this.asked.get(path) ?? new SharedWork((stop) => this.ask(path, stop));
    this.asked.set(path, answer);
    return answer.get(signal);
  }

  /** A route that is there refuses an empty request, at no cost. LM Studio answers an unknown path with a 200. */
  private async ask(path: string, signal: AbortSignal): Promise<boolean> {
    // Outside its own API, Ollama silently cuts a prompt that is too long.
    if ((await this.upstream.serverKind(signal)).dialect.protocol === "ollama") return false;
    const status = await this.statusOf(path, signal);
    if (UNTELLING.includes(status)) {
      const message = `The upstream answered ${status} when asked whether it has ${path}. Check it, and its key.`;
      throw new UpstreamError(status, message, undefined, { publicMessage: `The upstream server answered ${status}.` });
    }
    return status >= 400 && !ABSENT.includes(status);
  }

  private async statusOf(path: string, signal: AbortSignal): Promise<number> {
    try {
      const { status, body } = await this.upstream.forwardTo({ path, body: "{}" }, signal);
      await buffer(body);
      return status;
    } catch (error) {
      // A refusal with no body is thrown.
      if (error instanceof UpstreamError && !UNTELLING.includes(error.status)) return error.status;
      throw error;
    }
  }
}
