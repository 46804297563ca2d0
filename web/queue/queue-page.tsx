import { Columns, Page } from '../parts/layout';
import { Lanes, Workers } from './fleet';
import { NewTask } from './new-task';
import { WorkList } from './work-list';
import './queue.css';

export const QueuePage = () => (
  <Page title="Queue">
    <Columns
      aside={
        <>
          <Lanes />
          <Workers />
        </>
      }
    >
      <NewTask />
      <WorkList />
    </Columns>
  </Page>
);
