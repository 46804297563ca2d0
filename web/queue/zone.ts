/** The zone in which the browser reads a day or a time that is typed. */
export const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone.replaceAll('_', ' ');
