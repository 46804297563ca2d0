import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { ignoreSecondClicks } from './api/actions';
import { queries } from './api/calls';
import { forgetOldDrafts } from './api/drafts';
import { followEvents } from './api/live';
import { App } from './shell/app';
import { keepFocus } from './shell/focus';
import { prefetch } from './shell/prefetch';
import './styles/base.css';
import './styles/shell.css';
import './styles/parts.css';
import './styles/evidence.css';

void prefetch(window.location);
const root = document.getElementById('root');
if (root)
  createRoot(root).render(
    <QueryClientProvider client={queries}>
      <App />
    </QueryClientProvider>,
  );
followEvents();
ignoreSecondClicks();
keepFocus();
forgetOldDrafts();
