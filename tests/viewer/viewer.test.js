// Drives the viewer in Chromium. tests/cli/test_view_browser.py writes the fixtures and runs this.
import assert from 'node:assert/strict';
import {existsSync} from 'node:fs';
import path from 'node:path';
import {
  FIXTURES, TRACES, WITHOUT_TRACES, assertCommandAgrees, browser, colourAt, expectSpan, figures,
  printedBy, scenario, shownRows, text, viewOf,
} from './scenario.js';

const STATISTICS = ['kind', 'name', 'count', 'total_ns', 'active_ns'];

await scenario('zoom and pan by wheel, keys and overview', ['sample.sqlite'], async (ui, page) => {
  const whole = await viewOf(page);
  const timeAt = (view, share) => view.start + share * view.length;
  await page.mouse.move(...await ui.point(0.25, 'Stream 7'));
  await page.keyboard.down('Control');
  await page.mouse.wheel(0, -500);
  await page.keyboard.up('Control');
  await page.waitForURL(url => !url.hash.includes(`_${whole.length}`) && url.hash !== '');
  const zoomed = await viewOf(page);
  assert.ok(zoomed.length < whole.length / 2);
  assert.ok(Math.abs(timeAt(zoomed, 0.25) - timeAt(whole, 0.25)) < whole.length / 500);
  await page.keyboard.press('d');
  assert.ok((await viewOf(page)).start > zoomed.start);
  await page.keyboard.press('w');
  assert.ok((await viewOf(page)).length < zoomed.length);
  await page.keyboard.press('0');
  assert.deepEqual(await viewOf(page), whole);
  const [[from, y], [to]] = [await ui.point(0.5), await ui.point(0.6)];
  await ui.drag([from, y - 30], [to, y - 30]);
  assert.equal(Math.round(100 * (await viewOf(page)).length / whole.length), 10);
  await page.keyboard.press('?');
  assert.match(await text(page, '#help'), /Zoom in and out/);
  await page.getByRole('button', {name: 'Close'}).click();
  await page.locator('#help').waitFor({state: 'hidden'});
});

await scenario('the numbers follow a drag', ['known.sqlite'], async (ui, page) => {
  assert.deepEqual(await figures(page), [7, 2052, 1000, 1000]);
  await ui.drag(await ui.point(0.45, 'Stream 7'), await ui.point(0.85, 'Stream 8'), async () => {
    await page.locator('.figures [title="400 ns"]').waitFor();
    assert.deepEqual(await figures(page), [3, 153 + 200 + 50, 300, 400]);
  });
  await ui.drag(await ui.point(0.85), await ui.point(0.65));
  assert.deepEqual(await figures(page), [2, 153 + 150, 200, 200]);
  await page.goBack();
  await page.locator('.figures [title="400 ns"]').waitFor();
  await ui.label('CUDA API').click();
  await ui.settle();
  assert.match(await text(page, '#content'), /No span is selected/);
});

await scenario('filter, sort, copy and reload', ['sample.sqlite'], async (ui, page) => {
  await ui.drag(await ui.point(0.2, 'Stream 7'), await ui.point(0.7, 'Stream 20'));
  await assertCommandAgrees(ui, ...STATISTICS);
  await page.getByLabel('Filter names').fill('gemm|nccl');
  await ui.settle();
  await page.locator('th[data-column=name]').click();
  await ui.settle();
  const shown = await shownRows(page, ...STATISTICS);
  assert.deepEqual(shown.map(row => row[1].slice(0, 4)), ['gemm', 'nccl']);
  await assertCommandAgrees(ui, ...STATISTICS);
  const csv = (await ui.copied('Copy as CSV')).trim().split('\n');
  assert.deepEqual(csv.map(line => line.split(',').slice(0, 5)), [STATISTICS, ...shown]);

  await page.keyboard.press('w');
  await ui.label('Stream 13').hover();
  await ui.label('Stream 13').getByRole('button', {name: 'pin'}).click();
  await ui.label('GPU 1').click();
  await page.waitForURL(/fold=/);
  const [view, labels] = [await viewOf(page), await text(page, '#labels')];
  await page.reload();
  await ui.settle();
  assert.deepEqual((await shownRows(page, ...STATISTICS)).sort(), shown);
  assert.deepEqual(await viewOf(page), view);
  assert.equal(await text(page, '#labels'), labels);
  assert.match(await text(page, '#pinned-labels'), /Stream 13/);
  assert.equal(await page.locator('#labels .label', {hasText: 'Stream 7'}).count(), 1);
});

