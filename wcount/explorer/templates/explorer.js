// Send the text and the choices to the server, and show the stages that it returns.

const form = document.querySelector("#input");
const textArea = form.querySelector("textarea");
const filePicker = form.querySelector("[type=file]");
const problem = form.querySelector("#problem");
let latestRun = 0;

async function run(file) {
  const thisRun = ++latestRun;
  stages.setAttribute("aria-busy", true);
  const { text, html, error } = await request(file ?? new Blob([textArea.value]));
  if (thisRun !== latestRun) return;
  problem.hidden = !error;
  if (error) {
    problem.textContent = file ? `${file.name}: ${error}` : error;
    problem.scrollIntoView({ block: "nearest" });
  } else {
    if (file) textArea.value = text;
    stages.innerHTML = html;
    showResults();
    followAgain();
  }
  stages.setAttribute("aria-busy", false);
}

async function request(blob) {
  if (blob.size > Number(form.dataset.largest)) return { error: form.dataset.tooLarge };
  const body = await blob.arrayBuffer().catch(() => null);
  if (!body) return { error: "This cannot be read as a file." };
  try {
    const query = new URLSearchParams(new FormData(form));
    const response = await fetch(`run?${query}`, { method: "POST", body });
    return response.ok ? await response.json() : { error: await response.text() };
  } catch {
    return { error: "The server does not answer. Is wcount serve still running?" };
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  run();
});
for (const select of form.querySelectorAll("select")) select.addEventListener("change", () => run());
textArea.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run();
});
form.querySelector("#choose").addEventListener("click", () => filePicker.click());
filePicker.addEventListener("change", () => {
  if (filePicker.files.length) run(filePicker.files[0]);
  filePicker.value = "";
});

for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("dropping", name === "dragover");
    if (name !== "drop") return;
    const [file, ...others] = event.dataTransfer.files;
    if (others.length) {
      problem.textContent = "Drop one file at a time.";
      problem.hidden = false;
    } else {
      run(file);
    }
  });
}
