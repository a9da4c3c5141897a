/** A colour space that is named by the numbers of ITU-T H.273, in place of an ICC profile. */
export interface CodePoints {
  primaries: number;
  transfer: number;
  /** A plain power curve, which takes the place of `transfer`. */
  gamma?: number;
}

export const BT2020 = 9;
export const DCI_P3 = 11;
export const DISPLAY_P3 = 12;
export const GAMMA_22 = 4;
export const PQ = 16;
export const HLG = 18;
export const SRGB_TRANSFER = 13;

// H.273 has no numbers for these primaries.
export const ADOBE_RGB = -1;
export const PROPHOTO_RGB = -2;

// prettier-ignore
const P3_TO_SRGB = [
   1.2249, -0.2249,  0,
  -0.0421,  1.0421,  0,
  -0.0196, -0.0786,  1.0983,
];

/** Matrices from linear light with these primaries to linear sRGB. */
// prettier-ignore
const TO_SRGB: Record<number, number[]> = {
  [BT2020]: [
     1.6605, -0.5876, -0.0728,
    -0.1246,  1.1329, -0.0083,
    -0.0182, -0.1006,  1.1187,
  ],
  [PROPHOTO_RGB]: [
     2.0341, -0.7274, -0.3067,
    -0.2288,  1.2317, -0.0029,
    -0.0086, -0.1533,  1.1619,
  ],
  [ADOBE_RGB]: [
     1.3983, -0.3983,  0,
     0,       1,       0,
     0,      -0.0429,  1.0429,
  ],
  [DCI_P3]: P3_TO_SRGB,
  [DISPLAY_P3]: P3_TO_SRGB,
};

/** How bright HDR shows a white page, in nits (ITU-R BT.2408). It becomes sRGB's white. */
const REFERENCE_WHITE = 203;

/** Light above this share of white is compressed, so that highlights keep their detail. */
const KNEE = 0.75;

const TO_LIGHT: Record<number, (signal: number) => number> = {
  [PQ]: fromPq,
  [HLG]: fromHlg,
  [GAMMA_22]: (signal) => signal ** 2.2,
};

const LEVELS = 2 ** 16;

/** The sRGB value for each level of light. Working it out for each pixel would take longer than decoding. */
let srgbLevels: Uint8Array | undefined;

export function isHighDynamicRange({ transfer }: CodePoints): boolean {
  return transfer === PQ || transfer === HLG;
}

/** Returns undefined for code points that are close enough to sRGB to need no conversion. */
export function unlessSrgb(points: CodePoints): CodePoints | undefined {
  return points.primaries in TO_SRGB || isHighDynamicRange(points) ? points : undefined;
}

/** Converts 16-bit RGB or RGBA samples to 8-bit sRGB. */
export function toSrgb(samples: Buffer, channels: number, points: CodePoints): Buffer {
  const { transfer, gamma } = points;
  const decode = gamma ? (signal: number) => signal ** gamma : (TO_LIGHT[transfer] ?? fromSrgb);
  const light = Float32Array.from({ length: LEVELS }, (_, level) => decode(level / (LEVELS - 1)));
  const [rr = 1, rg = 0, rb = 0, gr = 0, gg = 1, gb = 0, br = 0, bg = 0, bb = 1] =
    TO_SRGB[points.primaries] ?? [];
  const levels = (srgbLevels ??= Uint8Array.from({ length: LEVELS }, (_, level) =>
    encodeSrgb(level / (LEVELS - 1)),
  ));
  const lightAt = (index: number): number =>
    light[samples[2 * index]! | (samples[2 * index + 1]! << 8)]!;
  const levelOf = (linear: number): number =>
    levels[(Math.min(1, Math.max(0, linear)) * (LEVELS - 1) + 0.5) | 0]!;
  const isHdr = isHighDynamicRange(points);

  const output = Buffer.alloc(samples.length / 2);
  for (let at = 0; at < output.length; at += channels) {
    const r = lightAt(at);
    const g = lightAt(at + 1);
    const b = lightAt(at + 2);
    const display = transfer === HLG ? hlgGain(r, g, b) : 1;
    const red = display * (rr * r + rg * g + rb * b);
    const green = display * (gr * r + gg * g + gb * b);
    const blue = display * (br * r + bg * g + bb * b);
    // One gain for all three channels keeps the hue.
    const gain = isHdr ? highlightGain(Math.max(red, green, blue)) : 1;
    output[at] = levelOf(red * gain);
    output[at + 1] = levelOf(green * gain);
    output[at + 2] = levelOf(blue * gain);
    if (channels === 4) output[at + 3] = samples.readUInt16LE(2 * (at + 3)) >> 8;
  }
  return output;
}

function fromSrgb(signal: number): number {
  return signal <= 0.04045 ? signal / 12.92 : ((signal + 0.055) / 1.055) ** 2.4;
}

function encodeSrgb(light: number): number {
  const signal = light <= 0.0031308 ? light * 12.92 : 1.055 * light ** (1 / 2.4) - 0.055;
  return Math.round(signal * 255);
}

// The constants in the next three functions are those of ITU-R BT.2100.

function fromPq(signal: number): number {
  const root = signal ** (1 / 78.84375);
  const ratio = Math.max(0, root - 0.8359375) / (18.8515625 - 18.6875 * root);
  return (10_000 * ratio ** (1 / 0.1593017578125)) / REFERENCE_WHITE;
}

function fromHlg(signal: number): number {
  if (signal <= 0.5) return signal ** 2 / 3;
  return (Math.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12;
}

/** HLG records the light of the scene. This gives the light of a 1,000-nit display. */
function hlgGain(red: number, green: number, blue: number): number {
  return (1000 / REFERENCE_WHITE) * (0.2627 * red + 0.678 * green + 0.0593 * blue) ** 0.2;
}

function highlightGain(peak: number): number {
  if (peak <= KNEE) return 1;
  const excess = (peak - KNEE) / (1 - KNEE);
  return (KNEE + ((1 - KNEE) * excess) / (1 + excess)) / peak;
}
