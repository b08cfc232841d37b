"use strict";

const byId = (id) => document.getElementById(id);

// A form with its message and its result. Any change to the form clears both, and drops work in progress.
function panel(name, submit) {
  const form = byId(`${name}-form`);
  const parts = { message: byId(`${name}-message`), status: byId(`${name}-status`), result: byId(`${name}-result`) };
  let running = null;
  const clear = () => {
    running?.abort();
    for (const part of Object.values(parts)) part.replaceChildren();
  };
  form.addEventListener("input", clear);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    clear();
    const { signal } = (running = new AbortController());
    parts.status.textContent = "Reading…";
    try {
      parts.result.innerHTML = await submit(form.elements, signal, parts.status);
    } catch (error) {
      if (!signal.aborted) parts.message.textContent = reason(error);
    }
    if (!signal.aborted) parts.status.replaceChildren();
  });
  return form;
}

const reason = (error) => (error instanceof TypeError ? "The server does not answer. Is it still running?" : error.message);

async function checked(request) {
  const response = await request;
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.error ?? `The server failed (status ${response.status}).`);
}

async function* jsonLines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let block = await reader.read(); !block.done; block = await reader.read()) {
    const lines = (unfinished + block.value).split("\n");
    unfinished = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

const textForm = panel("text", async (fields, signal) => {
  if (!fields.text.value.trim()) throw new Error("Paste an article first.");
  const body = JSON.stringify({ text: fields.text.value, about: fields.about?.value.trim() || null });
  return (await checked(fetch("article", { method: "POST", body, signal }))).text();
});

for (const button of document.querySelectorAll("[data-sample]")) {
  button.addEventListener("click", () => {
    textForm.elements.text.value = button.dataset.sample;
    if (textForm.elements.about) textForm.elements.about.value = button.dataset.about;
    textForm.requestSubmit();
  });
}

function offerColumns(select, columns) {
  const chosen = select.value;
  select.replaceChildren(select.options[0], ...columns.filter(Boolean).map((name) => new Option(name, name)));
  select.value = columns.includes(chosen) ? chosen : "";
}

const fileForm = panel("file", async (fields, signal, status) => {
  const [file] = fields.file.files;
  if (!file) throw new Error("Choose a file first.");
  if (file.size > fields.file.dataset.mostBytes) throw new Error(fields.file.dataset.tooLarge);
  const { column, encoding, about } = fields;
  const query = new URLSearchParams({ name: file.name, column: column.value, encoding: encoding.value, about: about?.value ?? "" });
  const response = await checked(fetch(`files?${query}`, { method: "POST", body: file, signal }));
  for await (const step of jsonLines(response)) {
    if (!("done" in step)) offerColumns(column, step.columns);
    if (step.error) throw new Error(step.error);
    if (step.html) return step.html;
    const bar = Object.assign(document.createElement("progress"), { max: step.total || 1, value: step.done });
    if (step.total) status.replaceChildren(bar, ` ${step.done} of ${step.total} rows`);
  }
  throw new Error("The server stopped before the file was finished.");
});

for (const name of ["file", "encoding"]) {
  fileForm.elements[name].addEventListener("input", () => offerColumns(fileForm.elements.column, []));
}

async function toggleArticle(row) {
  const button = row.querySelector("button");
  const article = row.querySelector(".opened");
  const isOpen = button.getAttribute("aria-expanded") === "true";
  button.setAttribute("aria-expanded", !isOpen);
  article.hidden = isOpen;
  if (isOpen) return;
  article.textContent = "Reading…";
  try {
    article.innerHTML = await (await checked(fetch(row.dataset.url))).text();
  } catch (error) {
    article.textContent = reason(error);
  }
}

function sortRows(order) {
  const list = byId("rows");
  const key = (row) => (order === "row" ? +row.dataset.row : row.dataset.polarity ? order * row.dataset.polarity : 2);
  list.append(...[...list.children].sort((one, other) => key(one) - key(other)));
}

byId("file-result").addEventListener("click", ({ target }) => {
  if (target.closest("#rows button")) toggleArticle(target.closest("#rows > li"));
});
byId("file-result").addEventListener("change", ({ target }) => sortRows(target.value));

const tabs = [...document.querySelectorAll("[role=tab]")];
for (const tab of tabs) {
  tab.addEventListener("click", () => {
    for (const other of tabs) {
      other.setAttribute("aria-selected", other === tab);
      byId(other.getAttribute("aria-controls")).hidden = other !== tab;
    }
  });
}