await scenario('click, jump and search', ['known.sqlite'], async (ui, page) => {
  await page.mouse.move(...await ui.point(0.45, 'Stream 7'));
  await page.locator('#tooltip', {hasText: '202 ns'}).waitFor();
  await page.mouse.click(...await ui.point(0.45, 'Stream 7'));
  await expectSpan(ui, 'first');
  assert.match(await text(page, '[aria-label="NVTX path"]'), /outer[^]*inner/);
  await page.keyboard.press('j');
  await expectSpan(ui, 'cudaLaunchKernel');
  await page.keyboard.press('j');
  await expectSpan(ui, 'first');
  await page.mouse.dblclick(...await ui.point(0.2, 'NVTX', 1, 1));
  await page.locator('.figures [title="250 ns"]').waitFor();
  assert.deepEqual(await figures(page), [3, 600, 250, 250]);
  await page.mouse.click(...await ui.point(0.7, 'OS calls'));
  await expectSpan(ui, 'poll');
  assert.match(await text(page, '[aria-label="Call stack"]'), /poll[^]*wait_for_data/);

  await page.keyboard.press('Escape');
  await page.keyboard.press('/');
  await page.keyboard.type('SECO');
  await page.getByText('2 found').waitFor();
  for (const [key, position, start] of [['Enter', 1, 500], ['Enter', 2, 800],
    ['Shift+Enter', 1, 500]]) {
    await page.keyboard.press(key);
    await page.getByText(`${position} of 2`).waitFor();
    assert.match(await text(page, '#details'), new RegExp(`Start\\s+${start} ns`));
  }
});

await scenario('the tabs run reports', ['sample.sqlite', '--nvtx', 'step/2'], async (ui, page) => {
  assert.match(await text(page, '#chips'), /--nvtx step\/2/);
  await assertCommandAgrees(ui, ...STATISTICS);
  for (const [tab, ...columns] of [['GPU metrics', 'gpu', 'metric', 'samples', 'max'],
    ['Functions', 'symbol', 'self_samples'], ['Idle gaps', 'start_ns', 'duration_ns'],
    ['Longest calls', 'start_ns', 'duration_ns', 'name']]) {
    await ui.tab(tab);
    await assertCommandAgrees(ui, ...columns);
  }
  await page.locator('#content tbody tr').first().click();
  await expectSpan(ui, 'cudaMemcpy');
  await ui.tab('Flame graph');
  await page.locator('.flame div', {hasText: 'log_loss'}).click();
  assert.equal(await page.locator('.flame div', {hasText: 'worker_loop'}).count(), 0);
  await ui.tab('Where the time went');
  assert.match(await text(page, '#content'), /gemm_f16/);
  const {tables} = await page.evaluate(async () => (await import('./api.js'))
    .ask('report', {query: 'summary', selection: ['--nvtx', 'step/2'], limit: 9}));
  const hidden = tables.filter(({isHidden, rows}) => isHidden && rows.length);
  const listed = tables
    .filter(({name, rows}) => rows.length && !['next', 'verdict'].includes(name));
  assert.ok(hidden.length);
  assert.equal(await page.locator('#content h3').count(), listed.length - hidden.length);
  await ui.tab('Frames');
  assert.match(await text(page, '#content'), /not captured/);
});

await scenario('progress, and every instance of a range', ['sample.sqlite'], async (ui, page) => {
  await page.route('**/api/status', route => route.fulfill({json: {layout: null, progress: 0.4}}));
  await page.reload();
  await page.locator('#loading progress[value="0.4"]').waitFor();
  await page.unrouteAll({behavior: 'ignoreErrors'});
  await ui.settle();
  await page.getByLabel('Search names').fill('optimizer');
  await page.getByLabel('Next').click();
  await page.getByRole('button', {name: 'Take all instances'}).click();
  await page.getByRole('button', {name: 'Ran during'}).click();
  await ui.settle();
  const rows = await shownRows(page, 'name', 'count');
  assert.deepEqual(rows.find(([name]) => name === 'optimizer'), ['optimizer', '16']);
});

