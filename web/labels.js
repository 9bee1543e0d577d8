// The names at the left of the rows, with their buttons. Only those in view exist.
/** @import {Line, Placed, Row} from './types.js' */
import {button, byId, make, swatch, toast} from './dom.js';
import {counted} from './format.js';
import {isChosen, patternsWithin, patternsWithout, simplified} from './patterns.js';
import {
  ROW_PADDING_PX, isFolded, laneCount, linePx, placement, seenPatterns, topOf,
} from './placement.js';
import {select} from './selection.js';
import {flipped, state, update} from './state.js';
import {STATES} from './states.js';
import {colours} from './theme.js';

const INDENT_PX = 10;
const NUMBER_PX = 11;

/** The row whose label Tab leads to. */
let currentId = '';

/** With a window and no tracks, all rows are shaded, so that adding can only mean removing. */
export function chooseTracks(/** @type {Row} */ row, /** @type {boolean} */ adds) {
  const own = seenPatterns(row).length ? seenPatterns(row) : patternsWithin(row);
  const {tracks, range} = state.selection;
  const isShaded = tracks.length ? isChosen(row) : Boolean(range || state.windows.length);
  if (adds && isShaded) select({tracks: patternsWithout(tracks, row)});
  else if (adds) select({tracks: simplified([...tracks, ...own])});
  else select({tracks: String(tracks) === String(simplified(own)) ? [] : simplified(own)});
}

export function canFold(/** @type {Row} */ row) {
  return row.children.length > 0 || row.lines.length > 0 || laneCount(row) > 1;
}

export function fold(/** @type {Row} */ row) {
  update({toggled: flipped(state.toggled, row.id)});
}

export function pin(/** @type {Row} */ row) {
  update({pinned: flipped(state.pinned, row.id)});
  const waiting = state.pinned.length - placement.pinned.length;
  if (waiting > 0 && state.pinned.includes(row.id)) {
    toast(`There is no room on top for ${counted(waiting, 'pinned row')}; Q hides the panel.`);
  }
}

/** @param {Row} row @returns {string[]} */
function ancestry(row) {
  return row.parent ? [...ancestry(row.parent), `${row.parent.label} ${row.parent.hint}`] : [];
}

/** Where a row is, for lists that lack the tree. */
export function fullLabel(/** @type {Row} */ row) {
  return [...ancestry(row).map(text => text.trim()), row.label].join(' › ');
}

/** "rank 3", with the GPU where that is in doubt. @param {Line} line */
export function lineName({file, gpu}) {
  const {rank, series} = state.files[file];
  const hasSeveral = series.filter(({role}) => role === 'busy').length > 1;
  return [rank === null ? '' : `rank ${rank}`, hasSeveral ? `GPU ${gpu}` : '']
    .filter(Boolean).join(', ');
}

/** A pinned row has lost the groups around it. */
function ownerOf(/** @type {Row} */ {file, parent}) {
  const {rank} = state.files[file];
  const group = parent?.hint.match(/^[pt]id .*/)?.[0] ?? parent?.label;
  return [parent && rank !== null && `rank ${rank}`, group !== `Rank ${rank}` && group]
    .filter(Boolean).join(' · ');
}

/** The legend, and as many of the lines' names as have room. */
function describeMap(/** @type {Row} */ row) {
  const every = [1, 2, 4, 8, 16].find(step => step * linePx(row) >= NUMBER_PX) ?? 1;
  const names = row.lines.flatMap((line, i) => {
    if (i % every) return [];
    const name = make('span', {className: 'line-name'}, lineName(line));
    name.style.top = `${Math.max(ROW_PADDING_PX + (i + 0.5) * linePx(row), NUMBER_PX / 2)}px`;
    return [name];
  });
  const legend = STATES.filter((own, i) => STATES.findIndex(({colour}) =>
    colour === own.colour) === i && own.colour !== 'unknown');
  return [make('div', {className: 'legend'}, ...legend.map(({colour, text}) =>
    make('div', {}, swatch(colours[colour]), text))), ...names];
}

