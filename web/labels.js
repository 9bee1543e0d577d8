// The names at the left of the rows, with their buttons. Only those in view exist.
/** @import {Placed, Row} from './types.js' */
import {checkpoint} from './address.js';
import {button, make} from './dom.js';
import {counted} from './format.js';
import {isFolded, laneCount, topOf} from './placement.js';
import {isChosen, patternsWithin, select, simplified} from './selection.js';
import {flipped, state, update} from './state.js';

const INDENT_PX = 10;

/** @param {Row} row @param {boolean} adds */
function chooseTracks(row, adds) {
  const own = patternsWithin(row);
  const {tracks} = state.selection;
  const others = tracks.filter(pattern => !own.includes(pattern));
  const removes = others.length < tracks.length && (adds || !others.length);
  checkpoint();
  select({tracks: removes ? others : simplified(adds ? [...tracks, ...own] : own)});
}

/** @param {Row} row @returns {string[]} */
function ancestry(row) {
  return row.parent ? [...ancestry(row.parent), `${row.parent.label} ${row.parent.hint}`] : [];
}

/** Where a row is, for lists that lack the tree. */
export function fullLabel(/** @type {Row} */ row) {
  return [...ancestry(row).map(text => text.trim()), row.label].join(' › ');
}

function tools(/** @type {Row} */ row) {
  const isPinned = state.pinned.includes(row.id);
  const remove = () => update({
    added: flipped(state.added, row.id), pinned: state.pinned.filter(id => id !== row.id),
  });
  return row.children.length ? [] : [
    row.series?.isExtra ? button('remove', remove, {className: 'plain tool'}) : null,
    button(isPinned ? 'unpin' : 'pin', () => update({pinned: flipped(state.pinned, row.id)}),
      {className: `plain tool${isPinned ? ' on' : ''}`}),
  ];
}

export function makeLabel(/** @type {Placed} */ placed) {
  const {row} = placed;
  const isGroup = row.children.length > 0;
  const fold = () => update({toggled: flipped(state.toggled, row.id)});
  const spans = row.tracks.reduce((sum, track) => sum + track.count, 0);
  const owner = row.parent?.hint.match(/^[pt]id .*/)?.[0] ?? row.parent?.label;
  const hint = (placed.isPinned && owner) || row.hint;
  const label = make('div', {
    className: `label${isGroup ? ' group' : ''}`,
    title: [fullLabel(row), row.hint, row.series?.name, spans && counted(spans, 'span')]
      .filter(Boolean).join('\n'),
    onclick: event => {
      const adds = event.ctrlKey || event.metaKey || event.shiftKey;
      if (isGroup && !adds) fold();
      else chooseTracks(row, adds);
    },
  },
  isGroup || laneCount(row) > 1 ?
    button(isFolded(row) ? '▸' : '▾', fold,
      {className: 'plain fold', ariaLabel: 'Fold', ariaExpanded: String(!isFolded(row))}) :
    make('span', {className: 'fold'}),
  make('span', {className: 'text'}, row.label, make('span', {className: 'hint'}, hint)),
  ...tools(row));
  label.classList.toggle('chosen', (!isGroup || isFolded(row)) && isChosen(row));
  Object.assign(label.style, {
    top: `${topOf(placed)}px`,
    height: `${placed.height}px`,
    paddingLeft: `${6 + placed.depth * INDENT_PX}px`,
  });
  return label;
}
