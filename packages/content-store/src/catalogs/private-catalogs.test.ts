import { expect, test } from 'vitest';
import { isPrivateCatalog, notingLogins } from './private-catalogs.ts';

const LOGIN = { username: 'ann', password: 'secret' };

test.each([
  { logins: [], isRefused: false, isPrivate: false },
  { logins: [LOGIN], isRefused: false, isPrivate: true },
  { logins: [], isRefused: true, isPrivate: true },
])('a catalog is private after a login or a refusal: %j', async ({ logins, ...it }) => {
  const published = [];
  const { follower, options, noteRefusal } = notingLogins(
    { publish: ({ catalog }) => published.push(isPrivateCatalog(catalog)) },
    { credentials: async () => logins },
  );
  expect(await options.credentials({})).toEqual(logins);
  if (it.isRefused) noteRefusal();
  follower.publish({ catalog: {} });
  expect(published).toEqual([it.isPrivate]);
});
