// Loaded before the page is drawn, so that a chosen theme never flashes. Every page reads without it.
"use strict";

const root = document.documentElement;
root.classList.add("js");

// Touching localStorage throws where a browser blocks storage. The theme then lasts for one page.
function withStorage(action) {
  try {
    return action(localStorage);
  } catch {
    return null;
  }
}

const savedTheme = withStorage((storage) => storage.getItem("hbench-theme"));
if (savedTheme) root.dataset.theme = savedTheme;

const isDark = () =>
  root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;

// A page's view lives in its address. `restore` is called with it now, and whenever Back or Forward changes it.
function followAddress(restore) {
  const read = () => restore(new URLSearchParams(location.search));
  addEventListener("popstate", read);
  read();
}

// Empty values are left out, so that the default view has the plain address.
function writeAddress(values, hash = "") {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value)).toString();
  history.replaceState(null, "", location.pathname + (query && `?${query}`) + hash);
}

// Says what an address asked for and the page lacks. With nothing, the notice goes away.
function reportLacking(lacking, remedy) {
  const notice = document.getElementById("astray");
  notice.hidden = !lacking.length;
  notice.textContent = `This page has no ${lacking.map(([what, name]) => `${what} “${name}”`).join(" and no ")}. ${remedy}`;
}

function offerCopy(button) {
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(button.parentElement.querySelector("pre").textContent);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
}

addEventListener("DOMContentLoaded", () => {
  const toggle = document.querySelector(".theme");
  toggle.setAttribute("aria-pressed", isDark());
  toggle.addEventListener("click", () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    toggle.setAttribute("aria-pressed", isDark());
    withStorage((storage) => storage.setItem("hbench-theme", root.dataset.theme));
  });
  document.querySelectorAll(".copy").forEach(offerCopy);
});
