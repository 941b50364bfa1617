// Keeps a status page current. The daemon renders all markup; this swaps in the parts marked `data-live`.
const PERIOD_MS = 5000;
const PATIENCE_MS = 30000;
const UNITS = [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"]];

const one = (selector) => document.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
// Without any user and password that the address bar holds, which fetch refuses.
const here = location.origin + location.pathname;
const served = new Map(all("[data-live]").map((part) => [part.id, part.outerHTML]));
let clockOffset = 0;
let chosenState = "";
let historyOf = null;

function ask(url, method = "GET") {
  return fetch(new URL(url, here), { method, signal: AbortSignal.timeout(PATIENCE_MS) });
}

async function load(url) {
  const answer = await ask(url);
  if (!answer.ok) throw new Error(`HTTP ${answer.status}`);
  return new DOMParser().parseFromString(await answer.text(), "text/html");
}

// Keeps the focus, and how far each table is scrolled.
function replace(old, fresh) {
  const name = (element) => element.getAttribute("href") ?? element.dataset.state ?? element.ariaLabel;
  const twin = (element) => all("a, button, .scroll", fresh).find((other) => name(other) === name(element));
  const focused = old.contains(document.activeElement) && document.activeElement;
  const scrolled = all(".scroll", old).map((table) => [twin(table), table.scrollLeft, table.scrollTop]);
  old.replaceWith(fresh);
  filter();
  for (const [table, left, top] of scrolled) table?.scrollTo(left, top);
  if (focused) twin(focused)?.focus({ preventScroll: true });
}

function swapIn(page) {
  for (const fresh of all("[data-live]", page)) {
    const old = document.getElementById(fresh.id);
    if (!old || served.get(fresh.id) === fresh.outerHTML) continue;
    served.set(fresh.id, fresh.outerHTML);
    replace(old, fresh);
  }
  showTimes();
}

function setClock(page) {
  clockOffset = Date.parse(page.querySelector("[data-now]").dataset.now) - Date.now();
}

function showTimes() {
  for (const time of all("time")) {
    const ahead = (Date.parse(time.dateTime) - Date.now() - clockOffset) / 1000;
    const [size, unit] = UNITS.find(([seconds]) => Math.abs(ahead) >= 2 * seconds) ?? UNITS.at(-1);
    const amount = Math.round(Math.abs(ahead) / size);
    const past = time.parentElement.matches(".awaited") ? "due" : `${amount} ${unit} ago`;
    const text = amount === 0 ? "now" : ahead > 0 ? `in ${amount} ${unit}` : past;
    time.title ||= time.textContent;
    if (time.textContent !== text) time.textContent = text;
  }
}

function filter() {
  if (!one("#search")) return;
  const words = one("#search").value.toLowerCase().split(/\s+/);
  const rows = all("#fleet tbody tr");
  for (const row of rows) {
    const text = [...row.cells].slice(0, 3).map((cell) => cell.textContent).join(" ").toLowerCase();
    const inState = !chosenState || row.dataset.group === chosenState;
    row.hidden = !inState || !words.every((word) => text.includes(word));
  }
  for (const button of all("[data-state]")) button.ariaPressed = button.dataset.state === chosenState;
  const shown = rows.filter((row) => !row.hidden).length;
  const count = shown === rows.length ? "" : `${shown} of ${rows.length} match.`;
  if (one("#matches").textContent !== count) one("#matches").textContent = count;
}

// Apart from the page, since a history can be slow or away. It is read again after each run.
async function refreshHistory() {
  const { history, run } = one("#result")?.dataset ?? {};
  if (!history || historyOf === run) return;
  historyOf = run;
  try {
    swapIn(await load(history));
    if (one("#history .unavailable")) historyOf = null;
  } catch {
    historyOf = null;
  }
}

async function refresh() {
  try {
    const page = await load(here);
    const run = one("#result")?.dataset.run;
    setClock(page);
    document.title = page.title;
    swapIn(page);
    if (one("#check")) one("#check").disabled = page.querySelector("#check").disabled;
    if (run !== one("#result")?.dataset.run) one("#outcome").textContent = "";
    one("#offline").hidden = true;
    refreshHistory();
  } catch (failure) {
    one("#offline").textContent = `This page is out of date: driftd does not serve it now (${failure.message}).`;
    one("#offline").hidden = false;
  }
}

async function checkNow() {
  try {
    const answer = await ask(one("#check").dataset.url, "POST");
    one("#outcome").textContent = answer.ok ? "A check is queued." : (await answer.json()).error;
    setTimeout(refresh, 1000);
  } catch (failure) {
    one("#outcome").textContent = `No check was queued: ${failure.message}`;
  }
}

async function keepCurrent() {
  if (!document.hidden) await refresh();
  setTimeout(keepCurrent, PERIOD_MS);
}

document.addEventListener("click", ({ target }) => {
  const state = target.closest("[data-state]")?.dataset.state;
  if (!state) return;
  chosenState = state === chosenState ? "" : state;
  filter();
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || !one("#search") || event.target === one("#search")) return;
  event.preventDefault();
  one("#search").focus();
});
document.addEventListener("visibilitychange", () => document.hidden || refresh());
one("#search")?.addEventListener("input", filter);
one("#check")?.addEventListener("click", checkNow);

setClock(document);
showTimes();
filter();
refreshHistory();
setInterval(showTimes, 1000);
setTimeout(keepCurrent, PERIOD_MS);
