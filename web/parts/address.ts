/** The name in an address such as /campaigns/<name>/edit. It may hold a slash or a percent sign, so it is read as it stands. */
export function nameInAddress(): string {
  try {
    return decodeURIComponent(window.location.pathname.split('/')[2] ?? '');
  } catch {
    return '';
  }
}
