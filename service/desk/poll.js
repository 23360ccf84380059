/**
 * Calls `work` again and again while the tab is in view, and at once when it comes back.
 * A failure is left for the next turn: the shell says when the server is away.
 * @param {() => Promise<unknown>} work
 * @param {() => number} pauseMs
 * @param {AbortSignal} signal
 */
export function poll(work, pauseMs, signal) {
  let timer = setTimeout(turn, pauseMs());
  async function turn() {
    if (signal.aborted || document.hidden) return;
    await work().catch(() => {});
    clearTimeout(timer);
    timer = setTimeout(turn, pauseMs());
  }
  document.addEventListener("visibilitychange", turn, { signal });
  return turn;
}
