// Shared by the tests: one Chromium, a server for each scenario, and ways to read the page.
import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {existsSync} from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import {BUILD, Viewer, launchBrowser, startServer} from './browser.js';

export const FIXTURES = process.env.NSPAN_FIXTURES;
export const TRACES = process.env.NSPAN_TRACES;
export const WITHOUT_TRACES =
  !existsSync(TRACES) && 'skipped: the real captures are absent; `make captures` gets them';

export const browser = await launchBrowser();

/** Opening a tab takes longer than most scenarios, so those with the same options share one. */
const viewers = new Map();

/**
 * Runs `steps` on a new server and its page, neither of which may report an error. They start on
 * the timeline, unless `tab` is 'Kernels'.
 */
export async function scenario(title, words, steps, {skip, tab = 'Statistics', ...options} = {}) {
  await test(title, {skip}, async () => {
    const key = JSON.stringify(options);
    if (!viewers.has(key)) viewers.set(key, await Viewer.create(browser, options));
    const viewer = viewers.get(key);
    const server = await startServer(words, FIXTURES);
    viewer.errors.length = 0;
    try {
      await viewer.open(server.address);
      if (tab !== 'Kernels' && await viewer.page.locator('#kernels').isVisible()) {
        await viewer.page.getByRole('button', {name: 'Timeline'}).click();
      }
      if (tab && tab !== 'Kernels') await viewer.tab(tab);
      await steps(viewer, viewer.page, server);
      assert.deepEqual(viewer.errors, []);
    } finally {
      assert.deepEqual(await server.stop(), {status: 0, errors: ''});
    }
  });
}

/** What a copied command prints when it is pasted into a shell. */
export function printedBy(command) {
  const env = {...process.env, PATH: `${BUILD}${path.delimiter}${process.env.PATH}`};
  return JSON.parse(execFileSync('sh', ['-c', `${command} -q -f json`], {cwd: FIXTURES, env}));
}

/** The exact values of the first table's cells, which their titles hold. */
export function shownRows(page, ...columns) {
  return page.locator('#content table').first().evaluate((table, wanted) => {
    const names = [...table.tHead.rows[0].cells].map(cell => cell.dataset.column);
    return [...table.tBodies[0].rows].map(row =>
      wanted.map(name => row.cells[names.indexOf(name)].title.replace(/ ns$/, '')));
  }, columns);
}

/** Count, total, active and window of all that is selected. */
export function figures(page) {
  return page.locator('.figures span').evaluateAll(all => all.map(own => parseInt(own.title)));
}

export function text(page, selector) {
  return page.locator(selector).innerText().then(found => found.replaceAll('\u202f', ''));
}

export async function expectSpan(viewer, name) {
  await viewer.page.locator('#details h2', {hasText: name}).waitFor();
  await viewer.settle();
}

/** Some values of the page's state. Times come as bigints. */
export function stateOf(page, key) {
  return page.evaluate(async wanted => (await import('./state.js')).state[wanted], key);
}

/** The copied command prints the rows of the first table, and any figures above it. */
export async function assertCommandAgrees(viewer, ...columns) {
  const shown = await shownRows(viewer.page, ...columns);
  const answer = printedBy(await viewer.copied('Copy as command'));
  if (answer.total) {
    const [{count, total_ns: total, active_ns: active, window_ns: window}] = answer.total;
    assert.deepEqual(await figures(viewer.page), [count, total, active, window]);
  }
  const printed = (answer.active ?? answer).map(row => columns.map(name => `${row[name]}`));
  assert.ok(shown.length);
  assert.deepEqual(shown.sort(), printed.sort());
}

export function viewOf(page) {
  return page.evaluate(async () => {
    const {view} = (await import('./state.js')).state;
    return {start: Number(view.start), length: view.length};
  });
}

export function colourAt(page, [x, y], selector = '#canvas') {
  return page.locator(selector).evaluate((canvas, point) => {
    const box = canvas.getBoundingClientRect();
    const [left, top] = [point.x - box.x, point.y - box.y].map(px => px * devicePixelRatio);
    return String(canvas.getContext('2d').getImageData(left, top, 1, 1).data);
  }, {x, y});
}
