// All that the page shows follows from this state. Values are replaced, never changed in place.
/** @import {CaptureFile, Details, Iterations, Path, Range, Row} from './types.js' */
/** @import {Selection, Span, Spot, Tab, View} from './types.js' */

export const state = {
  /** @type {CaptureFile[]} */
  files: [],
  /** The names of the classes of GPU work, which the server numbers from 1. @type {string[]} */
  classes: [],
  /** The value of --align that the user chose here; empty for that of the command line. */
  align: '',
  /** The server no longer answers. */
  isStopped: false,
  /** @type {Range} */
  capture: {start: 0n, end: 1n},
  /** @type {Row[]} */
  roots: [],
  /** @type {View} */
  view: {start: 0n, fraction: 0, length: 1},
  /** @type {Selection} */
  selection: {range: null, tracks: [], name: '', flags: []},
  /** The window of flags such as --nvtx, which only the server can work out. @type {Range[]} */
  windows: [],
  isDragging: false,
  /** @type {Span?} */
  span: null,
  /** @type {Details?} */
  details: null,
  /** @type {Spot?} */
  spot: null,
  scrollPx: 0,
  isPanelHidden: false,
  search: '',
  /** The reports that the panel offers. @type {Tab[]} */
  tabs: [],
  tab: 'statistics',
  by: 'name',
  whatIf: '',
  /** @type {Path?} */
  path: null,
  /** @type {Iterations?} */
  iterations: null,
  /** Whose iterations the ruler marks; null for the first file that has any. @type {number?} */
  loopFile: null,
  /** By file and GPU, when missing work may have run. @type {Map<string, Range[]>[]?} */
  unknown: null,
  /** Rows that are not folded the way they start. @type {string[]} */
  toggled: [],
  /** @type {string[]} */
  pinned: [],
  /** Extra metrics that the user has added. @type {string[]} */
  added: [],
  /** A pattern for the table of sampled metrics. */
  metric: '',
  /** The kernel page's file and result, as "0_3"; empty while the timeline shows. */
  launch: '',
  theme: '',
};

/** @typedef {typeof state} State */

/** @type {{keys: (keyof State)[], listener: () => void}[]} */
const watchers = [];

/** @param {(keyof State)[]} keys @param {() => void} listener */
export function watch(keys, listener) {
  watchers.push({keys, listener});
}

export function update(/** @type {Partial<State>} */ changes) {
  Object.assign(state, changes);
  for (const {keys, listener} of watchers) {
    if (keys.some(key => key in changes)) listener();
  }
}

/**
 * `list` with `item` added, or removed if it was there.
 * @param {string[]} list
 * @param {string} item
 */
export function flipped(list, item) {
  return list.includes(item) ? list.filter(other => other !== item) : [...list, item];
}
