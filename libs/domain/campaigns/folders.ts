import { slug } from '../ids';

/** Where a project's copy lies among the others. A name that is no plain folder name is made into one. */
export const folderOfProject = (name: string) =>
  /^[\p{L}\p{N}_][\p{L}\p{N}_. -]*$/u.test(name) ? name : slug(name);

/** No project's folder has an @ in it. */
export const folderOfPreserved = (id: string) => `preserved@${slug(id)}`;
