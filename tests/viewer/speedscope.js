// Imports each file that is named into speedscope, and saves what it understood as FILE.read.
import path from 'node:path';
import {pathToFileURL} from 'node:url';
import {ROOT, launchBrowser} from './browser.js';

const browser = await launchBrowser();
try {
  const page = await browser.newPage({viewport: {width: 700, height: 200}, offline: true});
  const start = pathToFileURL(path.join(ROOT, 'node_modules/speedscope/dist/release/index.html'));
  await page.goto(start.href);
  for (const file of process.argv.slice(2)) {
    const chooser = page.waitForEvent('filechooser');
    await page.getByText('Import').first().dispatchEvent('click');
    await (await chooser).setFiles(file);
    await page.waitForFunction(name => document.title.includes(name), path.basename(file));
    const download = page.waitForEvent('download');
    await page.getByText('Export').dispatchEvent('click');
    await (await download).saveAs(file + '.read');
  }
} finally {
  await browser.close();
}