await scenario('a report that hangs stalls nothing else', ['known.sqlite'], async (ui, page) => {
  let reports = 0;
  await page.route('**/api/report', () => reports++);
  await page.getByRole('tab', {name: 'Idle gaps'}).click();
  await page.mouse.move(...await ui.point(0.1));
  await page.mouse.down();
  await page.mouse.move(...await ui.point(0.6), {steps: 10});
  await page.mouse.up();
  await ui.tab('Statistics');
  assert.equal((await figures(page))[3], 500);
  assert.equal(reports, 1);
  await page.unroute('**/api/report');
});

for (const [file, start, end] of [['wall.sqlite', '1700000000.000000401', '1700000000.000000603'],
  ['negative.sqlite', '-4.999999599', '-4.999999397']]) {
  await scenario(`exact to the nanosecond in ${file}`, [file], async (ui, page) => {
    await page.mouse.click(...await ui.point(0.45, 'Stream 7'));
    await expectSpan(ui, 'first');
    assert.ok((await text(page, '#details')).includes(`${start} s`));
    const [before, inside, after] = await Promise.all([0.3995, 0.4025, 0.75].map(async share =>
      colourAt(page, await ui.point(share, 'Stream 8'))));
    assert.deepEqual([before, inside], [after, after]);
    assert.equal(await colourAt(page, await ui.point(0.4985, 'Stream 8')), after);
    assert.notEqual(await colourAt(page, await ui.point(0.5015, 'Stream 8')), after);
    await page.keyboard.press('m');
    await ui.settle();
    assert.ok((await ui.copied('Copy as command')).endsWith(`--time ${start}s/${end}s`));
    await assertCommandAgrees(ui, ...STATISTICS);
    assert.ok(await page.locator('#canvas').evaluate(own => own.width === 2 * own.clientWidth));
  }, {deviceScaleFactor: 2});
}

await scenario('names stay text', ['odd.sqlite'], async (ui, page) => {
  await page.mouse.click(...await ui.point(0.1, 'Stream 7'));
  await expectSpan(ui, '<img src=x');
  assert.match(await text(page, '#labels'), /<img src=x/);
  assert.equal(await page.locator('img').count(), 1);
  const csv = await ui.copied('Copy as CSV');
  assert.ok(csv.includes(',\'=SUM(A1),') && csv.includes(',"a,""b""\n$(touch made)",'));
  await page.locator('#content td', {hasText: 'touch'}).click();
  await ui.settle();
  await assertCommandAgrees(ui, ...STATISTICS);
  assert.equal((await figures(page))[1], 88);
  assert.ok(!existsSync(path.join(FIXTURES, 'made')));
  await page.getByLabel('Filter names').fill('((');
  await page.locator('#content .error', {hasText: '--name'}).waitFor();
});

await scenario('frames, unknown kinds and themes', ['frames.sqlite'], async (ui, page) => {
  assert.match(await text(page, '#labels'), /new.engine.tasks/i);
  await page.mouse.click(...await ui.point(0.6, 'Frames'));
  await expectSpan(ui, 'frame 3 (stutter)');
  await ui.tab('Frames');
  assert.deepEqual(await shownRows(page, 'frames', 'stutters', 'max_ns'), [['5', '1', '50000']]);
  const empty = await ui.point(0.9, 'tasks');
  assert.equal(await colourAt(page, empty), '21,24,30,255');
  await page.getByLabel('Light or dark').click();
  await ui.settle();
  assert.equal(await colourAt(page, empty), '255,255,255,255');
}, {colorScheme: 'dark'});

await scenario('ranks on one axis', ['ranks', '-q', '--align', 'start', '--time', '+0/+650'],
  async (ui, page) => {
    assert.match(await text(page, '#labels'), /Rank 0[^]*GPU 0[^]*Rank 1[^]*GPU 0/);
    assert.equal((await figures(page))[3], 1300);
    await page.keyboard.press('0');
    await ui.label('All ranks').click();
    await ui.label('pid 100').click();
    await ui.drag(await ui.point(0.3, 'Busy', 1), await ui.point(0.75, 'Stream 8', 1));
    assert.deepEqual((await figures(page)).slice(0, 3), [2, 402, 299]);
    await assertCommandAgrees(ui, ...STATISTICS);
  });

