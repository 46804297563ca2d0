/** The zone in which the browser reads a day or a time that is typed. Finding it is slow, so it waits until it is shown. */
export const zone = () => Intl.DateTimeFormat().resolvedOptions().timeZone.replaceAll('_', ' ');
