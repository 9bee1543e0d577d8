// The selection as command-line flags.
/** @import {Layout, Range, Scope, Selection} from './types.js' */
import {typedTime} from './format.js';
import {coversKind} from './patterns.js';
import {state, update} from './state.js';

const SWITCHES = ['--any-thread', '--exclude-overhead', '--fold-names'];
export const WINDOW_FLAGS = ['--time', '--nvtx', '--nvtx-match', '--iteration'];

/** The flags that a narrow scope keeps, besides those of the window. */
const KEPT_FLAGS = {
  ranks: ['--on', '--fold-names'],
  gpus: ['--on', '--fold-names', '--exclude-overhead', '--gpu', '--rank', '--tid'],
};

export function hasFlag(/** @type {string} */ name, {flags} = state.selection) {
  return flags.some(([flag]) => flag === name);
}

/** All that a flag with a list was given; none if it is absent. */
export function listOf(/** @type {string} */ name) {
  return state.selection.flags.filter(([flag]) => flag === name)
    .flatMap(([, list]) => list.toLowerCase().split(',').map(item => item.trim()));
}

export function isKindChosen(/** @type {string} */ kind) {
  return !hasFlag('--kind') || listOf('--kind').some(wide => coversKind(wide, kind));
}

/** --on alone is for the ruler, and every report would note that it has no use for it. */
export function selectionWords(selection = state.selection) {
  const {range, tracks, name, flags} = selection;
  return [
    ...range ? ['--time', `${typedTime(range.start)}/${typedTime(range.end)}`] : [],
    ...tracks.flatMap(pattern => ['--track', pattern]),
    ...name ? ['--name', name] : [],
    ...flags.filter(([flag]) => flag !== '--on' || hasFlag('--iteration', selection)).flat(),
  ];
}

/** The flags for the ranks and the GPUs that the tracks are on. @param {Selection} selection */
function ownersOfTracks(selection) {
  return ['rank', 'gpu'].flatMap(key => {
    const numbers = selection.tracks.map(pattern => pattern.match(`:${key}=(\\d+)`)?.[1]);
    const stated = [...new Set(numbers)].filter(Boolean);
    const isOpen = !stated.length || (key === 'rank' && numbers.includes(undefined));
    return isOpen || hasFlag(`--${key}`, selection) ? [] : [[`--${key}`, stated.join(',')]];
  });
}

/**
 * What a report of that scope is asked. Only the statistics are about the work that a range
 * launched; the reports take the range's time instead.
 * @param {Scope} scope @returns {Selection}
 */
export function scoped(scope, selection = state.selection) {
  const flags = selection.flags.flatMap(([flag, ...values]) =>
    flag === '--launched-in' ? hasFlag('--nvtx', selection) ? [] : [['--nvtx', ...values]] :
      flag === '--any-thread' ? [] : [[flag, ...values]]);
  if (scope === 'spans') return {...selection, flags};
  return {
    range: selection.range, tracks: [], name: '',
    flags: [...flags.filter(([flag]) => [...WINDOW_FLAGS, ...KEPT_FLAGS[scope]].includes(flag)),
      ...scope === 'gpus' ? ownersOfTracks(selection) : []],
  };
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
  const replaced = [...WINDOW_FLAGS, ...more.length ? ['--launched-in'] : []];
  const flags = state.selection.flags.filter(([flag]) =>
    !replaced.includes(flag) && !more.some(([other]) => other === flag));
  state.windows = [];
  select({range, tracks, flags: [...flags, ...more]});
}

/** @param {string} name @param {string[]?} values null removes the flag */
export function setFlag(name, values) {
  const others = state.selection.flags.filter(([flag]) => flag !== name);
  select({flags: values ? [...others, [name, ...values]] : others});
}