await scenario('sampled metrics follow a drag', ['profile.ncu-rep', '-q'], async (ui, page) => {
  const labels = await text(page, '#labels');
  assert.match(labels, /Overview[^]*SM Active Cycles[^]*DRAM Throughput/);
  assert.equal(labels.split('SM Active Cycles').length, 2);
  assert.doesNotMatch(labels, /L2 Sectors/);
  await page.getByLabel('Add a metric').selectOption({index: 1});
  await ui.label('L2 Sectors').waitFor();
  // The third result's samples are 40, 50 and 60 from 59 to 89 us, of 100.5 us in all.
  await ui.drag(await ui.point(0.70, 'DRAM Throughput'), await ui.point(0.75, 'DRAM Throughput'),
    () => page.locator('#content tbody:not(:has(tr:nth-child(3)))').waitFor());
  assert.deepEqual((await shownRows(page, 'label', 'mean'))[1], ['DRAM Throughput', '50']);
  await assertCommandAgrees(ui, 'metric', 'samples', 'max');
}, {tab: null});

const [HOST, KERNELS, GROUND] = ['210,73,42,255', '35,133,91,255', '255,255,255,255'];
const SCALE = 'void lib::scale<float>(float *, int)';

/** A point of the critical path's row; `depth` runs from 0 at its top to 1. */
async function onPath(ui, share, depth = 0.1) {
  const [x] = await ui.point(share);
  return [x, Math.round((await ui.page.locator('#path-label').boundingBox()).y + 2 + 18 * depth)];
}

async function markAt(ui, share, label, index = 0) {
  const [x, y] = await ui.point(share, label, index);
  return colourAt(ui.page, [x, y + 10]);
}

await scenario('why opens first and draws the path', ['chain.sqlite'], async (ui, page) => {
  assert.equal(await page.getByRole('tab').first().innerText(), 'Why');
  assert.match(await text(page, '.verdict'), /code on the CPU/);
  assert.deepEqual(await shownRows(page, 'cause', 'path_ns'),
    [['host', '500000'], ['kernels', '480000'], ['launches', '20000']]);
  assert.equal(await page.locator(`#why-path td[title="${SCALE}"]`).innerText(), 'scale<float>');
  await page.locator('#why-path').getByRole('button', {name: 'Copy as CSV'}).click();
  await page.locator('#toast', {hasText: 'Copied'}).waitFor();
  assert.ok((await page.evaluate(() => navigator.clipboard.readText()))
    .includes(`kernels,480000,48,400000,,"${SCALE}"`));

  for (const [share, colour, on, off] of [[0.2, HOST, 'tid 100', 'Stream 7'],
    [0.7, KERNELS, 'Stream 7', 'tid 100']]) {
    assert.equal(await colourAt(page, await onPath(ui, share)), colour);
    assert.equal(await markAt(ui, share, on), colour);
    assert.notEqual(await markAt(ui, share, off), colour);
  }
  assert.notEqual(await markAt(ui, 0.45, 'Stream 8'), KERNELS);
  await ui.label('GPU 0').click();
  await ui.settle();
  assert.equal(await markAt(ui, 0.7, 'GPU 0'), KERNELS);
  await page.mouse.move(...await onPath(ui, 0.7));
  assert.match(await text(page, '#tooltip'), /scale<float>\n480 µs · kernels[^]*Stream 7/);
  await page.mouse.click(...await onPath(ui, 0.7));
  await ui.label('Stream 7').waitFor();

  await ui.tab('Statistics');
  assert.ok(await page.locator('#path-label').isHidden());
  await page.waitForURL(/tab=statistics/);
  await page.reload();
  await ui.settle();
  assert.equal((await figures(page))[3], 1000000);
}, {tab: null});

