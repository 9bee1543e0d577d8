// The graphs of memory, and what a program calls its streams and attaches to its ranges.
import assert from 'node:assert/strict';
import {expectSpan, scenario, text} from './scenario.js';

await scenario('memory, stream names and payloads', ['memory.sqlite'], async (ui, page) => {
  for (const [share, row, level] of [[0.2, 'Device memory', '100 MB'],
    [0.55, 'Device memory', '450 MB'], [0.5, 'Pinned memory', '8 MB']]) {
    await page.mouse.move(...await ui.point(share, row));
    await page.locator('#tooltip', {hasText: `${row}: ${level}`}).waitFor();
  }
  const labels = await text(page, '#labels');
  assert.match(labels, /More memory[^]*Stream 7: <b>compute<\/b>[^]*Stream 8/);
  assert.doesNotMatch(labels, /Static/);
  await page.mouse.click(...await ui.point(0.03, 'NVTX'));
  await expectSpan(ui, 'load');
  assert.match(await text(page, '#details'), /payload\s+-7/);
});
