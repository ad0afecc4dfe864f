import { createStore } from './store.js';

const KEY = 'spanledger.theme';
const systemDark = matchMedia('(prefers-color-scheme: dark)');
const theme = createStore('light');

function apply() {
  const name = localStorage.getItem(KEY) ?? (systemDark.matches ? 'dark' : 'light');
  document.documentElement.dataset.theme = name;
  theme.set(name);
}

export function toggleTheme() {
  localStorage.setItem(KEY, theme.get() === 'dark' ? 'light' : 'dark');
  apply();
}

export const useTheme = theme.use;

systemDark.addEventListener('change', apply);
apply();
