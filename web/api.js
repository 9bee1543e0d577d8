// Requests to the server. The page's own address carries the token, so relative ones do too.
import {state, update} from './state.js';

/** @param {string} name @param {object} request */
export async function post(name, request) {
  const body = JSON.stringify({align: state.align, ...request});
  const response = await fetch(`api/${name}`, {method: 'POST', body}).catch(() => {
    if (!state.isStopped) update({isStopped: true});
    throw new Error('nspan view has stopped');
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** @param {string} name @param {object} request @returns {Promise<any>} */
export async function ask(name, request) {
  return (await post(name, request)).json();
}

/**
 * Makes a function that runs `job` now, or once more when the running one ends. As the job reads
 * the state when it starts, a request that has gone stale meanwhile is never sent.
 * @param {() => Promise<void>} job
 * @param {(error: Error) => void} onError
 */
export function oneAtATime(job, onError) {
  let isRunning = false;
  let isDue = false;
  return async () => {
    isDue = true;
    if (isRunning) return;
    isRunning = true;
    while (isDue) {
      isDue = false;
      await job().catch(onError);
    }
    isRunning = false;
  };
}
