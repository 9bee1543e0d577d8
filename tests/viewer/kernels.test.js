// The kernel page. viewer.test.js runs this; tests/cli/rooflines.py has the capture.
import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import path from 'node:path';
import {pathToFileURL} from 'node:url';
import {BUILD} from './browser.js';
import {FIXTURES, scenario, shownRows, text} from './scenario.js';

const CAPTURE = ['paged.ncu-rep', '-q'];
const OPTIONS = {tab: 'Kernels'};
const MARKUP = '<img src=x onerror=alert(1)>';

function verdict(page) {
  return page.locator('.conclusion:visible').innerText();
}

await scenario('a profile opens on its longest kernel', CAPTURE, async (ui, page) => {
  assert.ok(await page.locator('#timeline').isHidden());
  assert.match(await text(page, '#kernel-list [aria-current]'), /^gemm\s+60.0 us in 3 launches/);
  assert.match(await verdict(page), /^Bound by compute, at 82.5%/);
  const [track, bar] = await Promise.all(['.gauges svg', '.gauges rect'].map(part =>
    page.locator(part).first().boundingBox()));
  assert.ok(Math.abs(bar.width / track.width - 0.825) < 0.01);
  assert.ok((await page.locator('.roofline circle').boundingBox()).width > 10);
  assert.deepEqual(await page.locator('.advice:visible b').allInnerTexts(), ['Large', 'Small']);

  await page.locator('.launches a', {hasText: '10.0 us'}).click();
  await page.waitForURL(/launch=0_1/);
  await page.reload();
  await ui.settle();
  assert.match(await verdict(page), /at 90.0%/);
  assert.match(await text(page, '#kernel-list [aria-current]'), /^gemm/);
  await page.goBack();
  await page.locator('.conclusion', {hasText: '82.5%'}).waitFor();
  await page.evaluate(() => location.hash = 'launch=0_9');
  await page.locator('#launch .error', {hasText: 'there is no result 9'}).waitFor();
}, OPTIONS);

await scenario('a launch\'s samples are one click away', CAPTURE, async (ui, page) => {
  assert.equal(await page.getByRole('button', {name: 'PM samples'}).count(), 0);
  await page.locator('#kernel-list a').nth(1).click();
  await page.locator('h1', {hasText: MARKUP}).waitFor();
  assert.equal(await page.locator('#kernels img').count(), 0);
  await page.getByRole('button', {name: 'PM samples'}).click();
  await page.waitForURL(address => !address.hash.includes('launch'));
  await page.reload();
  await ui.settle();
  assert.ok(await page.locator('#kernels').isHidden());
  assert.deepEqual(await shownRows(page, 'result', 'mean'), [['3', '3']]);
  await page.getByRole('button', {name: 'Kernels'}).click();
  await page.locator('.conclusion').waitFor();
}, OPTIONS);

await scenario('the export is the same page', ['unsampled.ncu-rep', '-q'], async (ui, page) => {
  assert.ok(await page.getByRole('button', {name: 'Timeline'}).isHidden());
  const live = await text(page, 'article');
  execFileSync(path.join(BUILD, 'nspan'),
    ['export', 'unsampled.ncu-rep', '--to', 'html', '-o', 'page.html'], {cwd: FIXTURES});
  await page.goto(pathToFileURL(path.join(FIXTURES, 'page.html')).href);
  assert.equal(await text(page, 'article:visible'), live);
  await page.locator('.launches a:visible', {hasText: '10.0 us'}).click();
  assert.match(await verdict(page), /at 90.0%/);
}, OPTIONS);
