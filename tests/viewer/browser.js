// Starts `nspan view` and Chromium, and drives the page as a user would.
import {spawn} from 'node:child_process';
import {once} from 'node:events';
import {existsSync} from 'node:fs';
import path from 'node:path';
import {createInterface} from 'node:readline';
import {fileURLToPath} from 'node:url';
import {chromium} from 'playwright-core';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const BUILD = path.resolve(process.env.NSPAN_BUILD ?? path.join(ROOT, 'build'));

/** The program that the variable names, or the first of the names that is on PATH. */
export function findBrowser(variable, names) {
  const found = process.env[variable] ?? process.env.PATH.split(path.delimiter)
    .flatMap(folder => names.map(name => path.join(folder, name))).find(existsSync);
  if (!found) throw new Error(`no ${names[0]} is on PATH; install it or set ${variable}`);
  return found;
}

export function launchBrowser() {
  const executablePath =
    findBrowser('NSPAN_CHROMIUM', ['chromium', 'chromium-browser', 'google-chrome']);
  return chromium.launch({executablePath, args: ['--disable-gpu', '--disable-quic']});
}

/** `stop` resolves to the exit status and what was written to stderr. */
export async function startServer(words, cwd) {
  const server = spawn(path.join(BUILD, 'nspan'), ['view', '--no-open', ...words], {cwd});
  const closed = once(server, 'close');
  let errors = '';
  server.stderr.on('data', text => errors += text);
  const [address] = await Promise.race([
    once(createInterface(server.stdout), 'line'),
    closed.then(() => [null]),
  ]);
  if (!address) throw new Error(`nspan view failed: ${errors}`);
  const stop = async () => {
    server.kill('SIGTERM');
    return {status: (await closed)[0], errors};
  };
  return {address, stop};
}

export class Viewer {
  /** Collects the page's errors, which include breaches of its content security policy. */
  static async create(browser, options = {}) {
    const context = await browser.newContext({
      viewport: {width: 1400, height: 1000},
      permissions: ['clipboard-read', 'clipboard-write'],
      ...options,
    });
    const viewer = Object.assign(new Viewer(), {page: await context.newPage(), errors: []});
    viewer.page.on('pageerror', error => viewer.errors.push(error.stack));
    viewer.page.on('console', message => {
      // Refused requests are shown on the page, and the last page may outlive its server.
      if (message.type() === 'error' && !/status of 400|net::ERR_/.test(message.text())) {
        viewer.errors.push(message.text());
      }
    });
    return viewer;
  }

  async open(address) {
    await this.page.goto(address);
    await this.settle();
  }

  /** Waits until all parts of the page show the current state. */
  async settle() {
    await this.page.locator('#timeline[aria-busy=false]').waitFor({state: 'attached'});
    await this.page.locator('#notices[aria-busy=false]').waitFor({state: 'attached'});
    await this.page.locator('#name[aria-busy=true]').waitFor({state: 'detached'});
    await this.page.locator('#launch[aria-busy=true]').waitFor({state: 'detached'});
    await this.page.locator('#content[aria-busy=false]').waitFor({state: 'attached'});
    await this.page.locator('#loop-label[aria-busy=false]').waitFor({state: 'attached'});
    await this.page.locator('#timeline[aria-busy=false]').waitFor({state: 'attached'});
    await this.page.locator('#canvas[aria-busy=false]').waitFor({state: 'attached'});
    await this.page.locator('#path-label[aria-busy=true]:visible')
      .waitFor({state: 'detached'});
    await this.page.locator('#details[aria-busy=true]:visible').waitFor({state: 'detached'});
  }

  label(text, index = 0) {
    return this.page.locator('#labels .label', {hasText: text}).nth(index);
  }

  /** The point at `share` of the width, in a lane of the row with that label or on the ruler. */
  async point(share, label = null, index = 0, lane = 0) {
    const canvas = await this.page.locator('#canvas').boundingBox();
    const top = label ? (await this.label(label, index).boundingBox()).y : canvas.y;
    return [canvas.x + share * canvas.width, top + 10 + 17 * lane];
  }

  async drag(from, to, whileHeld = async () => {}) {
    await this.page.mouse.move(...from);
    await this.page.mouse.down();
    await this.page.mouse.move(...to, {steps: 4});
    await whileHeld();
    await this.page.mouse.up();
    await this.settle();
  }

  async tab(name) {
    await this.page.getByRole('tab', {name}).click();
    await this.settle();
  }

  /** Presses a button and returns what it put on the clipboard. */
  async copied(name) {
    await this.page.evaluate(() => document.getElementById('toast').textContent = '');
    await this.page.getByRole('button', {name}).first().click();
    await this.page.locator('#toast', {hasText: 'Copied'}).waitFor();
    return this.page.evaluate(() => navigator.clipboard.readText());
  }
}
