import { BUILDERS } from './builders';
import { PREPARERS } from './preparers';
import { REVIEWERS } from './reviewers';
import type { Role } from './role';

export const DEFAULT_ROLES: readonly Role[] = [...PREPARERS, ...BUILDERS, ...REVIEWERS];
