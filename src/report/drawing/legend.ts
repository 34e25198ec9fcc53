import { type Html, html } from "../html.js";
import { MARKER_RADIUS, type MarkerStyle } from "./palette.js";
import type { Stroke } from "./plot.js";

export interface LegendEntry {
  text: string;
  marker?: MarkerStyle;
  stroke?: Stroke;
}

export const SWATCH = { width: 22, height: 16 };

/** SVG elements that fill `SWATCH`. */
export function swatch({ marker, stroke }: LegendEntry): Html {
  const middle = SWATCH.height / 2;
  const radius = Math.min(marker?.radius ?? MARKER_RADIUS, middle - 1);
  const paint = marker?.hollow
    ? html`fill="none" stroke="${marker.colour}" stroke-width="${1.5 / radius}"`
    : html`fill="${marker?.colour}"`;
  return html`${[
    stroke &&
      html`<path d="M0,${middle}H${SWATCH.width}" stroke="${stroke.colour}" stroke-width="${stroke.width ?? 1.25}" stroke-dasharray="${stroke.dash?.join(" ") ?? "none"}"/>`,
    marker &&
      html`<path d="${marker.shape}" transform="translate(${SWATCH.width / 2},${middle}) scale(${radius})" ${paint}/>`,
  ]}`;
}
