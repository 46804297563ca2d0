export const HOW_TO_ADD_A_CHECK =
  'commit a .foundry/project.json such as {"checks":[{"name":"test","command":"npm test"}]}';
