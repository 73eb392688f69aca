// Keeps the page current by fetching it again and swapping parts. Forms are never swapped.
"use strict";

const REFRESH_MS = 10_000;
const SILENCE_MS = 8_000; // then the verdict goes, though the answer is still waited for
const PATIENCE_MS = 60_000;
const TICK_MS = 500;
const TYPING_PAUSE_MS = 300;
const NO_ANSWER = "The aggregator does not answer.";
const NO_VERDICT = "Status unknown";

let answeredAt = Date.now();
let askedAt = answeredAt;
let isAsking = false;
let selectedAt = 0;

const liveParts = (page = document) => [...page.querySelectorAll("[data-live]")];
const since = (moment) => Math.abs(Date.now() - moment); // the clock may be set back

async function fetchPage(address, signal) {
  const response = await fetch(address, { signal, headers: { Accept: "text/html" } });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (response.status === 401) throw new Error("You are signed out. Reload to sign in.");
  if (!page.getElementById("offline")) throw new Error(NO_ANSWER); // a proxy answered instead
  return page;
}

function swap(part, page) {
  const fresh = page.getElementById(part.id);
  if (!fresh) throw new Error(page.getElementById("problem")?.textContent ?? "Please reload.");
  for (const details of part.querySelectorAll("details[id]")) {
    page.getElementById(details.id)?.toggleAttribute("open", details.open);
  }
  if (fresh.isEqualNode(part)) return;
  const focusable = (element) => [...element.querySelectorAll("a, summary")];
  const focused = focusable(part).indexOf(document.activeElement);
  part.replaceWith(fresh);
  focusable(fresh)[focused]?.focus({ preventScroll: true });
}

// A page that stayed green after the aggregator died would be worse than no page.
function withdrawVerdict() {
  if (!liveParts().length) return;
  document.title = `${NO_VERDICT} · fleetmem`;
  for (const part of liveParts()) {
    part.querySelectorAll(".badge, .strip, .score, [data-verdict]").forEach((it) => it.remove());
  }
  const verdict = document.getElementById("verdict");
  if (!verdict) return;
  verdict.className = "card verdict calm";
  verdict.querySelector("h1").textContent = NO_VERDICT;
  verdict.querySelector(".sign path").setAttribute("d", "M15 24h18");
}

function showTrouble(error) {
  const notice = document.getElementById("offline");
  notice.hidden = !error;
  document.body.classList.toggle("offline", Boolean(error));
  if (!error) {
    answeredAt = Date.now();
    return;
  }
  const cause = error.name === "Error" ? error.message : NO_ANSWER;
  notice.textContent = `${cause} This page is from ${new Date(answeredAt).toLocaleString()}.`;
  withdrawVerdict();
}

function isBeingCopied(part) {
  const isRecent = since(selectedAt) < PATIENCE_MS;
  return isRecent && !getSelection().isCollapsed && getSelection().containsNode(part, true);
}

// With a damaged store, the overview is its verdict alone.
function update(page) {
  const hasOtherParts = liveParts(page).length !== liveParts().length;
  if (hasOtherParts && page.getElementById("verdict")) {
    document.querySelector("main").replaceWith(page.querySelector("main"));
    return;
  }
  const isNews = page.title !== document.title;
  for (const part of liveParts()) if (isNews || !isBeingCopied(part)) swap(part, page);
}

async function refresh() {
  [isAsking, askedAt] = [true, Date.now()];
  const silence = setTimeout(() => showTrouble(new Error(NO_ANSWER)), SILENCE_MS);
  try {
    const page = await fetchPage(location.href, AbortSignal.timeout(PATIENCE_MS));
    update(page);
    if (!document.hidden) document.title = page.title;
    showTrouble(null);
  } catch (error) {
    showTrouble(error);
  } finally {
    clearTimeout(silence);
    isAsking = false;
  }
}

// It goes by the clock, since timers stand still while a tab or its machine sleeps.
function tick() {
  if (document.hidden || !liveParts().length) return;
  if (since(answeredAt) > REFRESH_MS + SILENCE_MS) withdrawVerdict();
  if (!isAsking && since(askedAt) >= REFRESH_MS) refresh();
}

// Out of sight nothing is fetched, so the tab must not go on showing a verdict.
function onVisibilityChange() {
  if (document.hidden && document.getElementById("verdict")) document.title = "Status · fleetmem";
  askedAt = 0;
  tick();
}

function onReturn(event) {
  if (!event.persisted) return;
  withdrawVerdict();
  onVisibilityChange();
}

function answerAsTyped(form) {
  let pause, asking;
  async function ask() {
    asking?.abort();
    asking = new AbortController();
    const address = `${form.action}?${new URLSearchParams(new FormData(form))}`;
    try {
      const page = await fetchPage(address, asking.signal);
      swap(document.getElementById("results"), page);
      history.replaceState(null, "", address);
      document.title = page.title;
      showTrouble(null);
    } catch (error) {
      if (error.name !== "AbortError") showTrouble(error);
    }
  }
  form.addEventListener("input", () => {
    clearTimeout(pause);
    pause = setTimeout(ask, TYPING_PAUSE_MS);
  });
}

// `autofocus` would scroll to the top, also after Back.
document.querySelector("[data-focus]")?.focus({ preventScroll: true });
document.querySelectorAll("form[data-instant]").forEach(answerAsTyped);
document.addEventListener("visibilitychange", onVisibilityChange);
window.addEventListener("pageshow", onReturn);
document.addEventListener("selectionchange", () => (selectedAt = Date.now()));
setInterval(tick, TICK_MS);
if (document.hidden) onVisibilityChange();
