// The pane for the span that was clicked.
/** @import {Details, Instances, Span, Statistics} from './types.js' */
import {focus, goTo, jumpTo, pick, takeAsRange} from './actions.js';
import {ask, oneAtATime} from './api.js';
import {button, byId, clickable, make, replaceKeepingFocus, showError, swatch} from './dom.js';
import {count, counted, duration, exactTime} from './format.js';
import {fullLabel} from './labels.js';
import {rowOfSpan} from './placement.js';
import {hasFlag, selectRange} from './selection.js';
import {state, update, watch} from './state.js';
import {record} from './table.js';
import {spanColour} from './theme.js';
import {rangeOf} from './view.js';

/** The properties that people look for first. */
const LEADING_FACTS = ['Grid', 'Block', 'Size'];
const WORK_ROWS = 8;

function trackOf(/** @type {Span} */ span) {
  return rowOfSpan(span)?.tracks.find(({track}) => track === span.track);
}

/** @param {string} title @param {HTMLElement[]} items */
function section(title, items) {
  return items.length ? [make('h3', {}, title), make('ol', {ariaLabel: title}, ...items)] : [];
}

/** @param {Span} span @param {(span: Span) => void} go */
function spanLink(span, go) {
  const {start, end} = rangeOf(span);
  return clickable(make('li', {className: 'link', title: span.name},
    swatch(spanColour(span.colour, span.class)), make('span', {className: 'name'}, span.shortName),
    make('span', {className: 'muted'}, duration(end - start))), () => go(span));
}

function instancesOf(/** @type {Details?} */ details) {
  return hasFlag('--fold-names') ? details?.foldedInstances : details?.instances;
}

/** @param {string} flag @param {Instances} instances @param {string} which "", or "/3" */
function rangeFlags(flag, {name, isFolded}, which = '') {
  return [[flag, name + which], ...isFolded ? [['--fold-names']] : []];
}

/** The flags for the GPU work of this one instance. @param {Span} span @param {Instances} own */
function workFlags({file}, own) {
  const {rank} = state.files[file];
  return [...rangeFlags('--launched-in', own, `/${own.index}`),
    ...rank === null ? [] : [['--rank', rank]]];
}

/** What ran during a range is often the work of earlier ones, so its own work comes first. */
function selectInstances(/** @type {Details} */ details, /** @type {Instances} */ instances) {
  const hasWork = details.work?.tables[0].rows.length;
  selectRange(null, [], rangeFlags(hasWork ? '--launched-in' : '--nvtx', instances));
  if (hasWork) update({tab: 'statistics'});
}

/** @param {Span} span @param {Details?} details */
function makeActions(span, details) {
  const instances = instancesOf(details);
  return make('div', {className: 'actions'},
    button('Take as range', () => takeAsRange(span), {title: 'M'}),
    details && instances ? button('Take all instances', () => selectInstances(details, instances),
      {title: `${count(instances.count)} of ${instances.name}`}) : null,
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
  const instances = instancesOf(details);
  return factList([
    ['Duration', exactTime(end - start)],
    ...details?.facts.filter(([name]) => LEADING_FACTS.includes(name)) ?? [],
    ...instances ? [['Instances', count(instances.count)]] : [],
    ['Start', exactTime(start)], ['End', exactTime(end)],
    ['Kind', kind === 'kernel' ? `kernel, class ${state.classes[span.class - 1]}` : kind],
    ['Track', row ? fullLabel(row) : ''],
    ...launch ? [['After its launch began', duration(start - BigInt(launch.start))]] : [],
  ]);
}

/** The GPU work that a range launched, by name. @param {Span} span @param {Details} details */
function makeWork(span, {work, instances}) {
  const [table, total] = work?.tables ?? [];
  if (!instances || !total?.rows.length) return [];
  if (!table.rows.length) return [make('p', {className: 'muted'}, 'It launched no GPU work.')];
  const {shortNames = {}} = table.columns.find(({name}) => name === 'name') ?? {};
  const sum = record(total, total.rows[0]);
  const showAll = () => {
    selectRange(null, [], workFlags(span, instances));
    update({tab: 'statistics', by: 'name', isPanelHidden: false});
  };
  const rows = table.rows.map(row => record(table, row));
  const items = rows.map(({name, count: times, total_ns: ns}) =>
    make('li', {title: String(name)},
      make('span', {className: 'name'},
        Object.hasOwn(shortNames, String(name)) ? shortNames[String(name)] : String(name)),
      make('span', {className: 'muted'},
        `${times === 1 ? '' : `${count(Number(times))} in `}${duration(Number(ns))}`)));
  return [make('h3', {}, `Launched ${counted(Number(sum.count), 'GPU operation')}, ${
    duration(Number(sum.total_ns))} `, button('List all', showAll, {className: 'plain more'})),
  make('ol', {ariaLabel: 'Its GPU work'}, ...items)];
}

/** @param {Span} span @param {Details} details */
function makeRest(span, {links, linkCount, projections = [], path, facts, stack}) {
  const isOnGpu = trackOf(span)?.gpu !== null;
  const linkTitle = isOnGpu ? 'Launched by (J)' :
    `GPU work (J)${linkCount > 1 ? `: ${count(linkCount)}` : ''}`;
  const properties = [...facts.filter(([name]) => !LEADING_FACTS.includes(name)),
    ...span.shortName === span.name ? [] : [['Full name', span.name]]];
  return [
    ...section(linkTitle, links.map(link => spanLink(link, jumpTo))),
    ...section(isOnGpu ? 'The range on its thread (J)' : 'On the GPU (J)',
      projections.map(link => spanLink(link, jumpTo))),
    ...section('NVTX path', path.map(range => spanLink(range, goTo))),
    ...properties.length ? [make('h3', {}, 'Properties'), factList(properties)] : [],
    ...section('Call stack', stack.map(([symbol, module]) =>
      make('li', {title: `${symbol}\n${module}`}, make('span', {className: 'name'}, symbol),
        make('span', {className: 'muted'}, module.replace(/.*\//, ''))))),
  ];
}

function draw() {
  const {span, details} = state;
  const pane = byId('details');
  pane.hidden = !span;
  pane.ariaBusy = String(!details);
  if (!span) return;
  replaceKeepingFocus(pane, [
    make('h2', {}, swatch(spanColour(span.colour, span.class)),
      make('span', {className: 'name', title: span.name}, span.shortName),
      button('×', () => pick(null), {className: 'plain', ariaLabel: 'Close'})),
    makeActions(span, details), ...details ? makeWork(span, details) : [], makeFacts(span, details),
    ...details ? makeRest(span, details) : [make('p', {className: 'muted'}, 'Reading more…')],
  ]);
}

/** @param {Span} span @param {Instances} own @returns {Promise<Statistics>} */
function askForWork(span, own) {
  const selection = workFlags(span, own).flat();
  return ask('statistics',
    {selection, by: 'name', order: '-total_ns', limit: WORK_ROWS, total: true});
}

const load = oneAtATime(async () => {
  const {span} = state;
  if (!span || state.details) return;
  /** @type {Details} */
  const details = await ask('details', {file: span.file, track: span.track, row: span.row});
  if (details.instances && state.classes.length) {
    details.work = await askForWork(span, details.instances);
  }
  if (span === state.span) update({details});
}, showError);

export function startDetails() {
  const follow = () => {
    update({details: null});
    load();
  };
  watch(['details', 'theme', 'selection'], draw);
  watch(['span'], follow);
  follow();
}
