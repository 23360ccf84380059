// Light or dark: the system's choice, until the reader asks for the other.

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "system";
}

export function switchTheme() {
  if (localStorage.getItem("theme")) {
    localStorage.removeItem("theme");
  } else {
    const isDark = matchMedia("(prefers-color-scheme: dark)").matches;
    localStorage.setItem("theme", isDark ? "light" : "dark");
  }
  applyTheme();
}
