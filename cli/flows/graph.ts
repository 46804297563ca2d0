import { countOption, defineCommand, listOption, requiredWord, WAIT_OPTION } from '../command';
import { table } from '../output/table';
import { showPlain } from '../output/terminal';
import { PROJECT_OPTION, workspaceOf } from '../scoped/open';
import { submitAndFollow } from './submitting';

const reading = () => import('#operations/graph/reading');
const TYPE = requiredWord('An entity type');

const entityTable = (entities: readonly { type: string; name: string; value: string }[]) =>
  table(entities.map(({ type, name, value }) => [type, name, value])) || 'No entities.';

export const graphCommand = defineCommand({
  command: 'graph',
  describe: "Read and refresh the flows' entities and edges",
  builder: (yargs) =>
    yargs
      .option('project', PROJECT_OPTION)
      .command(
        'list <type>',
        "List a type's entities",
        (yargs) => yargs.positional('type', TYPE).example('foundry graph list module', ''),
        async (args) => {
          const entities = await (await reading()).listEntities(await workspaceOf(args), args.type);
          showPlain(args, entities, entityTable(entities));
        },
      )
      .command(
        'neighbours <type> <name>',
        'Show the edges around an entity',
        (yargs) =>
          yargs
            .positional('type', TYPE)
            .positional('name', requiredWord("The entity's name"))
            .options({
              depth: countOption('--depth', 'How many steps (else 1)', 10),
              edge: listOption('Only this edge type'),
              mermaid: { type: 'boolean', describe: 'As a Mermaid chart' },
            })
            .example('foundry graph neighbours module src/app.ts --depth 2 --mermaid', ''),
        async (args) => {
          const found = await (await reading()).neighbours(
            await workspaceOf(args),
            args,
            args.depth,
            args.edge,
          );
          if (found.entities.length + found.edges.length === 0)
            return showPlain(args, found, `The graph has no ${args.type} "${args.name}".`);
          const { graphChart } = await import('#domain/flows/mermaid');
          const edges =
            table(found.edges.map(({ from_name, edge_type, to_name }) => [from_name, edge_type, to_name])) ||
            'No edges.';
          showPlain(
            args,
            found,
            args.mermaid
              ? graphChart(`${args.type}: ${args.name}`, found.edges)
              : `${entityTable(found.entities)}\n\n${edges}`,
          );
        },
      )
      .command(
        'query <sql>',
        'Run a SELECT over ent_<type> and edge_<type>',
        (yargs) =>
          yargs
            .positional('sql', requiredWord('SQLite'))
            .example('foundry graph query "SELECT to_name, count(*) FROM edge_imports GROUP BY 1"', ''),
        async (args) => {
          const answer = await (await reading()).queryGraph(await workspaceOf(args), args.sql);
          showPlain(
            args,
            answer,
            table(
              answer.rows.map((row) => row.map(String)),
              answer.headers,
            ) + (answer.truncated ? '\nThere are more rows.' : ''),
          );
        },
      )
      .command(
        'search <text>',
        'Find the nearest entities',
        (yargs) =>
          yargs
            .positional('text', requiredWord('What to look for'))
            .option('limit', countOption('--limit', 'The most hits (else 5)', 100))
            .example('foundry graph search "date parsing"', ''),
        async (args) => {
          const found = await (await reading()).searchGraph(await workspaceOf(args), args.text, args.limit);
          showPlain(args, found, [entityTable(found.results), found.note].filter(Boolean).join('\n'));
        },
      )
      .command(
        'accept',
        'Take type files that you wrote by hand into the schema',
        (yargs) => yargs.example('foundry graph accept', ''),
        async (args) =>
          showPlain(
            args,
            await (await import('#operations/graph/settings')).acceptTypes((await workspaceOf(args)).root),
            'The schema matches the type files.',
          ),
      )
      .command(
        'refresh [extractors..]',
        'Have a worker run the extractors, and land their rows',
        (yargs) =>
          yargs
            .positional('extractors', { type: 'string', array: true, describe: 'Else all' })
            .option('wait', WAIT_OPTION)
            .example('foundry graph refresh', ''),
        (args) =>
          submitAndFollow(args, {
            prompt: 'Refresh the graph',
            graph_refresh: { extractors: args.extractors },
          }),
      )
      .demandCommand(1, 'name a graph command'),
  handler: () => {},
});
