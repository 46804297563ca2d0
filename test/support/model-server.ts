import { LLMock } from '@copilotkit/aimock';
import { atEnd } from './scratch';

export interface ModelRequest {
  /** The whole request, as JSON. */
  text: string;
  isReview: boolean;
  /** The model's tool call has been answered. */
  afterTool: boolean;
}

type Reply =
  | { content: string }
  | { toolCalls: { name: string; arguments: string }[] }
  | { error: { message: string; type: string }; status: number; retryAfter?: number };

const USAGE = { input_tokens: 1000, output_tokens: 100, prompt_tokens: 1000, completion_tokens: 100 };

/** A scripted model on loopback, which speaks the protocols of all three agent CLIs. */
export async function startModelServer(script: (request: ModelRequest) => Reply | Promise<Reply>) {
  const requests: ModelRequest[] = [];
  const mock = new LLMock({ port: 0, host: '127.0.0.1' });
  mock.on({ predicate: () => true }, async (body) => {
    const text = JSON.stringify(body);
    const request = {
      text,
      isReview: text.includes('You are reviewing a change'),
      afterTool: body.messages.some(({ role }) => role === 'tool'),
    };
    requests.push(request);
    const reply = await script(request);
    return 'error' in reply ? reply : { ...reply, usage: USAGE };
  });
  const url = await mock.start();
  atEnd(() => mock.stop());
  return { url, requests };
}
