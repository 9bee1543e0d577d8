// Many ranks. In tools/cluster.py a step takes 10 ms from 100 ms on: 5 of computing, 2 in which
// all wait for the straggler, 1 of communication, and 2 idle.
import assert from 'node:assert/strict';
import {assertCommandAgrees, colourAt, figures, scenario, shownRows, text} from './scenario.js';

const [COMPUTING, WAITING, TALKING, AWAITED] =
  ['47,158,119,255', '243,223,162,255', '155,123,230,255', '220,58,43,255'];

/** A point of a rank's line in the map, some milliseconds into an aligned capture of 98. */
async function onMap(ui, ms, rank, linePx) {
  const [x, y] = await ui.point(ms / 98, 'All ranks');
  return [x, y - 10 + 2 + Math.floor((rank + 0.5) * linePx)];
}

await scenario('the late rank, on any clock', ['job16', '-q'], async (ui, page) => {
  assert.match(await text(page, '.verdict'), /^Rank 11 is steadily late/);
  assert.match(await text(page, '#alignment'), /not aligned/);
  await page.getByRole('button', {name: 'Collectives'}).click();
  await page.getByText('Aligned by the ends of matching collectives').waitFor();
  await ui.settle();
  for (const [rank, colours] of [[3, [COMPUTING, WAITING, TALKING]],
    [11, [COMPUTING, AWAITED, TALKING]]]) {
    assert.deepEqual(await Promise.all([32.5, 36, 37.5].map(async ms =>
      colourAt(page, await onMap(ui, ms, rank, 12)))), colours);
  }
  assert.equal(await colourAt(page, await ui.point(36 / 98, 'Rank 1job')), WAITING);
  assert.match(await ui.copied('Copy as command'), /--align collective -r stragglers/);
  await page.goBack();
  await page.getByText('The ranks are not aligned').waitFor();
}, {tab: null});

await scenario('a drag stays on its rank', ['job16', '--align', 'collective', '-q'],
  async (ui, page) => {
    await ui.drag(await onMap(ui, 31, 11, 12), await onMap(ui, 34, 11, 12));
    assert.match(await text(page, '.figures'), /^1\s*span[^]*on rank 11$/);
    await page.mouse.click(...await onMap(ui, 50, 11, 12));
    await ui.settle();
    await ui.drag(await ui.point(41 / 98, 'Stream 7'), await ui.point(44 / 98, 'Stream 7'));
    assert.deepEqual(await shownRows(page, 'name', 'count'), [['compute', '1']]);
    assert.match(await text(page, '.figures'), /on rank 11$/);
    await assertCommandAgrees(ui, 'name', 'total_ns');
    await ui.tab('Why');
    assert.match(await text(page, '.verdict'), /waited most for kernels/);
    await ui.label('Stream 7').hover();
    await ui.label('Stream 7').getByRole('button', {name: 'pin'}).click();
    await page.locator('#pinned-labels', {hasText: 'rank 11 · GPU 0'}).waitFor();
  });

await scenario('one table has one denominator', ['loops', '-q', '--fold-names', '--track',
  'gpu:rank=0', '--track', 'nvtx:rank=1'], async (ui, page) => {
  const [, , , window] = await figures(page);
  assert.match(await text(page, '.figures'), /summed over ranks 0–1$/);
  const rows = await shownRows(page, 'kind', 'active_ns', 'active_pct');
  assert.ok(new Set(rows.map(([kind]) => kind)).size > 1);
  for (const [, active, share] of rows) assert.ok(Math.abs(100 * active / window - share) < 1e-6);
});

await scenario('a map of 150 ranks', ['job150', '--align', 'collective', '-q'],
  async (ui, page) => {
    assert.equal(await colourAt(page, await onMap(ui, 36, 97, 1)), AWAITED);
    assert.equal(await colourAt(page, await onMap(ui, 36, 96, 1)), WAITING);
    await page.mouse.move(...await onMap(ui, 36, 95, 1));
    assert.match(await text(page, '#tooltip'), /^Rank 97\ncomputing 100%\nOthers wait for it/);
  }, {tab: null});
