// Light and dark, for the canvases too.
import {state, update} from './state.js';

const SPAN_COLOURS = {
  light: ['#7fb0f5', '#f4ad6b', '#79cfa2', '#ee9094', '#b5a0ee', '#6fcbd6', '#e3c75f', '#ec9fcd',
    '#a8cf6c', '#95a5f0', '#d6ab8b', '#5fc4b4', '#f29d7f', '#cf9be3', '#8fc0dd', '#c2c47a'],
  dark: ['#6a9fe8', '#e39a55', '#5fb98b', '#de7b80', '#a38ce0', '#55b6c2', '#cdb14a', '#d988ba',
    '#92ba55', '#8192e3', '#c29675', '#48ae9e', '#e1886a', '#bd86d3', '#79accb', '#acae63'],
};

/** For both themes, and dark enough for white text. @type {Record<string, string>} */
const CAUSE_COLOURS = {
  kernels: '#23855b', copies: '#2a72c9', communication: '#8456c8', launches: '#a67c00',
  cuda_calls: '#12879a', host: '#d2492a', profiler: '#b8508f', unknown: '#737b88',
};

/**
 * Computation is green to yellow, so that copies and communication stand out in the blue and the
 * purple that they have on the critical path. For both themes.
 * @type {Record<string, string>}
 */
const CLASS_COLOURS = {
  gemm: '#52bd85', attention: '#4fc2b3', convolution: '#8bc45a', normalisation: '#cbc66a',
  softmax: '#86d6c8', elementwise: '#b4d98f', reduction: '#e2cd74', pooling: '#9fb86f',
  fft: '#6cb89e', sort: '#bfb58a', indexing: '#d3dc8e', optimiser: '#a3c9a8', graph: '#7fb98a',
  other: '#84d3a0', copy: '#6ba6f7', communication: '#b79bf2',
};

/** Names of one class differ in shade, so that neighbours can be told apart. */
const SHADES = [1, 0.88, 1.1];
const SHADED = new Map(Object.entries(CLASS_COLOURS).map(([name, colour]) => [name,
  SHADES.map(shade => colour.replace(/\w\w/g, hex =>
    Math.min(Math.round(parseInt(hex, 16) * shade), 255).toString(16)))]));

export function classColour(/** @type {string} */ name) {
  return CLASS_COLOURS[name] ?? CLASS_COLOURS.other;
}

export function causeColour(/** @type {string} */ cause) {
  return CAUSE_COLOURS[cause] ?? CAUSE_COLOURS.unknown;
}

/** The style sheet's colours of the current theme. */
export const colours = {
  ground: '', raised: '', line: '', grid: '', text: '', muted: '', accent: '', tint: '', veil: '',
  busy: '', graph: '', iteration: '', warm: '', warning: '', unknown: '',
  copying: '', talking: '', waiting: '', awaited: '',
};

/** Text on a span's colour. */
export const INK = '#10141b';

let spanColours = SPAN_COLOURS.light;

/**
 * @param {number} number the server's, which depends only on the name
 * @param {number} classNumber from 1 for GPU work
 */
export function spanColour(number, classNumber = 0) {
  const shades = classNumber && (SHADED.get(state.classes[classNumber - 1]) ?? SHADED.get('other'));
  return shades ? shades[number % shades.length] : spanColours[number % spanColours.length];
}

/** @type {Map<string, number>} */
const opaquePixels = new Map();

/**
 * A colour as ImageData holds it on a little-endian machine.
 * @param {string} colour "#rrggbb" @param {number} alpha from 0 to 1
 */
export function pixelOf(colour, alpha) {
  let pixel = opaquePixels.get(colour);
  if (pixel === undefined) {
    pixel = parseInt(colour.replace(/#(..)(..)(..)/, '$3$2$1'), 16);
    opaquePixels.set(colour, pixel);
  }
  return pixel | 255 * alpha << 24;
}

function apply(/** @type {boolean} */ isDark) {
  const theme = isDark ? 'dark' : 'light';
  document.documentElement.dataset.theme = theme;
  const style = getComputedStyle(document.documentElement);
  for (const name of Object.keys(colours)) {
    Object.assign(colours, {[name]: style.getPropertyValue(`--${name}`).trim()});
  }
  spanColours = SPAN_COLOURS[theme];
  update({theme});
}

export function toggleTheme() {
  const isDark = document.documentElement.dataset.theme !== 'dark';
  localStorage.setItem('theme', isDark ? 'dark' : 'light');
  apply(isDark);
}

/** Follows the system until the user chooses. */
export function startTheme() {
  const system = matchMedia('(prefers-color-scheme: dark)');
  const follow = () => {
    const chosen = localStorage.getItem('theme');
    apply(chosen ? chosen === 'dark' : system.matches);
  };
  system.addEventListener('change', follow);
  follow();
}
