// The patterns of --track, and the rows that they stand for.
/** @import {Line, Row, Track} from './types.js' */
import {state} from './state.js';

export const GPU_KINDS = ['graph', 'memset', 'memcpy', 'kernel'];

/** @type {('pid' | 'tid' | 'gpu' | 'context' | 'stream')[]} */
const TRACK_NUMBERS = ['pid', 'tid', 'gpu', 'context', 'stream'];

/** @param {string} kind @param {number} file @param {Partial<Track>} place */
export function patternOf(kind, file, place = {}) {
  const {rank} = state.files[file];
  const stated = TRACK_NUMBERS.filter(key => /^\d/.test(place[key] ?? ''));
  return [kind, ...rank === null ? [] : [`rank=${rank}`],
    ...stated.map(key => `${key}=${place[key]}`)].join(':');
}

/** Whether --kind or --track with the first takes spans of the second. */
export function coversKind(/** @type {string} */ wide, /** @type {string} */ kind) {
  return wide === kind || (wide === 'gpu' && GPU_KINDS.includes(kind));
}

/**
 * Whether all that `narrow` matches is matched by `wide`.
 * @param {string} wide
 * @param {string} narrow
 */
function covers(wide, narrow) {
  const [wideKind, ...wideNumbers] = wide.split(':');
  const [kind, ...numbers] = narrow.split(':');
  return coversKind(wideKind, kind) && wideNumbers.every(number => numbers.includes(number));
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

/** Those of its tracks too, each under its own kind. @param {Row} row @returns {string[]} */
function narrowestWithin(row) {
  return [...row.patterns, ...row.children.flatMap(narrowestWithin),
    ...row.tracks.filter(({kind}) => GPU_KINDS.includes(kind))
      .map(track => patternOf(track.kind, row.file, track))];
}

/** Whether --track, which must not be empty, chooses some of what the row stands for. */
export function isChosen(/** @type {Row} */ row) {
  const own = narrowestWithin(row);
  return state.selection.tracks.some(wide => own.some(narrow => covers(wide, narrow)));
}

/** A file without GPU work stands for its ranges and its MPI calls. @param {Line} line */
export function patternsOfLine({file, gpu}) {
  return gpu === null ? ['nvtx', 'mpi'].map(kind => patternOf(kind, file)) :
    [patternOf('gpu', file, {gpu})];
}

export function isLineChosen(/** @type {Line} */ line) {
  const own = patternsOfLine(line);
  return state.selection.tracks.some(wide => own.some(narrow => covers(wide, narrow)));
}

/**
 * The patterns without the row's tracks. One that also covers others is split up no further than
 * it takes to keep those.
 * @param {string[]} patterns none stands for all @param {Row} row
 */
export function patternsWithout(patterns, row) {
  const all = [...new Set(state.roots.flatMap(patternsWithin))];
  const own = patternsWithin(row);
  const overlaps = (/** @type {string} */ pattern) =>
    own.some(removed => covers(pattern, removed) || covers(removed, pattern));
  const split = (/** @type {string} */ wide) => all
    .filter(pattern => covers(wide, pattern) && !overlaps(pattern))
    .map(pattern => {
      const [kind, ...needed] = wide.split(':');
      const numbers = pattern.split(':').slice(1);
      const cut = (/** @type {number} */ length) => [kind,
        ...numbers.filter((number, i) => i < length || needed.includes(number))].join(':');
      return [...numbers.keys()].map(cut).find(shorter => !overlaps(shorter)) ?? pattern;
    });
  const rest = patterns.length ? patterns : [...new Set(all.map(each => each.split(':')[0]))];
  return simplified(rest.flatMap(wide => overlaps(wide) ? split(wide) : [wide]));
}
