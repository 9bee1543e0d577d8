// The page means what it seems to. tests/cli/viewer_captures.py describes the fixtures.
import assert from 'node:assert/strict';
import path from 'node:path';
import {
  TRACES, WITHOUT_TRACES, assertCommandAgrees, colourAt, expectSpan, scenario, shownRows, stateOf,
  text,
} from './scenario.js';

const GROUND = '255,255,255,255';
const CTRL = {modifiers: ['Control']};

async function press(ui, name) {
  await ui.page.getByRole('button', {name, exact: true}).click();
  await ui.settle();
}

await scenario('a range launched one thing while another ran', ['queued.sqlite'],
  async (ui, page) => {
    const kernels = async () => (await shownRows(page, 'kind', 'name', 'count', 'total_ns'))
      .filter(([kind]) => kind === 'kernel').map(row => row.slice(1).join(' '));
    assert.equal(await colourAt(page, await ui.point(0.225, 'NVTX on the GPU')), GROUND);
    await page.mouse.click(...await ui.point(0.555, 'NVTX on the GPU'));
    await expectSpan(ui, 'op_id = 8');
    await page.keyboard.press('j');
    await page.locator('#details dd', {hasText: /^20 µs$/}).waitFor();
    await ui.settle();
    assert.match(await text(page, '[aria-label="Its GPU work"]'), /^sum\s+3.00 µs$/);
    await press(ui, 'Take all instances');
    assert.deepEqual(await kernels(), ['sum 3 9000']);
    await assertCommandAgrees(ui, 'name', 'total_ns');
    await press(ui, 'Ran during');
    assert.deepEqual(await kernels(), ['gemv 1 15000']);
    assert.ok(await page.getByLabel('Fold numbers').isChecked());
    await press(ui, 'Take all instances');
    assert.deepEqual(await kernels(), ['sum 3 9000']);
    await ui.tab('Why');
    assert.match(await text(page, '#content'), /time of the range[^]*In these 15.0 us/);
  });

await scenario('idle means idle, and Esc clears every chip', ['busy.sqlite', '--stream', '7,16'],
  async (ui, page) => {
    await page.locator('#content td', {hasText: 'tiny'}).click();
    await ui.settle();
    assert.match(await text(page, '#chips'), /name: tiny[^]*--stream 7,16/);
    await ui.tab('Idle gaps');
    assert.deepEqual((await shownRows(page, 'start_ns', 'duration_ns')).slice(0, 2),
      [['600500', '500'], ['990', '10']]);
    assert.equal(await page.locator('.chip.ignored').count(), 2);
    for (const tab of ['Findings', 'Where the time went']) {
      await ui.tab(tab);
      assert.doesNotMatch(await ui.copied('Copy as command'), /--name|--stream/);
    }
    await page.keyboard.press('Escape');
    assert.match(await text(page, '#chips'), /^The whole capture/);
    assert.equal(await page.getByLabel('Filter names').inputValue(), '');
  });

await scenario('a list says that it is cut, and copies all', ['busy.sqlite'], async (ui, page) => {
  await ui.tab('Idle gaps');
  assert.match(await text(page, '.heading'), /The first 100 of 1,000/);
  assert.equal((await ui.copied('Copy as CSV')).trim().split('\n').length, 1001);
  await page.getByRole('button', {name: 'Show more'}).click();
  await page.getByText('The first 400 of 1,000').waitFor();
});

await scenario('a match lights its pixel however short', ['busy.sqlite'], async (ui, page) => {
  const alphaOfRed = async point => 255 - parseInt(await colourAt(page, point));
  const [x, y] = await ui.point(0.3, 'Stream 7');
  const inOverview = [x, (await page.locator('#overview').boundingBox()).y + 4];
  await page.getByLabel('Search names').fill('nothing');
  await ui.settle();
  const dimmed = await alphaOfRed([x, y]);
  await page.getByLabel('Search names').fill('tiny');
  await page.getByText('1,000 found').waitFor();
  await ui.settle();
  // There are nearly as many matches as pixels.
  const lit = await Promise.all([...Array(10).keys()].map(i => alphaOfRed([x + i, y])));
  assert.ok(lit.filter(alpha => alpha > 3 * dimmed).length >= 8, String(lit));
  await page.waitForFunction(([left, top]) => {
    const canvas = document.getElementById('overview-canvas');
    const box = canvas.getBoundingClientRect();
    return canvas.getContext('2d').getImageData(left - box.x, top - box.y, 1, 1).data[0] === 179;
  }, inOverview);
});

