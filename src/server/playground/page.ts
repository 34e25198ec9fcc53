import { readFileSync } from "node:fs";
import { hashSource } from "../../support/hash.js";

const read = (name: string): string => readFileSync(new URL(name, import.meta.url), "utf8").replaceAll("\r\n", "\n");

const styles = read("styles.css");
/** They share one scope, in this order. */
const script = "dom api offers request scores branches verdict bill stages votes rounds snippets run-card main"
  .split(" ")
  .map((name) => read(`${name}.js`).replace(/^import .*\n|^export /gm, ""))
  .join("\n");

export const page = read("page.html")
  .replace("<style></style>", () => `<style>${styles}</style>`)
  .replace('<script type="module"></script>', () => `<script type="module">${script}</script>`);

export const headers = {
  "content-type": "text/html; charset=utf-8",
  "cache-control": "no-cache",
  "x-content-type-options": "nosniff",
  "content-security-policy": [
    "default-src 'none'",
    `style-src ${hashSource(styles)}`,
    `script-src ${hashSource(script)}`,
    "connect-src 'self'",
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join("; "),
};
