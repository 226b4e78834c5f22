"use strict";
(() => {
  const byId = (id) => document.getElementById(id);
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const search = byId("search");
  const classFilter = byId("class");
  const failures = all(".failure");
  const containers = [...all(".group"), ...all("section")];
  const texts = new Map();
  let shown = failures;

  // Without the labels, or a search for "message" would match every failure.
  function textOf(failure) {
    if (!texts.has(failure)) {
      const parts = all("summary, dd", failure).map((part) => part.textContent);
      texts.set(failure, parts.join("\n").toLowerCase());
    }
    return texts.get(failure);
  }

  function filter() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const wanted = classFilter.value;
    shown = failures.filter(
      (failure) =>
        (!wanted || failure.dataset.class === wanted) &&
        words.every((word) => textOf(failure).includes(word)),
    );
    const visible = new Set(
      shown.flatMap((failure) => [failure, failure.parentElement, failure.closest("section")]),
    );
    for (const element of [...failures, ...containers]) {
      element.toggleAttribute("hidden", !visible.has(element));
    }
    byId("shown").textContent = `${shown.length} of ${failures.length} shown`;
    byId("nothing").hidden = shown.length > 0;
  }

  function move(step) {
    const at = shown.indexOf(document.activeElement.closest(".failure"));
    shown[at < 0 ? 0 : at + step]?.querySelector("summary").focus();
  }

  function reset() {
    search.value = classFilter.value = "";
    filter();
  }

  const keysInSearch = { Escape: reset, Enter: () => move(1) };
  const keys = { Escape: reset, "/": () => search.focus(), j: () => move(1), k: () => move(-1) };
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    const action = (event.target === search ? keysInSearch : keys)[event.key];
    if (action) {
      event.preventDefault();
      action();
    }
  });
  search.addEventListener("input", filter);
  classFilter.addEventListener("change", filter);
  byId("tools").hidden = false;
  filter();
})();
