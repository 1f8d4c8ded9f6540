// Keeps the output on a run's page up to date, and touches nothing else, so a note that is being typed is safe.
const box = document.getElementById("output");
const state = document.getElementById("output-state");
const PAUSES = { running: 400, queued: 1000, needs_human: 2000 };

function say(text) {
  if (state.textContent !== text) state.textContent = text;
}

async function refresh() {
  const selection = getSelection();
  // The box is laid out from its end, so it has a negative scrollTop once someone scrolls back.
  if (box.scrollTop < -20 || (!selection.isCollapsed && box.contains(selection.anchorNode))) {
    return say("It stands still while you scroll back or select.");
  }
  const address = `${box.dataset.from}?version=${box.firstElementChild.dataset.version}`;
  const answer = await fetch(address, { redirect: "manual", signal: AbortSignal.timeout(10_000) });
  if (answer.type === "opaqueredirect") return say("Your session has ended. Sign in again to see more.");
  if (!answer.ok) throw new Error(answer.statusText);
  if (answer.status === 200) box.innerHTML = await answer.text(); // the server's template has escaped it
  say("");
}

for (let pause; (pause = PAUSES[box.firstElementChild.dataset.status]); ) {
  await new Promise((wake) => setTimeout(wake, pause));
  if (!document.hidden) await refresh().catch(() => say("The server is not answering. Trying again."));
}
