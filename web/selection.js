// The selection as command-line flags, and the patterns of --track.
/** @import {Layout, Range, Row, Selection, Track} from './types.js' */
import {typedTime} from './format.js';
import {state, update} from './state.js';

export const GPU_KINDS = ['graph', 'memset', 'memcpy', 'kernel'];

const SWITCHES = ['--any-thread', '--exclude-overhead', '--fold-names'];
export const WINDOW_FLAGS = ['--time', '--nvtx', '--nvtx-match', '--iteration'];

/** @type {('pid' | 'tid' | 'gpu' | 'context' | 'stream')[]} */
const TRACK_NUMBERS = ['pid', 'tid', 'gpu', 'context', 'stream'];

/** @param {string} kind @param {Partial<Track>} place */
export function patternOf(kind, place) {
  const stated = TRACK_NUMBERS.filter(key => /^\d/.test(place[key] ?? ''));
  return [kind, ...stated.map(key => `${key}=${place[key]}`)].join(':');
}

/**
 * Whether all that `narrow` matches is matched by `wide`.
 * @param {string} wide
 * @param {string} narrow
 */
function covers(wide, narrow) {
  const [wideKind, ...wideNumbers] = wide.split(':');
  const [kind, ...numbers] = narrow.split(':');
  return (wideKind === kind || (wideKind === 'gpu' && GPU_KINDS.includes(kind))) &&
    wideNumbers.every(number => numbers.includes(number));
}

/** The fewest of the patterns that match the same tracks. */
export function simplified(/** @type {string[]} */ patterns) {
  const distinct = [...new Set(patterns)];
  // Only a pattern without a thread or a stream can stand for others, and those are few.
  const wide = distinct.filter(pattern => !/:(tid|stream)=/.test(pattern));
  return distinct.filter(own => !wide.some(other => other !== own && covers(other, own)));
}

/** The patterns of a row and all its members. @param {Row} row @returns {string[]} */
export function patternsWithin(row) {
  return [...row.patterns, ...row.children.flatMap(patternsWithin)];
}

/** Whether --track, which must not be empty, chooses some of what the row stands for. */
export function isChosen(/** @type {Row} */ row) {
  const own = [...patternsWithin(row), ...row.tracks.map(track => patternOf(track.kind, track))];
  return state.selection.tracks.some(wide => own.some(narrow => covers(wide, narrow)));
}

export function hasFlag(/** @type {string} */ name) {
  return state.selection.flags.some(([flag]) => flag === name);
}

/** --on alone is for the ruler, and every report would note that it has no use for it. */
export function selectionWords() {
  const {range, tracks, name, flags} = state.selection;
  return [
    ...range ? ['--time', `${typedTime(range.start)}/${typedTime(range.end)}`] : [],
    ...tracks.flatMap(pattern => ['--track', pattern]),
    ...name ? ['--name', name] : [],
    ...flags.filter(([flag]) => flag !== '--on' || hasFlag('--iteration')).flat(),
  ];
}

/** The selection of the flags that `nspan view` was given. @param {Layout} layout */
export function firstSelection({selection: words, window, files}) {
  /** @type {Selection} */
  const selection = {range: null, tracks: [], name: '', flags: []};
  for (let i = 0; i < words.length; i++) {
    const flag = words[i];
    if (flag === '--track') selection.tracks.push(words[++i].toLowerCase());
    else if (flag === '--name') selection.name = words[++i];
    else selection.flags.push(SWITCHES.includes(flag) ? [flag] : [flag, words[++i]]);
  }
  const [given, ...others] = selection.flags.filter(([flag]) => WINDOW_FLAGS.includes(flag));
  // A time that counts from the capture's start is another one in each file.
  if (window && given[0] === '--time' && !others.length &&
      (files.length === 1 || !given[1].includes('+'))) {
    selection.range = {start: BigInt(window[0]), end: BigInt(window[1])};
    selection.flags = selection.flags.filter(flag => flag !== given);
  }
  return selection;
}

export function select(/** @type {Partial<Selection>} */ changes) {
  update({selection: {...state.selection, ...changes}});
}

/** Replaces the window, whichever flags gave it. @param {Range?} range @param {string[][]} more */
export function selectRange(range, tracks = state.selection.tracks, more = []) {
  const flags = state.selection.flags.filter(([flag]) => !WINDOW_FLAGS.includes(flag));
  state.windows = [];
  select({range, tracks, flags: [...flags, ...more]});
}

/** @param {string} name @param {string[]?} values null removes the flag */
export function setFlag(name, values) {
  const others = state.selection.flags.filter(([flag]) => flag !== name);
  select({flags: values ? [...others, [name, ...values]] : others});
}