await scenario('what is selected is what is seen', ['busy.sqlite'], async (ui, page) => {
  await ui.drag(await ui.point(0.1, 'Stream 7'), await ui.point(0.2, 'Stream 15'));
  const kinds = async () => [...new Set((await shownRows(page, 'kind')).flat())].sort();
  const names = async () => (await shownRows(page, 'name')).flat().sort();
  assert.deepEqual(await kinds(), ['kernel', 'memcpy']);
  await ui.label('Stream 15').click(CTRL);
  await ui.settle();
  assert.deepEqual(await names(), ['[CUDA memcpy Host-to-Device]', 'long', 'tiny']);
  await page.getByText('Kinds').click();
  await page.getByLabel('memcpy', {exact: true}).uncheck();
  await ui.settle();
  assert.deepEqual(await names(), ['long', 'tiny']);
  await assertCommandAgrees(ui, 'name', 'count');
  await page.keyboard.press('Escape');
  await ui.drag(await ui.point(0.4), await ui.point(0.5));
  await ui.label('Stream 7').click(CTRL);
  await ui.settle();
  assert.deepEqual(await kinds(), ['api', 'kernel', 'nvtx', 'sync']);
  assert.ok(!(await names()).includes('long'));
});

await scenario('metrics have units and one scale', ['busy.sqlite'], async (ui, page) => {
  assert.match(await text(page, '#labels'), /SM Active\s*%[^]*always 0/);
  assert.doesNotMatch(await text(page, '#labels'), /Pixel/);
  // At its maximum of 10%, the graph is 3 of its 30 pixels high.
  const [x, y] = await ui.point(0.75, 'SM Active');
  assert.equal(await colourAt(page, [x, y + 17]), GROUND);
  assert.notEqual(await colourAt(page, [x, y + 21]), GROUND);
  await ui.tab('GPU metrics');
  assert.match(await text(page, '#content'), /SM Active[^]*7.5%[^]*1 metric always 0$/);
});

await scenario('a stopped server leaves a notice', ['busy.sqlite'], async (ui, page, server) => {
  await server.stop();
  await page.keyboard.press('w');
  await page.mouse.move(...await ui.point(0.5));
  await page.mouse.wheel(0, -900);
  await page.locator('#lost').waitFor();
  assert.match(await text(page, '#notices'), /nspan view has stopped/);
  assert.ok(await page.locator('#toast').isHidden());
  assert.equal(await colourAt(page, await ui.point(0.503, 'Stream 15')), GROUND);
});

await scenario('an empty tab says why', ['queued.sqlite', '--time', '40us/45us', '--gpu', '0'],
  async (ui, page) => {
    await ui.tab('Flame graph');
    assert.match(await text(page, '.why-empty'), /^CPU samples were not captured; profile with/);
    await ui.tab('Longest calls');
    assert.match(await text(page, '.why-empty'), /some without this: 40 µs – 45 µs ×$/);
    await page.locator('.why-empty button').click();
    await ui.settle();
    assert.equal((await shownRows(page, 'name')).length, 7);
  });

await scenario('a capture without GPU work says so', ['ranges.sqlite'], async (ui, page) => {
  assert.match(await text(page, '#notices'), /GPU activity was not captured/);
}, {tab: null});

await scenario('whole graphs are explained',
  [path.join(TRACES, 'jetson', 'trt_image_20260419_005228.nsys-rep'), '-q'], async (ui, page) => {
    assert.match(await text(page, '#notices'), /inside 127 CUDA graph replays were not captured/);
  }, {skip: WITHOUT_TRACES, tab: null});

await scenario('all instances of a real numbered range',
  [path.join(TRACES, 'training-2gpu', 'h100_2gpu_1s.sqlite'), '-q'], async (ui, page) => {
    await page.getByLabel('Search names').fill('aten::einsum, op_id = 321597');
    await page.keyboard.press('Enter');
    await expectSpan(ui, 'einsum');
    await press(ui, 'Take all instances');
    await press(ui, 'Ran during');
    assert.deepEqual((await shownRows(page, 'name', 'count'))
      .find(([name]) => name === 'aten::einsum'), ['aten::einsum', '108']);
    assert.equal((await stateOf(page, 'details')).instances.count, 108);
  }, {skip: WITHOUT_TRACES});
