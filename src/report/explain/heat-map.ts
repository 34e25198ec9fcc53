import type { Token } from "../../runtime/text/token.js";
import { type Html, html } from "../html.js";

const COLUMN = 14;
const ROW = 6;
const LEFT = 34;
const TOP = 16;
const LABELS = 78;
const LABEL_CHARACTERS = 11;

/** Viridis, with a shade for each tenth of a bit of divergence from 0 to 1. */
const SHADES = [
  "#fde725",
  "#b5de2b",
  "#6ece58",
  "#35b779",
  "#1f9e89",
  "#26828e",
  "#31688e",
  "#3e4989",
  "#482878",
  "#440154",
];

export interface HeatMapSettings {
  /** The layer from which a token that settles is deep, counted from 1. */
  cutOffLayer(layers: number): number;
  /** The tokens that the strategy scored, if it scored a prefix. */
  prefix: number | undefined;
  g: number;
}

/** White space would be an empty label. */
function tokenLabel(text: string): string {
  return text === "" ? "∎" : text.replaceAll("\n", "↵").replace(/^\s+$/, "␣").trim();
}

export function colourScale(): Html {
  const swatches = SHADES.map(
    (shade, index) => html`<rect x="${10 + 24 * index}" width="24" height="12" fill="${shade}"/>`,
  );
  const ticks = [0, 0.5, 1].map(
    (bits) => html`<text x="${10 + 240 * bits}" y="26" text-anchor="middle">${bits}</text>`,
  );
  return html`<svg class="map" width="262" height="30" role="img" aria-label="Colour scale, 0 to 1 bit">${swatches}${ticks}</svg>`;
}

/** One path for each shade keeps the page small. The last layer is on top. */
function cells(columns: readonly number[][]): Html[] {
  const paths = SHADES.map(() => "");
  for (const [index, divergence] of columns.entries()) {
    const shades = divergence.map((bits) => Math.min(SHADES.length - 1, Math.floor(bits * SHADES.length))).reverse();
    for (let row = 0, start = 0; row < shades.length; row++) {
      if (shades[row + 1] === shades[row]) continue;
      const height = (row + 1 - start) * ROW;
      paths[shades[row] as number] += `M${LEFT + index * COLUMN} ${TOP + start * ROW}h${COLUMN}v${height}h-${COLUMN}z`;
      start = row + 1;
    }
  }
  return paths.map((path, shade) => html`<path d="${path}" fill="${SHADES[shade]}"/>`);
}

/** Layers by tokens, for the tokens whose layers were all measured. */
export function heatMap(all: readonly Token[], { cutOffLayer, prefix, g }: HeatMapSettings): Html | undefined {
  const tokens = all.filter(({ signals }) => signals.divergence);
  const columns = tokens.map(({ signals }) => signals.divergence as number[]);
  const layers = columns[0]?.length;
  if (layers === undefined) return undefined;
  const [right, bottom] = [LEFT + tokens.length * COLUMN, TOP + layers * ROW];
  const cutOff = cutOffLayer(layers);
  const bottomOf = (layer: number): number => bottom - (layer - 1) * ROW;

  const labels = tokens.map(({ text, signals }, index) => {
    const x = LEFT + index * COLUMN;
    const settled = (signals.divergence as number[]).findIndex((bits) => bits <= g) + 1;
    const label = [...tokenLabel(text)].slice(0, LABEL_CHARACTERS).join("");
    return html`<g><title>${tokenLabel(text)}: settles at layer ${settled} of ${layers}${signals.deep && ", deep"}</title>
<rect class="column" x="${x}" y="${TOP}" width="${COLUMN}" height="${layers * ROW + LABELS}"/>
<text class="${signals.deep ? "deep" : ""}" text-anchor="end" transform="translate(${x + 10} ${bottom + 4}) rotate(-90)">${label}</text></g>`;
  });
  const ticks = [...new Set([1, cutOff, layers])].map(
    (layer) => html`<text x="${LEFT - 4}" y="${bottomOf(layer) + 1}" text-anchor="end">${layer}</text>`,
  );
  const end = LEFT + (prefix ?? 0) * COLUMN;
  const prefixMark =
    prefix !== undefined &&
    prefix <= tokens.length &&
    html`<path class="prefix" d="M${end} 2V${bottom + LABELS}"/><text x="${end - 4}" y="11" text-anchor="end">scored up to here</text>`;
  return html`<div class="scroll" tabindex="0"><svg class="map" width="${right + 4}" height="${bottom + LABELS}" role="img"
aria-label="Divergence of each layer from the last, for each token">
<text transform="translate(11 ${(TOP + bottom) / 2 + 12}) rotate(-90)" text-anchor="middle">layer</text>${ticks}
<g shape-rendering="crispEdges">${cells(columns)}</g>
<path class="cut" d="M${LEFT} ${bottomOf(cutOff)}H${right}"/>${prefixMark}${labels}</svg></div>`;
}
