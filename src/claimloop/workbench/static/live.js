// Forms that go once, and parts of a page that follow the study without a reload.
const POLL_MS = 1500;
let sent = false;

addEventListener("submit", (event) => {
  if (!event.target.matches("[data-once]")) return;
  if (sent) return event.preventDefault();
  sent = true;
  event.submitter?.classList.add("pressed");
  setTimeout(() => (sent = false), 3000); // in case the page stays, because loading was stopped
});
addEventListener("pageshow", (event) => event.persisted && location.reload());
document.querySelector("[data-back]")?.addEventListener("click", () => history.back());

async function fetched(url) {
  const response = await fetch(url);
  return [response.status, new DOMParser().parseFromString(await response.text(), "text/html")];
}

function swap(page, selector) {
  const focused = document.activeElement.id;
  for (const old of document.querySelectorAll(selector)) {
    const fresh = page.getElementById(old.id);
    if (fresh && !fresh.isEqualNode(old)) old.replaceWith(fresh);
  }
  if (focused && document.activeElement.id !== focused) {
    document.getElementById(focused)?.focus({ preventScroll: true });
  }
}

async function follow() {
  if (document.getElementById("waiting")) {
    const [status, page] = await fetched(location.href);
    return status === 202 ? swap(page, "#activity, [data-live]") : location.reload();
  }
  if (document.hidden) return;
  const version = (page) => page.getElementById("activity")?.dataset.version;
  const [, activity] = await fetched("/activity");
  if (version(activity) !== version(document) && document.querySelector("[data-live]")) {
    const [status, page] = await fetched(location.href);
    if (status === 202) return; // the version stays old, so the next poll asks again
    swap(page, "[data-live]");
  }
  swap(activity, "#activity");
}

function showClosed() {
  const strip = Object.assign(document.createElement("div"), {
    className: "strip bad",
    role: "alert",
    textContent: "The workbench does not answer. Your answers are saved; open it again to go on.",
  });
  document.getElementById("activity").replaceChildren(strip);
}

function poll() {
  const pause = document.getElementById("waiting") ? 300 : POLL_MS;
  setTimeout(() => follow().catch(() => sent || showClosed()).finally(poll), pause);
}
poll();