await scenario('why waits for the end of a drag', ['chain.sqlite'], async (ui, page) => {
  const asked = [];
  const listen = request => asked.push(...request.url().match(/(?<=api\/)(report|path)$/g) ?? []);
  page.on('request', listen);
  await ui.drag(await ui.point(0.3), await ui.point(0.6), async () => {
    await page.waitForTimeout(400);
    assert.deepEqual(asked, []);
  });
  page.off('request', listen);
  assert.deepEqual(asked.sort(), ['path', 'report']);
  const shown = await shownRows(page, 'cause', 'path_ns');
  assert.deepEqual(shown.map(([cause, ns]) => [cause, Math.round(ns / 10000)]),
    [['kernels', 18], ['host', 10], ['launches', 2]]);
  const {causes} = printedBy(await ui.copied('Copy as command'));
  assert.deepEqual(shown, causes.map(row => [row.cause, String(row.path_ns)]));
  assert.equal(await colourAt(page, await onPath(ui, 0.2)), GROUND);
  assert.equal(await colourAt(page, await onPath(ui, 0.35)), HOST);
}, {tab: null});

await scenario('what if', ['chain.sqlite'], async (ui, page) => {
  const enter = async changes => {
    await page.getByLabel('What if').fill(changes);
    await page.keyboard.press('Enter');
    await ui.settle();
  };
  await enter('scale=0.5');
  assert.match(await text(page, '.what-if'), /would take 760/);
  assert.equal(await page.evaluate(() => document.activeElement.id), 'what-if');
  await enter('scale=0.5 load data=0.25');
  assert.equal(printedBy(await ui.copied('Copy as command')).what_if[0].predicted_ns, 460000);
  await page.waitForURL(/load/);
  await page.reload();
  await ui.settle();
  assert.match(await text(page, '.what-if'), /would take 460/);
  await enter('nothing=2');
  assert.match(await text(page, '.what-if .error'), /matches no/);
  assert.match(await text(page, '.verdict'), /code on the CPU/);
}, {tab: null});

await scenario('the path at any zoom', ['dense.sqlite'], async (ui, page) => {
  assert.equal(await colourAt(page, await onPath(ui, 0.5, 0.1)), HOST);
  assert.equal(await colourAt(page, await onPath(ui, 0.5, 0.9)), KERNELS);
  await page.mouse.move(...await onPath(ui, 0.5));
  assert.match(await text(page, '#tooltip'), /pieces of the path/);
  await page.evaluate(() => location.hash = 'view=500000000_100000');
  await page.waitForURL(/view=500000000_100000&/);
  await ui.settle();
  assert.equal(await colourAt(page, await onPath(ui, 0.2, 0.9)), HOST);
  assert.equal(await colourAt(page, await onPath(ui, 0.7, 0.1)), KERNELS);
}, {tab: null});

await scenario('the picture does not wait for why', ['chain.sqlite'], async (ui, page) => {
  await page.route(/api\/(report|path)$/, () => {});
  await page.reload();
  await page.locator('#timeline[aria-busy=false]').waitFor();
  assert.notEqual(await colourAt(page, await ui.point(0.85, 'Stream 7')), GROUND);
  await ui.tab('Statistics');
  assert.equal((await figures(page))[3], 1000000);
  await page.unrouteAll({behavior: 'ignoreErrors'});
}, {tab: null});

await scenario('a capture without CUDA has no path', ['frames.sqlite'], async (ui, page) => {
  assert.equal(await page.getByRole('tab', {selected: true}).innerText(), 'Statistics');
  await ui.tab('Why');
  assert.match(await text(page, '#content'), /no critical path[^]*not captured/);
}, {tab: null});

await scenario('a real capture', [path.join(TRACES, 'training-2gpu', 'h100_2gpu_1s.sqlite'), '-q',
  '--kind', 'kernel', '--gpu', '0', '--time', '155.7s/155.8s'], async (ui, page) => {
  assert.deepEqual((await figures(page)).slice(0, 2), [193, 2307772]);
  await page.getByLabel('edges').selectOption('inside');
  await ui.settle();
  assert.deepEqual((await figures(page)).slice(0, 2), [192, 2289905]);
  await assertCommandAgrees(ui, ...STATISTICS);
}, {skip: WITHOUT_TRACES});

await import('./iterations.test.js');
await import('./profile.test.js');
await import('./kernels.test.js');
await import('./export.test.js');
await import('./truth.test.js');
await import('./ranks.test.js');
await import('./place.test.js');
await import('./reading.test.js');
await import('./memory.test.js');
await browser.close();
await import('./firefox.test.js');
