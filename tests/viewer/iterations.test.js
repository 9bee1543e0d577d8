// Iterations and unknown time. viewer.test.js runs this; tests/cli/steps_loop.py has the captures.
import assert from 'node:assert/strict';
import path from 'node:path';
import {
  TRACES, WITHOUT_TRACES, colourAt, figures, printedBy, scenario, text, viewOf,
} from './scenario.js';

const WALL_CLOCK = 1_700_000_000_000_000_000n;
const [USUAL, WARM_UP, OUTLIER] = ['163,174,194,255', '217,162,0,255', '179,64,31,255'];

/** The point on the iterations' bar at `share` of the width. */
async function onBar(ui, share) {
  const box = await ui.page.locator('#loop-label').boundingBox();
  return [(await ui.point(share))[0], box.y + box.height - 4];
}

async function tooltipAt(ui, point) {
  await ui.page.mouse.move(...point);
  return text(ui.page, '#tooltip');
}

/** The whole numbers that the canvas draws in its next frame, from left to right. */
function drawnNumbers(page) {
  return page.evaluate(async () => {
    const context = document.getElementById('canvas').getContext('2d');
    const drawn = [];
    context.fillText = (label, x) => drawn.push({label, x});
    (await import('./state.js')).update({search: ''});
    await new Promise(requestAnimationFrame);
    delete context.fillText;
    return drawn.filter(({label, x}) => /^\d+$/.test(label) && x < context.canvas.clientWidth)
      .sort((a, b) => a.x - b.x).map(({label}) => Number(label));
  });
}

function listed(page) {
  return page.locator('#loop-iterations tbody td:first-child').allInnerTexts()
    .then(cells => cells.map(Number));
}

function sequence(first, count, step = 1) {
  return Array.from({length: count}, (_, i) => first + i * step);
}

await scenario('iterations are marked, told and selected', ['loop.sqlite'], async (ui, page) => {
  assert.deepEqual(await drawnNumbers(page), sequence(0, 20));
  for (const [ms, colour, told] of [[1.5, WARM_UP, /^Iteration 0\n3.00 ms[^]*warm-up/],
    [5.5, USUAL, /^Iteration 3\n1.00 ms · from 1700000000.005010001 s/],
    [15, OUTLIER, /^Iteration 12\n2.00 ms[^]*outlier: 1.00 ms more in .*forward/]]) {
    assert.equal(await colourAt(page, await onBar(ui, ms / 23)), colour);
    assert.match(await tooltipAt(ui, await onBar(ui, ms / 23)), told);
  }
  await page.mouse.click(...await onBar(ui, 15 / 23));
  await ui.settle();
  assert.match(await ui.copied('Copy as command'),
    /--time 1700000000.014010001s\/1700000000.016010001s$/);
  await ui.tab('Iterations');
  assert.deepEqual(await listed(page), [12]);
  assert.match(await text(page, '.verdict'), /^20 iterations/);
  assert.deepEqual(
    printedBy(await ui.copied('Copy as command')).iterations.map(row => row.index), [12]);
  await page.getByRole('button', {name: 'Light or dark'}).click();
  await ui.settle();
  assert.equal(await colourAt(page, await onBar(ui, 14.5 / 23)), '255,150,120,255');
  await page.evaluate(() => localStorage.clear());
});

await scenario('the tab has the ruler\'s numbers', ['loop.sqlite'], async (ui, page) => {
  assert.deepEqual(await listed(page), sequence(0, 20));
  await ui.drag(await ui.point(7.5 / 23, 'Stream 7'), await ui.point(10.5 / 23, 'Stream 7'));
  assert.deepEqual(await listed(page), [5, 6, 7, 8]);
  assert.match(await text(page, '#loop-scope'), /5 to 8[^]*tracks do not change/);
  await page.locator('#loop-iterations tbody tr').first().click();
  await ui.settle();
  assert.equal(Math.round((await viewOf(page)).length * 0.7), 1e6);
  assert.match(await tooltipAt(ui, await onBar(ui, 0.5)), /^Iteration 5\n/);
  await page.locator('#loop-other_periods tbody tr', {hasText: 'update'}).click();
  await page.locator('#loop-hint', {hasText: '40'}).waitFor();
  await ui.settle();
  assert.match(await text(page, '.verdict'), /^40 iterations/);
}, {tab: 'Iterations'});

