// The pages of `export --to html` and `-f hdoc`. viewer.test.js runs this.
import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import path from 'node:path';
import test from 'node:test';
import {pathToFileURL} from 'node:url';
import {BUILD, Viewer} from './browser.js';
import {FIXTURES, TRACES, WITHOUT_TRACES, browser} from './scenario.js';

const PHONE = {width: 390, height: 844};
const DESK = {width: 1280, height: 800};
const {page, errors} = await Viewer.create(browser);
let pageCount = 0;

async function show(size, ...words) {
  const file = path.join(FIXTURES, `exported${pageCount++}.html`);
  execFileSync(path.join(BUILD, 'nspan'), [...words, '-q', '-o', file], {cwd: FIXTURES});
  await page.setViewportSize(size);
  await page.goto(pathToFileURL(file).href);
}

function showExport(size, ...words) {
  return show(size, 'export', '--to', 'html', ...words);
}

/** Opens every fold, so that their contents count too. */
async function assertFitsSideways() {
  const excess = await page.evaluate(() => {
    for (const fold of document.querySelectorAll('details')) fold.open = true;
    const boxes = [...document.querySelectorAll('html, main')];
    return Math.max(...boxes.map(box => box.scrollWidth - box.clientWidth));
  });
  assert.equal(excess, 0);
}

async function assertSuitsPhone() {
  const height = await page.evaluate(() => document.documentElement.scrollHeight);
  assert.ok(height < 5 * PHONE.height, `${height} px tall`);
  const keyLines = await page.locator('.legend > span').evaluateAll(keys =>
    keys.map(key => key.offsetHeight / parseFloat(getComputedStyle(key).lineHeight)));
  assert.ok(keyLines.length && keyLines.every(lines => lines < 1.5), `${keyLines}`);
  await assertFitsSideways();
  const widths = await page.locator('td.long:visible')
    .evaluateAll(cells => cells.map(cell => cell.offsetWidth));
  assert.ok(Math.min(...widths) >= 120, 'a name is squeezed');
}

/** What is painted halfway up the row of GPUs over time, at these shares of its width. */
function partsAt(row, ...shares) {
  return page.locator('.chart svg').nth(row).evaluate((svg, all) => all.map(share => {
    const point = new DOMPoint(share * svg.viewBox.baseVal.width, 50);
    return [...svg.children].filter(part => part.isPointInFill(point))
      .map(part => part.classList[0]).join();
  }), shares);
}

await test('the export of many ranks suits a phone, and keeps the straggler in view', async () => {
  await showExport(PHONE, 'cluster', '--align', 'collective');
  const labels = rank => page.locator('.chart:not(.threads) > span:visible',
    {hasText: new RegExp(`^rank\\s${rank}\\s`)}).count();
  assert.deepEqual([await labels(0), await labels(18), await labels(19)], [2, 2, 0]);
  assert.match(await page.locator('.note').first().innerText(), /aligned by the ends of matching/);
  assert.match(await page.locator('.facts').first().innerText(),
    /straggler\s+rank 18\s+gpu 0\s+pid 100\s+--time/);
  // Four steps of 10 ms, less the last 2 idle: 5 of work, 3 in the collective. Rank 18 works for 7.
  const moments = [3, 6, 7.5, 9].map(ms => ms / 38);
  assert.deepEqual(await partsAt(0, ...moments),
    ['kernels', 'communication', 'communication', 'idle']);
  assert.deepEqual(await partsAt(16, ...moments), ['kernels', 'kernels', 'communication', 'idle']);
  await assertSuitsPhone();
  assert.equal(await labels(19), 2);
});

await test('only aligned ranks share an axis', async () => {
  // The two ranks are alike and last 1,000 ns, but the second starts at 7,000.
  const axes = () => page.locator('.axis').evaluateAll(all =>
    all.map(axis => [...axis.children].map(end => end.textContent)));
  await showExport(DESK, 'ranks');
  assert.match(await page.locator('.note').first().innerText(), /the ranks are not aligned/);
  assert.deepEqual(await axes(), [['0', '1000ns'], ['7000ns', '8000ns']]);
  await showExport(DESK, 'ranks', '--align', 'start');
  assert.deepEqual(await axes(), [['0', '1000ns']]);
});

await test('the export does not draw unknown time as idle', async () => {
  await showExport(DESK, 'lost.sqlite');
  assert.deepEqual(await partsAt(0, 0.1, 0.3, 0.6, 0.9), ['kernels', 'idle', 'unknown', 'kernels']);
});

await test('what a phone folds away is a tap away, and open on a wide screen', async () => {
  await showExport(PHONE, 'sample.sqlite');
  const calls = page.locator('details', {hasText: 'Top CUDA calls'});
  const isOpen = () => calls.evaluate(fold => fold.offsetHeight > 100);
  assert.equal(await isOpen(), false);
  await page.setViewportSize(DESK);
  assert.equal(await isOpen(), true);
  await page.setViewportSize(PHONE);
  await calls.locator('summary').click();
  assert.equal(await isOpen(), true);
  await assertSuitsPhone();
});

await test('hdoc fits a phone, and draws a strip as bars', async () => {
  await show(PHONE, 'summary', 'sample.sqlite', '-f', 'hdoc');
  await assertFitsSideways();
  await show(PHONE, 'summary', 'lost.sqlite', '-f', 'hdoc');
  const eighths = await page.locator('td svg path:last-child').first().evaluate(bars =>
    Array.from({length: 40}, (_, x) => [0, 1, 2, 3, 4, 5, 6, 7]
      .filter(y => bars.isPointInFill(new DOMPoint(x + 0.4, y + 0.5))).length).join(''));
  // A bar is 25 us, and the kernels run from 10 to 200 us and from 810 to 1,000.
  assert.equal(eighths, `58888888${'0'.repeat(24)}58888888`);
});

await test('the kernel page gives a phone\'s whole width to the launch', async () => {
  await showExport(PHONE, 'paged.ncu-rep');
  assert.equal((await page.locator('main').boundingBox()).width, PHONE.width);
  await assertFitsSideways();
});

await test('the export of a real capture suits a phone', {skip: WITHOUT_TRACES}, async () => {
  await showExport(PHONE, path.join(TRACES, 'training-2gpu/h100_2gpu_1s.sqlite'));
  await assertSuitsPhone();
});

await test('the exported pages keep to their own security policy', () => {
  assert.deepEqual(errors, []);
});
