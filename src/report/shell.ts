import { hashSource } from "../support/hash.js";
import { Html, html } from "./html.js";

export interface Page {
  title: string;
  body: Html;
  /** Added to the base styles. Written unescaped, so it must hold no user text; the same goes for `script`. */
  styles?: string;
  script?: string;
}

const BASE_STYLES = `
:root {
  color-scheme: light dark;
  --background: #ffffff; --surface: #f5f7f9; --rule: #dde2e7; --foreground: #1c2329; --muted: #57626d;
  --accent: #0067a3; --accent-tint: #e6f2fa; --good: #00704f; --bad: #ad4200; --warning-tint: #fff4dc;
}
@media (prefers-color-scheme: dark) {
  :root {
    --background: #12171c; --surface: #1b222a; --rule: #313b45; --foreground: #e6ebf0; --muted: #a0acb8;
    --accent: #6cbcf0; --accent-tint: #152c3d; --good: #4fd3ab; --bad: #ffa273; --warning-tint: #382c12;
  }
}
*, *::before, *::after { box-sizing: border-box; }
[hidden] { display: none !important; }
body {
  max-width: 1160px; margin: 0 auto; padding: 24px clamp(12px, 3vw, 28px) 64px;
  background: var(--background); color: var(--foreground); overflow-wrap: anywhere;
  font: 16px/1.5 system-ui, -apple-system, "Segoe UI", Roboto, Helvetica, Arial, sans-serif;
}
h1 { margin: 0; font-size: 1.7rem; line-height: 1.2; }
h2 { margin: 2.6rem 0 0.7rem; font-size: 1.3rem; line-height: 1.25; }
h3 { margin: 1.4rem 0 0.4rem; font-size: 1.05rem; }
p { margin: 0.4rem 0; max-width: 52rem; }
a { color: var(--accent); }
code, pre { font: 0.85rem/1.45 ui-monospace, Menlo, Consolas, "Liberation Mono", monospace; }
pre { margin: 0.4rem 0; white-space: pre-wrap; }
summary { cursor: pointer; }
button, input, select {
  min-height: 2.5rem; max-width: 100%; padding: 0 0.6rem; border: 1px solid var(--rule); border-radius: 6px;
  background: var(--background); color: inherit; font: inherit;
}
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
.muted { color: var(--muted); }
`;

/** A whole page that can load nothing, and runs no script or style but its own: `style` attributes are refused too. */
export function pageShell({ title, body, styles = "", script }: Page): Html {
  const allStyles = BASE_STYLES + styles;
  const policy = [
    "default-src 'none'",
    `style-src ${hashSource(allStyles)}`,
    `script-src ${script === undefined ? "'none'" : hashSource(script)}`,
    // A chart becomes a PNG by way of an image that the page's own script makes.
    "img-src blob:",
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ].join("; ");
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${new Html(allStyles)}</style>
</head>
<body>
${body}
${script !== undefined && html`<script>${new Html(script)}</script>`}
</body>
</html>
`;
}
