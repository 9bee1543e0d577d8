// The page is easy to read: names, colours, the ruler, and small windows.
import assert from 'node:assert/strict';
import {colourAt, expectSpan, scenario, shownRows, text} from './scenario.js';

/** What the canvas writes while it draws once more. */
function writtenOn(page) {
  return page.evaluate(async () => {
    const context = document.getElementById('canvas').getContext('2d');
    const written = [];
    context.fillText = words => written.push(words.replaceAll('\u202f', ''));
    (await import('./state.js')).update({windows: []});
    await new Promise(resolve => requestAnimationFrame(() => requestAnimationFrame(resolve)));
    delete context.fillText;
    return written;
  });
}

await scenario('short names, and colours by class', ['queued.sqlite'], async (ui, page) => {
  const written = await writtenOn(page);
  assert.ok(written.some(label => label.startsWith('elementwise_')), String(written));
  assert.ok(written.includes('Host-to-Device'), String(written));
  for (const row of ['Stream 7', 'Busy']) {
    const [kernel, copy] = await Promise.all([0.45, 0.995].map(async share =>
      (await colourAt(page, await ui.point(share, row))).split(',').map(Number)));
    assert.ok(kernel[1] > kernel[2] && copy[2] > copy[1], `${row}: ${kernel} and ${copy}`);
  }
});

await scenario('the filter is as lenient as the search', ['queued.sqlite'], async (ui, page) => {
  for (const [typed, ...names] of [['GEMV', 'gemv'], ['^SUM$|node_a', 'node_a', 'sum'],
    ['[CUDA memcpy Host-to-Device]', '[CUDA memcpy Host-to-Device]']]) {
    await page.getByLabel('Filter names').fill(typed);
    await ui.settle();
    assert.deepEqual((await shownRows(page, 'name')).flat().sort(), names);
  }
  await page.waitForURL(/memcpy/);
  await page.reload();
  await ui.settle();
  assert.equal(await page.getByLabel('Filter names').inputValue(), '[CUDA memcpy Host-to-Device]');
});

await scenario('the ruler across a whole second', ['ranges.sqlite'], async (ui, page) => {
  assert.ok((await writtenOn(page)).includes('5.06 s'));
  assert.equal(await text(page, '#origin'), '');
  await page.evaluate(() => location.hash = 'view=4999999400_1000');
  await page.locator('#origin', {hasText: /^4.999.999 s$/}).waitFor();
  assert.ok((await writtenOn(page)).includes('+1.2 µs'));
});

await scenario('nothing is cut off at 1024 pixels', ['queued.sqlite', '--time', '1us/99us', '--gpu',
  '0', '--track', 'gpu:gpu=0:stream=7', '--name', 'elementwise|gemv'], async (ui, page) => {
  await page.keyboard.press('0');
  await page.mouse.click(...await ui.point(0.8, 'Stream 7'));
  await expectSpan(ui, 'elementwise_kernel<MulFunctor<float>>');
  const hidden = await page.locator('#panel :is(button, .chip, select), dt:text-is("Block")')
    .evaluateAll(all => all.filter(own => {
      const {left, right, y, height} = own.getBoundingClientRect();
      return own.checkVisibility() &&
        [left + 6, right - 6].some(x =>
          !own.contains(document.elementFromPoint(x, y + height / 2)));
    }).map(own => own.textContent));
  assert.deepEqual(hidden, []);
  assert.match(await text(page, '#details'), /Grid\s+40 × 1 × 1\s+Block\s+128 × 1 × 1/);
}, {viewport: {width: 1024, height: 720}});
