/** A record's kind, its statement, and then its rationale, corrected rule or impact. */
export type Written = [kind: 'decision' | 'trap' | 'loop' | 'finding' | 'note', text: string, more?: string];

interface Topic {
  /** What the generated records of this topic speak of, in the words of the written ones. */
  things: string[];
  records: Record<string, Written>;
}

/** The memory of an online shop. A model wrote it. */
export const TOPICS: Topic[] = [
  {
    things: [
      'JWT validation',
      'the session cookie',
      'refresh tokens',
      'the login form',
      'password reset links',
      'the signing key',
    ],
    records: {
      jwt: [
        'decision',
        'Use JWT over session cookies for the public API',
        'The mobile app has no cookie jar, and stateless auth needs no shared session store',
      ],
      storage: [
        'trap',
        'Keep refresh tokens in localStorage',
        'Any injected script can read them. Put them in an HttpOnly cookie with SameSite=Strict',
      ],
      reset: ['loop', 'Password reset links never expire; give them a lifetime of one hour'],
      skew: [
        'finding',
        'Token validation allows no clock skew',
        'Customers are logged out when an API node runs a few seconds ahead',
      ],
      hash: ['decision', 'Hash passwords with argon2id', 'bcrypt truncates input at 72 bytes'],
    },
  },
  {
    things: [
      'the rate limiter',
      'the 429 response',
      'API key quotas',
      'the public API',
      'the partner endpoints',
      'request throttling',
    ],
    records: {
      limiting: ['loop', 'Rate limiting not yet implemented on the login endpoint'],
      bucket: [
        'decision',
        'Throttle partners with a token bucket per API key, kept in Redis',
        'Fixed windows let a burst through twice at the boundary',
      ],
      address: [
        'trap',
        'Identify anonymous clients by the socket address',
        'Behind the load balancer everyone shares one address. Read the last hop of X-Forwarded-For',
      ],
      cursor: [
        'decision',
        'List endpoints paginate with opaque cursors',
        'Offsets skip rows when orders arrive between two pages',
      ],
      version: ['note', 'Version 1 of the public API is switched off on 30 June; two partners still call it'],
    },
  },
  {
    things: [
      'the Stripe webhook',
      'partial refunds',
      'card payments',
      'the charge job',
      'idempotency keys',
      'the PayPal button',
    ],
    records: {
      twice: [
        'trap',
        'Retry a failed charge with a fresh request',
        'Customers were billed twice after a timeout. Reuse the idempotency key of the first attempt',
      ],
      order: [
        'finding',
        'Stripe webhooks can arrive out of order',
        'A refund event may be handled before its payment exists',
      ],
      refund: ['loop', 'Partial refunds do not return the shipping fee proportionally'],
      paypal: [
        'decision',
        'Postpone PayPal until the second quarter',
        'Under 3% of surveyed buyers asked for it',
      ],
      secure: [
        'finding',
        '3-D Secure challenges are not covered by any test',
        'A broken redirect would go unnoticed until European cards fail',
      ],
    },
  },
  {
    things: [
      'invoice totals',
      'the VAT calculation',
      'price rounding',
      'currency conversion',
      'the invoice PDF',
      'discount codes',
    ],
    records: {
      cents: [
        'decision',
        'Store all amounts of money as integer cents',
        'Floating point sums drifted by a cent on large orders',
      ],
      vat: [
        'trap',
        'Round VAT on each line and add the lines up',
        'The tax office wants it rounded once, on the total for each rate',
      ],
      numbers: [
        'decision',
        'Invoice numbers come from a locked counter row, not a sequence',
        'The law forbids gaps, and a sequence skips values on rollback',
      ],
      yen: [
        'finding',
        'The formatter assumes two decimals for every currency',
        'Prices in yen show a hundred times too small',
      ],
      stack: ['loop', 'Two discount codes can be stacked to make the total negative'],
    },
  },
  {
    things: [
      'the Postgres pool',
      'schema migrations',
      'the orders table',
      'the read replica',
      'slow queries',
      'the customer index',
    ],
    records: {
      postgres: [
        'decision',
        'PostgreSQL is the primary database, rather than MongoDB',
        'Orders and stock need transactions across tables',
      ],
      lock: [
        'trap',
        'Create indexes inside the ordinary migration transaction',
        'It locked the orders table for eleven minutes. Use CREATE INDEX CONCURRENTLY',
      ],
      lag: [
        'finding',
        'The read replica lags by up to five seconds',
        'A customer may not see the order that they just placed',
      ],
      pool: [
        'decision',
        'Cap each process at ten connections, behind PgBouncer',
        'The server ran out of connections when workers scaled up',
      ],
      archive: ['loop', 'Archive orders older than seven years to cold storage'],
    },
  },
  {
    things: [
      'the product cache',
      'Redis eviction',
      'cache invalidation',
      'the CDN headers',
      'category pages',
      'cached prices',
    ],
    records: {
      stale: [
        'trap',
        'Cache product prices for an hour',
        'Shoppers saw stale prices during the sale. Invalidate on every price change',
      ],
      stampede: [
        'finding',
        'All category keys expire at the same moment',
        'The stampede of rebuilds saturates the database each midnight',
      ],
      evict: [
        'decision',
        'Run two Redis instances: one that evicts for caching, one that never does for queues',
        'Jobs vanished under memory pressure',
      ],
      vary: [
        'trap',
        'Let the CDN cache every GET response',
        'One customer was shown the account page of another. Send Cache-Control: private when signed in',
      ],
      warm: ['loop', 'Warm the cache after a release, before traffic is switched over'],
    },
  },
  {
    things: [
      'the guest cart',
      'the checkout page',
      'stock reservations',
      'abandoned carts',
      'the address form',
      'inventory counts',
    ],
    records: {
      merge: [
        'decision',
        'When a guest signs in, merge the two carts and keep the larger quantity',
        'Replacing the saved cart lost items',
      ],
      oversell: [
        'trap',
        'Read the stock, and then decrement it in a second statement',
        'We oversold the last unit. Use one conditional UPDATE',
      ],
      reserve: ['decision', 'Reserve inventory for fifteen minutes once checkout begins'],
      abandoned: ['loop', 'Abandoned carts are never deleted, and the table has 40 million rows'],
      postcode: [
        'finding',
        'The address form requires a postcode',
        'Buyers in Hong Kong and the Emirates cannot finish checkout',
      ],
    },
  },
  {
    things: [
      'the deploy script',
      'the Docker image',
      'the staging environment',
      'rollbacks',
      'feature flags',
      'the health check',
    ],
    records: {
      green: [
        'decision',
        'Deploy blue-green, and keep the old fleet for thirty minutes',
        'Rolling back is then a switch at the load balancer',
      ],
      alpine: [
        'trap',
        'Base the Docker image on Alpine',
        'sharp crashes against musl. Use the slim Debian image',
      ],
      staging: ['note', 'The staging database is wiped and reseeded every Monday at 06:00'],
      flags: ['loop', 'Remove the feature flags that have been fully on for more than a month'],
      health: [
        'finding',
        'The health check answers 200 without touching the database',
        'Broken pods keep receiving traffic',
      ],
    },
  },
  {
    things: [
      'the checkout test',
      'the CI pipeline',
      'Playwright tests',
      'test fixtures',
      'the coverage report',
      'snapshot tests',
    ],
    records: {
      flaky: [
        'finding',
        'The checkout browser test fails about one run in ten',
        'It clicks Pay before the iframe has loaded, and people rerun the pipeline without looking',
      ],
      mocks: [
        'trap',
        'Mock the database in repository tests',
        'The mocks hid a broken join. Run against a real Postgres in a container',
      ],
      playwright: ['decision', 'Replace Cypress with Playwright', 'We need several tabs and WebKit'],
      shard: ['loop', 'CI takes 25 minutes; shard the suite over four runners'],
      clock: ['decision', 'Tests freeze the clock through an injected time source'],
    },
  },
  {
    things: [
      'confirmation emails',
      'the newsletter',
      'email templates',
      'bounce handling',
      'push notifications',
      'the SMS sender',
    ],
    records: {
      outbox: [
        'decision',
        'Send order confirmation emails through an outbox table',
        'Mail went out for orders whose transaction rolled back',
      ],
      spam: ['finding', 'The sending domain has no DKIM or DMARC record', 'Gmail files our receipts as spam'],
      unsubscribe: ['loop', 'Add one-click unsubscribe headers to the newsletter'],
      outlook: [
        'trap',
        'Lay out email templates with flexbox',
        'Outlook ignores it. Use tables, through MJML',
      ],
      quiet: ['decision', "No push notifications between 21:00 and 08:00 in the customer's time zone"],
    },
  },
  {
    things: [
      'product search',
      'image uploads',
      'thumbnails',
      'the catalogue import',
      'the search index',
      'product photos',
    ],
    records: {
      meili: [
        'decision',
        'Product search runs on Meilisearch instead of Elasticsearch',
        'It tolerates typos by default, and needs no JVM to operate',
      ],
      presigned: [
        'decision',
        'Browsers upload images straight to S3 with presigned URLs',
        'Large files tied up the API processes',
      ],
      exif: ['finding', 'Thumbnails ignore EXIF orientation', 'Photos taken on phones appear sideways'],
      csv: [
        'trap',
        'Parse the supplier CSV by splitting on commas',
        'Quoted descriptions broke the import. Use a real parser, and strip the BOM',
      ],
      umlaut: ['loop', 'Searching for "Muller" should also find products spelled with an umlaut'],
    },
  },
  {
    things: [
      'request logs',
      'the error alerts',
      'trace sampling',
      'the metrics dashboard',
      'the audit log',
      'the on-call rota',
    ],
    records: {
      pino: ['decision', 'Write logs as JSON with pino, each line carrying the request id'],
      bodies: [
        'trap',
        'Log whole request bodies to ease debugging',
        'Card holder names and addresses reached the log vendor. Log an allowlist of fields',
      ],
      cardinality: [
        'trap',
        'Label Prometheus metrics with the user id',
        'The cardinality exhausted its memory. Label by route template only',
      ],
      pager: ['loop', 'The disk alert pages on-call every night during the backup; raise its threshold'],
      sampling: ['decision', 'Sample 5% of traces, and keep all that end in an error'],
    },
  },
  {
    things: [
      'background jobs',
      'the dead letter queue',
      'the nightly export',
      'worker shutdown',
      'the cron schedule',
      'job retries',
    ],
    records: {
      backoff: [
        'decision',
        'Failed jobs are retried five times with exponential backoff and jitter, then moved to a dead letter queue',
      ],
      dst: [
        'trap',
        'Schedule the nightly export at 02:30 local time',
        'It was skipped when daylight saving began. Schedule in UTC',
      ],
      sigterm: ['finding', 'Workers exit at once on SIGTERM', 'Jobs in progress are cut off by every deploy'],
      kafka: [
        'decision',
        'Stay on BullMQ and do not adopt Kafka',
        'We handle 20 jobs a second, and nobody wants to run a cluster',
      ],
      leak: ['loop', 'The PDF worker leaks about 50 MB an hour and is restarted by hand'],
    },
  },
  {
    things: [
      'the storefront bundle',
      'translations',
      'the modal dialog',
      'the date picker',
      'server rendering',
      'the dark theme',
    ],
    records: {
      ssr: [
        'decision',
        'Render product pages on the server',
        'Crawlers did not index the client-rendered ones, which hurt SEO',
      ],
      moment: ['loop', 'moment.js adds 290 kB to the storefront bundle; replace it with Intl'],
      focus: [
        'finding',
        'Modal dialogs do not trap keyboard focus',
        'Screen reader users end up behind the overlay, which fails the accessibility audit',
      ],
      plural: [
        'trap',
        'Build translated sentences by concatenating strings',
        'Polish plurals and German word order broke. Use ICU messages',
      ],
      redux: ['decision', 'Drop Redux; server state lives in TanStack Query'],
    },
  },
  {
    things: [
      'account deletion',
      'the backup job',
      'the consent banner',
      'admin permissions',
      'secret rotation',
      'customer data exports',
    ],
    records: {
      erase: [
        'decision',
        'Deleting an account anonymises its orders rather than removing them',
        'GDPR demands erasure, but bookkeeping must keep the totals',
      ],
      restore: [
        'finding',
        'Nobody has ever restored a backup',
        'We do not know whether recovery works, or how long it takes',
      ],
      consent: ['loop', 'Analytics scripts load before the visitor accepts the consent banner'],
      roles: [
        'decision',
        'Admin permissions are checked on the server by role; hiding a button is not enough',
      ],
      vault: [
        'decision',
        'Secrets live in Vault and are rotated every ninety days',
        'An .env file was once committed',
      ],
    },
  },
  {
    things: [
      'shipping labels',
      'the DHL client',
      'tracking numbers',
      'the returns portal',
      'delivery estimates',
      'the warehouse sync',
    ],
    records: {
      breaker: [
        'decision',
        'Put a circuit breaker around the DHL client, and fall back to flat shipping rates',
        'Their outage took our checkout down with it',
      ],
      zeros: ['trap', 'Store tracking numbers as integers', 'Leading zeros were lost. They are text'],
      holidays: [
        'finding',
        'Delivery estimates ignore public holidays',
        'We promised parcels for Christmas Day',
      ],
      sftp: ['note', 'The warehouse only accepts orders as XML over SFTP, and collects them at noon'],
      returns: ['loop', 'The returns portal cannot handle an exchange for another size'],
    },
  },
];
