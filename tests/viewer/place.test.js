// The user keeps their place: in the history, with the keyboard alone, and after a click.
import assert from 'node:assert/strict';
import {colourAt, expectSpan, scenario, stateOf, text, viewOf} from './scenario.js';

const scrollOf = page => page.locator('#timeline').evaluate(own => own.scrollTop);
const entries = page => page.evaluate(() => history.length);
const focused = page => page.evaluate(() => document.activeElement.innerText);

async function back(ui) {
  await ui.page.evaluate(() => new Promise(resolve => {
    addEventListener('popstate', () => setTimeout(resolve, 50), {once: true});
    history.back();
  }));
  await ui.settle();
}

await scenario('the scroll and the folds outlast a reload', ['busy.sqlite'], async (ui, page) => {
  await page.mouse.click(...await ui.point(0.5, 'Stream 15'));
  await expectSpan(ui, 'left');
  await ui.label('GPU 1').click();
  await page.mouse.wheel(0, 700);
  await page.waitForURL(/scroll=700/);
  const address = page.url();
  await page.goto('about:blank');
  await ui.open(address);
  assert.equal(await scrollOf(page), 700);
  assert.deepEqual(await stateOf(page, 'toggled'), ['0/g1']);
  await page.keyboard.press('f');
  await ui.settle();
  assert.ok(await scrollOf(page) < 700);
  await back(ui);
  assert.equal(await scrollOf(page), 700);
});

await scenario('Back undoes one gesture', ['busy.sqlite'], async (ui, page) => {
  const whole = await viewOf(page);
  await ui.label('GPU 0').click();
  await ui.label('Stream 15').hover();
  await ui.label('Stream 15').getByRole('button', {name: 'pin'}).click();
  await page.mouse.move(...await ui.point(0.5));
  // Sent at once, as a slow machine would put pauses between them.
  await page.locator('#canvas').evaluate(canvas => [1, 2, 3].forEach(() => canvas.dispatchEvent(
    new WheelEvent('wheel', {deltaY: -100, ctrlKey: true, bubbles: true, clientX: 700}))));
  await ui.settle();
  assert.ok((await viewOf(page)).length < whole.length / 2);
  await back(ui);
  assert.deepEqual([await viewOf(page), (await stateOf(page, 'pinned')).length], [whole, 1]);
  await back(ui);
  assert.deepEqual([await stateOf(page, 'pinned'), await stateOf(page, 'toggled')], [[], ['0/g0']]);
  await back(ui);
  assert.deepEqual(await stateOf(page, 'toggled'), []);
});

await scenario('a double-click is one entry', ['queued.sqlite'], async (ui, page) => {
  const before = await entries(page);
  await page.mouse.dblclick(...await ui.point(0.3, 'Stream 7'), {delay: 60});
  await page.locator('.figures [title="48000 ns"]').waitFor();
  assert.equal(await entries(page), before + 1);
  await back(ui);
  assert.equal((await stateOf(page, 'selection')).range, null);

  await page.getByLabel('Search names').fill('sum');
  for (const position of [1, 2, 3]) {
    await page.keyboard.press('Enter');
    await page.getByText(`${position} of 3`).waitFor();
  }
  await back(ui);
  await page.getByText('2 of 3').waitFor();
}, {reducedMotion: 'reduce'}); // A page of its own, as a browser's history holds only 50 entries.

await scenario('the keyboard alone', ['busy.sqlite'], async (ui, page) => {
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
    await ui.settle();
  };
  await press('ArrowRight');
  assert.equal(await focused(page), 'Where the time went');
  await press('ArrowLeft');
  assert.equal(await page.getByRole('tab', {selected: true}).innerText(), await focused(page));
  await page.locator('#help-button').focus();
  await press('Tab', 'ArrowDown', 'ArrowDown');
  assert.match(await focused(page), /^Stream 7/);
  await press('ArrowRight');
  await expectSpan(ui, 'tiny');
  await press('.');
  await expectSpan(ui, 'long');
  await press('Enter');
  assert.match(await text(page, '#chips'), /stream=7/);
  await press('Tab');
  assert.equal(await focused(page), 'pin');
  await press('Enter');
  assert.match(await text(page, '#pinned-labels'), /Stream 7/);
  const scrolls = [];
  for (let i = 0; i < 4; i++) {
    await press('PageDown');
    scrolls.push(await scrollOf(page));
  }
  assert.ok(scrolls.every((px, i) => px > (scrolls[i - 1] ?? 0)));
  await press('End', 'ArrowUp', 'ArrowLeft');
  assert.match(await focused(page), /tid 229/);
  assert.deepEqual(await stateOf(page, 'toggled'), ['0/p100/h229']);
});

await scenario('a row of a table leads to its place', ['busy.sqlite'], async (ui, page) => {
  await page.locator('#timeline').evaluate(own => own.scrollTop = 2000);
  await ui.tab('Idle gaps');
  await page.locator('#content tbody tr').first().click();
  await ui.settle();
  assert.deepEqual((await stateOf(page, 'spot')).range, {start: 600500n, end: 601000n});
  const [x, y] = await ui.point(0.5, 'Busy');
  assert.equal(await colourAt(page, [x, y - 9]), '179,64,31,255');
  await ui.tab('Where the time went');
  await page.locator('#content td', {hasText: /^left$/}).click();
  await expectSpan(ui, 'left');
});

await scenario('J comes back to a node of a graph', ['queued.sqlite'], async (ui, page) => {
  await page.keyboard.press('q');
  await page.mouse.click(...await ui.point(0.72, 'Stream 7'));
  await expectSpan(ui, 'node_b');
  assert.ok(await page.locator('#tabs').isHidden());
  for (const name of ['cudaGraphLaunch', 'node_b']) {
    await page.keyboard.press('j');
    await expectSpan(ui, name);
  }
  const [x] = await ui.point(0.8);
  await page.mouse.move(x, (await page.locator('#overview').boundingBox()).y + 9);
  await page.mouse.wheel(0, -800);
  await page.waitForURL(url => !url.hash.includes('view=0_'));
  const {start, length} = await viewOf(page);
  assert.ok(length < 20000 && Math.abs(start + 0.8 * length - 80000) < 200);
});

await scenario('pinned rows leave room for the others', ['busy.sqlite'], async (ui, page) => {
  const pins = await page.evaluate(async () => (await import('./rows.js'))
    .allRows((await import('./state.js')).state.roots).filter(({label}) => label === 'NVTX')
    .map(({id}) => `pin=${id}`));
  await page.evaluate(hash => location.hash = hash, pins.join('&'));
  await page.locator('#pinned-labels .label').first().waitFor();
  const [pinned, all] = await Promise.all(['#pinned-labels', '#timeline'].map(async selector =>
    (await page.locator(selector).boundingBox()).height));
  assert.equal(pins.length, 30);
  assert.ok(pinned <= 0.6 * all);
  assert.match(await text(page, '#pinned-labels'), /tid 229/);
});
