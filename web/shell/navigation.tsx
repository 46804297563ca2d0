import { useEffect, useLayoutEffect, useState } from 'react';
import { Link, useLocation } from 'wouter';
import { connection } from '../api/live';
import mark from '../mark.svg';
import { PAGES } from './pages';
import { showShortcuts } from './shortcuts';

const THEMES = ['auto', 'light', 'dark'];
const CONNECTION = { connecting: 'Connecting', live: 'Live', lost: 'Reconnecting' };

function ThemeButton() {
  const [theme, setTheme] = useState(() => localStorage.getItem('theme') ?? 'auto');
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
    localStorage.setItem('theme', theme);
  }, [theme]);
  const next = THEMES[(THEMES.indexOf(theme) + 1) % THEMES.length] ?? 'auto';
  return (
    <button type="button" className="quiet" onClick={() => setTheme(next)}>
      Theme: {theme}
    </button>
  );
}

export function Navigation() {
  const [location] = useLocation();
  const state = connection.useValue();
  // On a phone the links are one row, which may be wider than the screen.
  useEffect(() => {
    document.querySelector('.side [aria-current]')?.scrollIntoView({ block: 'nearest', inline: 'center' });
  }, [location.split('/')[1]]);
  const isHere = (path: string) => location === path || location.startsWith(`${path}/`);
  return (
    <header className="side">
      <div className="brand">
        <img src={mark} alt="" width="24" height="24" />
        Foundry
        <span className={`connection ${state}`}>{CONNECTION[state]}</span>
      </div>
      <nav aria-label="Pages">
        {PAGES.map(({ path, title }) => (
          <Link key={path} href={path} aria-current={isHere(path) ? 'page' : undefined}>
            {title}
          </Link>
        ))}
        <a href="/queues">Bull Board</a>
      </nav>
      <div className="preferences">
        <ThemeButton />
        <button type="button" className="quiet keys" onClick={showShortcuts}>
          Keyboard
        </button>
      </div>
    </header>
  );
}
