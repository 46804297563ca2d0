import { parseDate } from './dates.js';

const parsed = parseDate('2024-03-09').toISOString();
if (parsed !== '2024-03-09T00:00:00.000Z') {
  console.error(`parseDate('2024-03-09') gave ${parsed}`);
  process.exit(1);
}
console.log('parseDate reads 2024-03-09 correctly');
