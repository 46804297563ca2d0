/** The main pages, each with the key that leads to it after `g`. */
export const PAGES = [
  { path: '/', title: 'Inbox', key: 'i' },
  { path: '/queue', title: 'Queue', key: 'q' },
  { path: '/campaigns', title: 'Campaigns', key: 'c' },
  { path: '/projects', title: 'Projects', key: 'p' },
  { path: '/sentinels', title: 'Sentinels', key: 's' },
  { path: '/spend', title: 'Spend', key: 'd' },
  { path: '/memory', title: 'Memory', key: 'm' },
];
