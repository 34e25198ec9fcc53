import type { Token } from "../../runtime/text/token.js";
import { type CsvRow, toCsv } from "../csv.js";
import { downloadButtons } from "../downloads/buttons.js";
import type { Drawing } from "../drawing/draw-plot.js";
import { FOREGROUND, MUTED, SHAPES } from "../drawing/palette.js";
import { svgFile } from "../drawing/svg-file.js";
import { chartText } from "../drawing/text.js";
import { type Html, html } from "../html.js";

const COLUMN = 14;
const ROW = 6;
const LEFT = 34;
const TOP = 16;
const LABELS = 78;
const LABEL_CHARACTERS = 11;
const DEEP_COLOUR = "#ad4200";
/** Room for a file's title and legend. */
const MIN_FILE_WIDTH = 620;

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

const settlingLayer = ({ signals }: Token, g: number): number =>
  (signals.divergence as number[]).findIndex((bits) => bits <= g) + 1;

function numbersOf(tokens: readonly Token[], g: number): CsvRow[] {
  return tokens.map((token, index) => {
    const { deep = false, divergence = [] } = token.signals;
    const layers = divergence.map((bits, layer) => [`layer${layer + 1}`, Number(bits.toFixed(4))]);
    return {
      position: index + 1,
      token: token.text,
      deep,
      settlesAt: settlingLayer(token, g),
      ...Object.fromEntries(layers),
    };
  });
}

function downloadsOf(sample: number, drawing: Drawing, numbers: readonly CsvRow[]): Html {
  const title = `Sample ${sample}: how its layers settle`;
  const svg = svgFile({
    title,
    caption:
      "Each layer's divergence from the last, in bits, for each token. A deep token is in bold, and settles above the dashed line.",
    legend: SHADES.map((colour, index) => ({
      text: `${index / SHADES.length}`,
      marker: { colour, shape: SHAPES.square, radius: 7 },
    })),
    groups: [[{ ...drawing, width: Math.max(drawing.width, MIN_FILE_WIDTH) }]],
  });
  return downloadButtons(`sample-${sample}-layers`, title, { svg, csv: toCsv(numbers) });
}

/** Layers by tokens, for the tokens whose layers were all measured. Its colours are attributes, which a file keeps. */
export function heatMap(
  sample: number,
  all: readonly Token[],
  { cutOffLayer, prefix, g }: HeatMapSettings,
): Html | undefined {
  const tokens = all.filter(({ signals }) => signals.divergence);
  const columns = tokens.map(({ signals }) => signals.divergence as number[]);
  const layers = columns[0]?.length;
  if (layers === undefined) return undefined;
  const [right, bottom] = [LEFT + tokens.length * COLUMN, TOP + layers * ROW];
  const cutOff = cutOffLayer(layers);
  const bottomOf = (layer: number): number => bottom - (layer - 1) * ROW;

  const labels = tokens.map((token, index) => {
    const { signals } = token;
    const text = chartText(tokenLabel(token.text));
    const x = LEFT + index * COLUMN;
    const label = [...text].slice(0, LABEL_CHARACTERS).join("");
    return html`<g><title>${text}: settles at layer ${settlingLayer(token, g)} of ${layers}${signals.deep && ", deep"}</title>
<rect class="column" fill="none" pointer-events="all" x="${x}" y="${TOP}" width="${COLUMN}" height="${layers * ROW + LABELS}"/>
<text ${signals.deep && html`class="deep" fill="${DEEP_COLOUR}" font-weight="bold"`} text-anchor="end" transform="translate(${x + 10} ${bottom + 4}) rotate(-90)">${label}</text></g>`;
  });
  const ticks = [...new Set([1, cutOff, layers])].map(
    (layer) => html`<text x="${LEFT - 4}" y="${bottomOf(layer) + 1}" text-anchor="end">${layer}</text>`,
  );
  const end = LEFT + (prefix ?? 0) * COLUMN;
  const prefixMark =
    prefix !== undefined &&
    prefix <= tokens.length &&
    html`<path class="prefix" stroke="${FOREGROUND}" stroke-width="2" d="M${end} 2V${bottom + LABELS}"/><text x="${end - 4}" y="11" text-anchor="end">scored up to here</text>`;
  const [width, height] = [right + 4, bottom + LABELS];
  const elements = html`<g fill="${MUTED}" font-family="monospace" font-size="11">
<text transform="translate(11 ${(TOP + bottom) / 2 + 12}) rotate(-90)" text-anchor="middle">layer</text>${ticks}
<g shape-rendering="crispEdges">${cells(columns)}</g>
<path stroke="#ff2d55" stroke-width="1.5" stroke-dasharray="5 3" d="M${LEFT} ${bottomOf(cutOff)}H${right}"/>${prefixMark}${labels}</g>`;
  return html`<div class="scroll" tabindex="0"><svg class="map" width="${width}" height="${height}" role="img"
aria-label="Divergence of each layer from the last, for each token">${elements}</svg></div>
${downloadsOf(sample, { width, height, elements }, numbersOf(tokens, g))}`;
}
