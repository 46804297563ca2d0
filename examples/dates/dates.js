/** Reads YYYY-MM-DD as midnight UTC. */
export function parseDate(text) {
  const [year, month, day] = text.split('-');
  return new Date(Date.UTC(Number(year), Number(month), Number(day)));
}
