// Preloaded into a service, whose time of day then stands at whatever the file CLOCK_FILE says.
const { readFileSync } = require('node:fs');

Date.now = () => Number(readFileSync(process.env.CLOCK_FILE, 'utf8'));
