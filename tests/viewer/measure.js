// For bench/viewer.py. Prints the best time from starting nspan to the drawn timeline, in a browser
// that is already running, the best time of `nspan summary` in turns with that, and the page's
// memory after a tour of the zooms.
//
//     node measure.js TRACE ROUNDS
import {execFileSync} from 'node:child_process';
import path from 'node:path';
import {BUILD, Viewer, launchBrowser, startServer} from './browser.js';

async function tour(viewer) {
  await viewer.page.mouse.move(...await viewer.point(0.4));
  for (const direction of [...Array(12).fill(-1), ...Array(12).fill(1)]) {
    await viewer.page.mouse.wheel(0, 400 * direction);
    await viewer.settle();
  }
  await viewer.drag(await viewer.point(0.1), await viewer.point(0.9));
  const session = await viewer.page.context().newCDPSession(viewer.page);
  await session.send('HeapProfiler.collectGarbage');
  await session.send('HeapProfiler.collectGarbage');
  const {usedSize, backingStorageSize = 0} = await session.send('Runtime.getHeapUsage');
  return usedSize + backingStorageSize;
}

const [trace, rounds] = process.argv.slice(2);
const browser = await launchBrowser();
const best = {seconds: Infinity, summary: Infinity, bytes: 0};
try {
  for (let round = 0; round < Number(rounds); round++) {
    const viewer = await Viewer.create(browser);
    let began = performance.now();
    execFileSync(path.join(BUILD, 'nspan'), ['summary', '--quiet', trace]);
    best.summary = Math.min(best.summary, (performance.now() - began) / 1000);
    began = performance.now();
    const server = await startServer([trace]);
    try {
      await viewer.page.goto(server.address);
      await viewer.page.waitForFunction(() =>
        document.getElementById('timeline').ariaBusy === 'false');
      best.seconds = Math.min(best.seconds, (performance.now() - began) / 1000);
      best.bytes ||= await tour(viewer);
    } finally {
      await viewer.page.context().close();
      await server.stop();
    }
  }
} finally {
  await browser.close();
}
console.log(JSON.stringify(best));
