// What search knows of English beyond its stemmer.

/** These make a sentence of a question, and say nothing of its subject. */
export const FILLERS = new Set(
  `a about actually again all already also always am an and any anybody anyone anything anywhere are aren as at be
  because been being but by can cannot could couldn d did didn do does doesn doing don ever for from get gets getting
  got had has hasn have haven having he her here him his how i if in into is isn it its just ll m many may me might much
  must my no not now of often on or our ours please re really s shall she should shouldn so some somebody someone
  something sometimes somewhere still such t than that the their them then there these they this those to too us ve
  very was wasn we were weren what when where whether which who whom whose why will with would wouldn yet you your`.split(
    /\s+/,
  ),
);

/** Forms of one word that have no stem in common. */
const IRREGULAR =
  `begin began begun, break broke broken, bring brought, build built, buy bought, catch caught,
  child children, choose chose chosen choice, come came, decide decision, fall fell fallen, fail failure, find found,
  forget forgot forgotten, freeze froze frozen, give gave given, go went gone, grow grew grown, hang hung,
  hide hid hidden, hold held, index indices, keep kept, know knew known, leave left, lose lost loss, make made,
  mean meant, pay paid, person people, rebuild rebuilt, rewrite rewrote rewritten, run ran, say said, see saw seen,
  sell sold, send sent, show shown, spend spent, steal stole stolen, stick stuck, take took taken, tell told,
  think thought, throw threw thrown, undo undid undone, write wrote written`
    .split(',')
    .map((forms) => forms.trim().split(' '));

const SHORTEST_PART = 2;

/** "Why do we…" asks for a decision, where "why is it…" more often asks about a fault. */
export const asksAboutChoice = (words: readonly string[]) => words.includes('why') && words.includes('we');

/** The other forms of an irregular word, given every spelling that has its stem. */
export const irregularForms = (spellings: readonly string[]) =>
  IRREGULAR.find((forms) => forms.some((form) => spellings.includes(form))) ?? [];

/** Each way to write a word as two, as in "healthcheck" and "health check". */
export const splitsOf = (word: string) =>
  Array.from({ length: Math.max(0, word.length - 2 * SHORTEST_PART + 1) }, (_, place) => [
    word.slice(0, SHORTEST_PART + place),
    word.slice(SHORTEST_PART + place),
  ]);
