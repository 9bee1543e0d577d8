// A smoke test in Firefox, which Puppeteer can drive as it is shipped, and Playwright cannot.
import assert from 'node:assert/strict';
import test from 'node:test';
import puppeteer from 'puppeteer-core';
import {findBrowser, startServer} from './browser.js';
import {FIXTURES, printedBy} from './scenario.js';

async function pointOf(page, share, label) {
  return page.evaluate((at, wanted) => {
    const canvas = document.getElementById('canvas').getBoundingClientRect();
    const {y} = [...document.querySelectorAll('.label')]
      .find(own => own.innerText.includes(wanted)).getBoundingClientRect();
    return [canvas.x + at * canvas.width, y + 10].map(Math.round);
  }, share, label);
}

/** Presses a button, and reads the clipboard by pasting it as a user would. */
async function copiedBy(page, selector) {
  await page.$eval('#toast', toast => toast.textContent = '');
  await page.click(selector);
  await page.waitForSelector('#toast::-p-text(Copied)');
  await page.evaluate(() => addEventListener('paste', event => {
    event.preventDefault();
    document.body.dataset.pasted = event.clipboardData.getData('text/plain');
  }, {once: true}));
  await page.focus('#search');
  await page.keyboard.down('Control');
  await page.keyboard.press('v');
  await page.keyboard.up('Control');
  const body = await page.waitForSelector('body[data-pasted]');
  return body.evaluate(own => [own.dataset.pasted, delete own.dataset.pasted][0]);
}

await test('selection and the clipboard in Firefox', async context => {
  const server = await startServer(['queued.sqlite'], FIXTURES);
  context.after(async () => assert.deepEqual(await server.stop(), {status: 0, errors: ''}));
  const firefox = await puppeteer.launch({
    browser: 'firefox', executablePath: findBrowser('NSPAN_FIREFOX', ['firefox', 'firefox-esr']),
    defaultViewport: {width: 1280, height: 900}, timeout: 120000,
  });
  context.after(() => firefox.close());
  const page = await firefox.newPage();
  const errors = [];
  page.on('pageerror', error => errors.push(error.message));
  await page.goto(server.address);
  for (const part of ['#timeline', '#loop-label', '#content']) {
    await page.waitForSelector(`${part}[aria-busy=false]`);
  }
  await page.click('#tab-statistics');
  await page.waitForSelector('.figures');
  await page.mouse.move(...await pointOf(page, 0.45, 'Stream 7'));
  await page.mouse.down();
  await page.mouse.move(...await pointOf(page, 0.63, 'Stream 7'), {steps: 4});
  await page.mouse.up();
  await page.waitForSelector('#content[aria-busy=false] .figures [title="4"]');
  await page.waitForSelector('#copy-command:enabled');

  const {active, total} = printedBy(await copiedBy(page, '#copy-command'));
  assert.deepEqual(active.map(({name, count}) => [name, count]), [['sum', 3], ['gemv', 1]]);
  assert.equal(total[0].count, 4);
  assert.match(await copiedBy(page, '.controls > button'),
    /^kind,name,count.*\nkernel,sum,3,9000,/);
  await page.mouse.click(...await pointOf(page, 0.8, 'Stream 7'));
  await page.waitForSelector('#details h2 ::-p-text(MulFunctor)');
  assert.deepEqual(errors, []);
});
