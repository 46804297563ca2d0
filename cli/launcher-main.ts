import { chunkLoader } from './chunks';

chunkLoader(__dirname).load('./main.js');
