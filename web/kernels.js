// The kernel page of an .ncu-rep. The server lays it out, as it does for `export --to html`.
import {ask, oneAtATime} from './api.js';
import {byId, inputById, make} from './dom.js';
import {state, update, watch} from './state.js';
import {rangeOf, viewAround} from './view.js';

/**
 * A tag, its attributes and its children; see src/output/elements.h.
 * @typedef {[string, Record<string, string>, ...any[]]} Tree
 */

const LINK = '#launch=';
const FILTERED_FROM = 10;

const page = byId('kernels');
const list = byId('kernel-list');
const shown = byId('launch');

/** What the page shows, or showed before the user went to the timeline. */
let lastLaunch = '';

/** @param {Tree | string} tree @returns {Element | string} */
function build(tree, isInSvg = false) {
  if (typeof tree === 'string') return tree;
  const [tag, attributes, ...children] = tree;
  const isSvg = isInSvg || tag === 'svg';
  const element = isSvg ? document.createElementNS('http://www.w3.org/2000/svg', tag) :
    document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children) element.append(build(child, isSvg));
  return element;
}

/** The links to launches inside `parent`. @param {Element} parent */
function linksIn(parent) {
  return [...parent.querySelectorAll('a')].filter(link => link.hash.startsWith(LINK));
}

/** The launch's own entry, or else one of a kernel with its name. */
function markEntry() {
  const entries = linksIn(list);
  const namesakes = new Set(linksIn(shown).map(link => link.hash));
  const current = entries.find(link => link.hash === LINK + state.launch) ??
    entries.find(link => link.hasAttribute('aria-current') && namesakes.has(link.hash)) ??
    entries.find(link => namesakes.has(link.hash));
  for (const link of entries) link.ariaCurrent = link === current ? 'true' : null;
  current?.scrollIntoView({block: 'nearest'});
}

function show(/** @type {Element | string} */ node) {
  const wasOpen = Boolean(shown.querySelector('.launches[open]'));
  shown.replaceChildren(node);
  if (wasOpen && linksIn(shown).some(link => link.hash === LINK + lastLaunch)) {
    shown.querySelector('.launches')?.setAttribute('open', '');
    shown.querySelector('.launches [aria-current]')?.scrollIntoView({block: 'nearest'});
  }
  shown.scrollTop = 0;
  if (document.activeElement === document.body) shown.focus();
  markEntry();
}

const load = oneAtATime(async () => {
  const {launch} = state;
  if (launch && launch !== lastLaunch) {
    const [file, result] = launch.split('_');
    const node = await ask('launch', {file, result}).then(tree => build(tree),
      error => make('p', {className: 'error'}, error.message));
    if (launch !== state.launch) return;
    show(node);
    lastLaunch = launch;
  }
  shown.ariaBusy = 'false';
}, console.error);

function draw() {
  const isOpen = state.launch !== '';
  page.hidden = !isOpen;
  document.body.classList.toggle('on-kernels', isOpen);
  byId('to-kernels').ariaPressed = String(isOpen);
  byId('to-timeline').ariaPressed = String(!isOpen);
  byId('pages').hidden = isOpen && !state.files.some(({series}) =>
    series.some(({role}) => role === 'pm'));
  shown.ariaBusy = 'true';
  load();
}

function go(/** @type {Partial<typeof state>} */ changes) {
  if (changes.launch === state.launch) return;
  update(changes);
}

function onClick(/** @type {MouseEvent} */ event) {
  const target = /** @type {HTMLElement} */ (event.target);
  const {start, end} = target.dataset;
  const link = target.closest('a');
  if (start && end) {
    go({launch: '', tab: 'metrics', view: viewAround(rangeOf({start, end}), 0.7),
      selection: {...state.selection, range: rangeOf({start, end})}});
  } else if (link?.hash.startsWith(LINK) && !event.ctrlKey && !event.metaKey && !event.shiftKey) {
    event.preventDefault();
    go({launch: link.hash.slice(LINK.length)});
  }
}

function filterEntries() {
  const wanted = inputById('kernel-filter').value.toLowerCase();
  for (const link of linksIn(list)) link.hidden = !link.title.toLowerCase().includes(wanted);
}

/** The launch that the page opens on; '' if the capture has none. */
export async function loadKernels() {
  if (!state.files.every(file => file.isProfile)) return '';
  list.replaceChildren(build(await ask('kernels', {})));
  return linksIn(list)[0]?.hash.slice(LINK.length) ?? '';
}

export function startKernels() {
  const entries = linksIn(list);
  if (!entries.length) return;
  page.onclick = onClick;
  byId('to-timeline').onclick = () => go({launch: ''});
  byId('to-kernels').onclick = () =>
    go({launch: lastLaunch || entries[0].hash.slice(LINK.length)});
  Object.assign(inputById('kernel-filter'),
    {hidden: entries.length < FILTERED_FROM, oninput: filterEntries});
  watch(['launch'], draw);
  draw();
}
