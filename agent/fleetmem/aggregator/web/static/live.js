// Keeps the page current by fetching it again and swapping parts. Forms are never swapped.
"use strict";

const REFRESH_MS = 10_000;
const PATIENCE_MS = 60_000;
const TYPING_PAUSE_MS = 300;

let answeredAt = new Date();
let selectedAt = 0;

async function fetchPage(address, signal) {
  const response = await fetch(address, { signal, headers: { Accept: "text/html" } });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (response.status === 401) throw new Error("You are signed out. Reload to sign in.");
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
function showTrouble(error) {
  const notice = document.getElementById("offline");
  notice.hidden = !error;
  document.body.classList.toggle("offline", Boolean(error));
  if (!error) {
    answeredAt = new Date();
    return;
  }
  const cause = error.name === "Error" ? error.message : "The aggregator does not answer.";
  notice.textContent = `${cause} This page is from ${answeredAt.toLocaleString()}.`;
  document.title = "Out of date · fleetmem";
}

function isBeingCopied(part) {
  const isRecent = Date.now() - selectedAt < PATIENCE_MS;
  return isRecent && !getSelection().isCollapsed && getSelection().containsNode(part, true);
}

async function refresh() {
  const parts = () => [...document.querySelectorAll("[data-live]")];
  if (document.hidden || !parts().length) return;
  try {
    const page = await fetchPage(location.href, AbortSignal.timeout(PATIENCE_MS));
    for (const part of parts()) if (!isBeingCopied(part)) swap(part, page);
    document.title = page.title;
    showTrouble(null);
  } catch (error) {
    showTrouble(error);
  }
}

async function keepRefreshing() {
  for (;;) {
    await new Promise((resume) => setTimeout(resume, REFRESH_MS));
    await refresh();
  }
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

document.querySelectorAll("form[data-instant]").forEach(answerAsTyped);
document.addEventListener("visibilitychange", refresh);
document.addEventListener("selectionchange", () => (selectedAt = Date.now()));
keepRefreshing();