function tools(/** @type {Row} */ row) {
  const isPinned = state.pinned.includes(row.id);
  const remove = () => update({
    added: flipped(state.added, row.id), pinned: state.pinned.filter(id => id !== row.id),
  });
  return row.children.length ? [] : [
    row.series?.isExtra ? button('remove', remove, {className: 'plain tool'}) : null,
    button(isPinned ? 'unpin' : 'pin', () => pin(row),
      {className: `plain tool${isPinned ? ' on' : ''}`, title: 'P'}),
  ];
}

function makeLabel(/** @type {Placed} */ placed) {
  const {row} = placed;
  const isGroup = row.children.length > 0;
  const spans = row.tracks.reduce((sum, track) => sum + track.count, 0);
  const hint = (placed.isPinned && ownerOf(row)) || row.hint;
  const label = make('div', {
    className: `label${isGroup || row.lines.length ? ' group' : ''}`,
    role: 'treeitem', tabIndex: -1, ariaLevel: String(placed.depth + 1),
    title: [fullLabel(row), row.hint, row.series?.name, spans && counted(spans, 'span')]
      .filter(Boolean).join('\n'),
    onclick: event => {
      const adds = event.ctrlKey || event.metaKey || event.shiftKey;
      if (row.lines.length || (isGroup && !adds)) fold(row);
      else chooseTracks(row, adds);
    },
  },
  canFold(row) ? button(isFolded(row) ? '▸' : '▾', () => fold(row),
    {className: 'plain fold', ariaLabel: 'Fold', ariaExpanded: String(!isFolded(row))}) :
    make('span', {className: 'fold'}),
  make('span', {className: 'text'}, row.label, make('span', {className: 'hint'}, hint)),
  ...tools(row), ...placed.shown?.lines.length ? describeMap(row) : []);
  label.dataset.row = row.id;
  label.addEventListener('focusin', () => currentId = row.id);
  label.classList.toggle('chosen', (!isGroup || isFolded(row)) && isChosen(row));
  label.classList.toggle('map', Boolean(placed.shown?.lines.length));
  Object.assign(label.style, {
    top: `${topOf(placed)}px`,
    height: `${placed.height}px`,
    paddingLeft: `${6 + placed.depth * INDENT_PX}px`,
  });
  return label;
}

/** The label that has the focus, or whose button has it. */
export function focusedLabel() {
  return /** @type {HTMLElement?} */ (document.activeElement?.closest('.label') ?? null);
}

function stopsOf(/** @type {HTMLElement} */ label) {
  return [label, ...label.querySelectorAll('button')];
}

/**
 * Tab stops at one label of each list, and at its buttons. The focus stays on its row.
 * @param {string} listId @param {Placed[]} rows
 */
function drawList(listId, rows) {
  const list = byId(listId);
  const before = list.contains(focusedLabel()) ? focusedLabel() : null;
  const stop = before ? stopsOf(before).findIndex(own => own === document.activeElement) : -1;
  const labels = rows.map(makeLabel);
  const current = labels.find(({dataset}) => dataset.row === (before?.dataset.row ?? currentId));
  for (const label of labels) {
    stopsOf(label).forEach(own => own.tabIndex = label === (current ?? labels[0]) ? 0 : -1);
  }
  list.replaceChildren(...labels);
  if (before && current) (stopsOf(current)[stop] ?? current).focus({preventScroll: true});
  else if (before) byId('timeline').focus({preventScroll: true});
}

/** @param {Placed[]} inView */
export function drawLabels(inView) {
  const focused = placement.scrolling.find(({row}) => row.id === focusedLabel()?.dataset.row);
  drawList('labels', focused && !inView.includes(focused) ? [...inView, focused] : inView);
  drawList('pinned-labels', placement.pinned);
  byId('pinned-labels').style.height = `${placement.pinnedBottom}px`;
}
