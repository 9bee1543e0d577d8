// The pane for the span that was clicked.
/** @import {Details, Span} from './types.js' */
import {focus, goTo, pick, takeAsRange} from './actions.js';
import {checkpoint} from './address.js';
import {ask, oneAtATime} from './api.js';
import {button, byId, make, showError} from './dom.js';
import {count, duration, exactTime} from './format.js';
import {fullLabel} from './labels.js';
import {rowOfSpan} from './placement.js';
import {selectRange} from './selection.js';
import {state, update, watch} from './state.js';
import {spanColour} from './theme.js';
import {rangeOf} from './view.js';

function trackOf(/** @type {Span} */ span) {
  return state.files[span.file].tracks.find(({track}) => track === span.track);
}

function swatch(/** @type {Span} */ span) {
  const element = make('span', {className: 'swatch'});
  element.style.background = spanColour(span.colour);
  return element;
}

/** @param {string} title @param {HTMLElement[]} items */
function section(title, items) {
  return items.length ? [make('h3', {}, title), make('ol', {ariaLabel: title}, ...items)] : [];
}

function spanLink(/** @type {Span} */ span) {
  const {start, end} = rangeOf(span);
  return make('li', {className: 'link', title: span.name, onclick: () => goTo(span)}, swatch(span),
    make('span', {className: 'name'}, span.name),
    make('span', {className: 'muted'}, duration(end - start)));
}

function selectInstances(/** @type {Span} */ span) {
  const domain = trackOf(span)?.domain;
  checkpoint();
  selectRange(null, [], [['--nvtx', domain ? `${span.name}@${domain}` : span.name]]);
}

function makeActions(/** @type {Span} */ span) {
  const isRange = trackOf(span)?.kind === 'nvtx' && span.start !== span.end;
  return make('div', {className: 'actions'},
    button('Take as range', () => takeAsRange(span), {title: 'M'}),
    isRange ? button('Take all instances', () => selectInstances(span)) : null,
    button('Zoom to', focus, {title: 'F'}));
}

function factList(/** @type {string[][]} */ facts) {
  return make('dl', {}, ...facts.flatMap(([name, value]) =>
    [make('dt', {}, name), make('dd', {}, value)]));
}

/** @param {Span} span @param {Details?} details */
function makeFacts(span, details) {
  const {start, end} = rangeOf(span);
  const row = rowOfSpan(span);
  const kind = trackOf(span)?.kind ?? '';
  const launch = kind === 'api' ? undefined : details?.links[0];
  const facts = [
    ['Duration', exactTime(end - start)], ['Start', exactTime(start)], ['End', exactTime(end)],
    ['Kind', kind], ['Track', row ? fullLabel(row) : ''],
    ...launch ? [['After its launch began', duration(start - BigInt(launch.start))]] : [],
  ];
  return factList(facts);
}

function draw() {
  const {span, details} = state;
  const pane = byId('details');
  pane.hidden = !span;
  pane.ariaBusy = String(!details);
  if (!span) return;
  const linkTitle = trackOf(span)?.kind !== 'api' ? 'Launched by (J)' :
    `GPU work (J)${(details?.linkCount ?? 0) > 1 ? `: ${count(details?.linkCount ?? 0)}` : ''}`;
  pane.replaceChildren(
    make('h2', {}, swatch(span), make('span', {className: 'name'}, span.name),
      button('×', () => pick(null), {className: 'plain', ariaLabel: 'Close'})),
    makeActions(span), makeFacts(span, details),
    ...!details ? [make('p', {className: 'muted'}, 'Reading more…')] : [
      ...section(linkTitle, details.links.map(spanLink)),
      ...section('NVTX path', details.path.map(spanLink)),
      ...details.facts.length ? [make('h3', {}, 'Properties'), factList(details.facts)] : [],
      ...section('Call stack', details.stack.map(([symbol, module]) =>
        make('li', {title: `${symbol}\n${module}`}, make('span', {className: 'name'}, symbol),
          make('span', {className: 'muted'}, module.replace(/.*\//, ''))))),
    ]);
}

const load = oneAtATime(async () => {
  const {span} = state;
  if (!span || state.details) return;
  const details = await ask('details', {file: span.file, track: span.track, row: span.row});
  if (span === state.span) update({details});
}, showError);

export function startDetails() {
  const follow = () => {
    update({details: null});
    load();
  };
  watch(['details', 'theme'], draw);
  watch(['span'], follow);
  follow();
}