await scenario('--iteration and --on set the first selection',
  ['loop.sqlite', '--on', 'kernel:update', '--iteration', '3'], async (ui, page) => {
    assert.equal((await figures(page))[3], 900000);
    assert.match(await tooltipAt(ui, await onBar(ui, 0.5)), /^Iteration 3\n900 µs/);
    await ui.tab('Iterations');
    assert.deepEqual(await listed(page), [3]);
    await ui.drag(await ui.point(0.3), await ui.point(0.6));
    await ui.tab('Statistics');
    assert.doesNotMatch(await text(page, '#chips'), /--iteration/);
    assert.doesNotMatch(await text(page, '#content'), /does not apply/);
  });

await scenario('thousands of iterations at any zoom', ['long_loop.sqlite'], async (ui, page) => {
  assert.deepEqual(await drawnNumbers(page), sequence(0, 10, 500));
  assert.match(await tooltipAt(ui, await onBar(ui, 0.5)), /^Iterations 2\d+ to 2\d+; zoom in/);
  assert.match(await tooltipAt(ui, await onBar(ui, 0.004)), /1 outlier\n.* is 12, with 2.00 ms/);
  await page.evaluate(hash => location.hash = hash, `view=${WALL_CLOCK + 4_003_009_991n}_20`);
  await page.locator('#origin', {hasText: '1700000004'}).waitFor();
  await ui.settle();
  assert.deepEqual(await drawnNumbers(page), [3999, 4000]);
  assert.match(await tooltipAt(ui, await onBar(ui, 0.48)), /^Iteration 3999\n/);
  assert.match(await tooltipAt(ui, await onBar(ui, 0.52)), /^Iteration 4000\n/);
});

await scenario('whose iterations', ['loops', '--align', 'start', '-q'], async (ui, page) => {
  assert.match(await tooltipAt(ui, await onBar(ui, 15 / 24)), /^Iteration 12 of rank 0/);
  await page.getByLabel('Whose iterations').selectOption('rank 1');
  await page.waitForURL(/loop=1/);
  await page.reload();
  await ui.settle();
  assert.match(await tooltipAt(ui, await onBar(ui, 15 / 24)), /^Iteration 12 of rank 1/);
  assert.match(await text(page, '.verdict'), /^Rank 1: 21 iterations/);
}, {tab: 'Iterations'});

for (const file of ['known.sqlite', 'profile.ncu-rep']) {
  await scenario(`${file} has no iterations`, [file, '-q'], async (ui, page) => {
    assert.ok(await page.locator('#loop-label').isHidden());
    assert.ok(await page.locator('#toast').isHidden());
  });
}

await scenario('the picture does not wait for iterations', ['loop.sqlite'], async (ui, page) => {
  await page.route(/api\/(iterations|unknown)$/, () => {});
  await page.reload();
  await page.locator('#timeline[aria-busy=false]').waitFor();
  assert.notEqual(await colourAt(page, await ui.point(0.05, 'Stream 7')), '255,255,255,255');
  await page.unrouteAll({behavior: 'ignoreErrors'});
});

await scenario('unknown time is not shown as idle', ['lost.sqlite'], async (ui, page) => {
  for (const [share, colour, told] of [[0.33, '255,255,255,255', /^Busy: 0.0%/],
    [0.63, '211,215,222,255', /^Busy: unknown/]]) {
    assert.equal(await colourAt(page, await ui.point(share, 'Busy')), colour);
    assert.match(await tooltipAt(ui, await ui.point(share, 'Busy')), told);
  }
});

await scenario('a real capture\'s missing work is told without scrolling',
  [path.join(TRACES, 'training-2gpu', 'h100_2gpu_1s.sqlite'), '-q'], async (ui, page) => {
    for (const tab of ['Why', 'Where the time went', 'Iterations', 'Idle gaps', 'Findings']) {
      await ui.tab(tab);
      const box = await page.locator('.note', {hasText: '1,140 of 2,186'}).boundingBox();
      assert.ok(box.y + box.height < page.viewportSize().height, tab);
    }
  }, {skip: WITHOUT_TRACES});
