// Metrics of an .ncu-rep. viewer.test.js runs this; tests/cli/replays.py has the capture.
import assert from 'node:assert/strict';
import {printedBy, scenario, shownRows} from './scenario.js';

const CAPTURE = ['replays.ncu-rep', '-q'];
const OPTIONS = {tab: 'Metrics'};
const STATISTICS = ['metric', 'samples', 'sum', 'mean', 'min', 'max', 'p50', 'p99'];

function asTexts(rows) {
  return rows.map(row => STATISTICS.map(name => `${row[name]}`));
}

await scenario('a kernel gives what pm stats gives', CAPTURE, async (ui, page) => {
  await page.mouse.dblclick(...await ui.point(0.2, 'Stream 7'));
  await page.locator('.chip').waitFor();
  await ui.settle();
  assert.deepEqual((await shownRows(page, 'label', 'mean')).slice(0, 2),
    [['SM Active Cycles', '15'], ['DRAM Throughput', '4']]);
  const shown = await shownRows(page, ...STATISTICS);
  assert.deepEqual(shown, asTexts(printedBy('nspan pm stats replays.ncu-rep --result 0')));
  assert.deepEqual(shown, asTexts(printedBy(await ui.copied('Copy as command'))));
}, OPTIONS);

await scenario('metrics and kernels each have a filter', CAPTURE, async (ui, page) => {
  const leadingCells = () => page.locator('#content tbody tr').evaluateAll(rows =>
    rows.map(row => [...row.cells].slice(0, 3).map(cell => cell.textContent).join(' | ')));
  await page.getByLabel('Filter metrics').fill('(?:_{1,2}cycles|:trace|DRAM\\s)');
  await ui.settle();
  assert.deepEqual(await leadingCells(), [
    '0 | first<float> | SM Active Cycles', '0 | first<float> | DRAM Throughput',
    '1 | second | sm__cycles_active.avg', '2 | first<float> | sm__cycles_active.avg']);
  assert.deepEqual(await shownRows(page, ...STATISTICS),
    asTexts(printedBy(await ui.copied('Copy as command'))));
  await page.getByLabel('Filter kernels').fill('second');
  await page.waitForURL(/name=[^&]*second/);
  await page.reload();
  await ui.settle();
  assert.deepEqual(await shownRows(page, 'result', 'mean'), [['1', '60']]);
  await ui.tab('Statistics');
  assert.ok(await page.getByLabel('Filter metrics').isHidden());
}, OPTIONS);

await scenario('an added metric comes into view', CAPTURE, async (ui, page) => {
  await page.getByLabel('Add a metric').selectOption({index: 1});
  await ui.settle();
  const label = await ui.label('lts__t_sectors').boundingBox();
  const timeline = await page.locator('#timeline').boundingBox();
  assert.ok(await page.locator('#timeline').evaluate(own => own.scrollTop) > 0);
  assert.ok(label.y > timeline.y && label.y + label.height <= timeline.y + timeline.height);
}, OPTIONS);
