/** The routes of a server, from the one URL that a user gives. */
export class Address {
  readonly origin: string;
  readonly hostname: string;
  /** For messages: it has no query, which may hold a key. */
  readonly shown: string;
  readonly secrets: string[];
  private readonly rootPath: string;
  private readonly apiPath: string;
  private readonly query: string;

  constructor(baseUrl: string) {
    const url = new URL(baseUrl);
    const path = url.pathname.replace(/(\/chat\/completions|\/responses)?\/*$/, "");
    this.origin = url.origin;
    this.hostname = url.hostname;
    this.shown = url.origin + path;
    // Decoding turns a key's plus signs into spaces, so it is also kept as it was written.
    const written = url.search.split("&").map((pair) => pair.replace(/^\??([^=]*=)?/, ""));
    this.secrets = [...url.searchParams.values(), ...written].filter((value) => value.length >= 8);
    // DeepSeek tells those who want prefill to give its /beta.
    this.rootPath = path.replace(/\/(v1|beta)$/, "");
    this.apiPath = path || "/v1";
    this.query = url.search;
  }

  /** Beside `/chat/completions`. */
  api(path: string): string {
    return this.apiPath + path + this.query;
  }

  /** Outside `/v1`. */
  root(path: string): string {
    return this.rootPath + path + this.query;
  }
}
